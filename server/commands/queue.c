#include "server/commands/queue.h"

#include "server/commands/command.h"
#include "server/commands/look.h"
#include "server/player/holds.h"
#include "server/rules/dispatch.h"
#include "server/rules/travel.h"

#include <sodium.h>
#include <string.h>

enum {
    /* With this much typed ahead, the front end stops reading and TCP makes the client wait. */
    MAX_TYPED_AHEAD = 16 * 1024,
    /* Most commands cost 1. A burst covers any pasted script that a person would write, and the
     * steady rate keeps a flood to a fraction of a millisecond a tick. */
    CREDIT_BURST = 512,
    CREDIT_PER_TICK = 64,
    /* More journeys than this in a row, each set off by the end of the last, are a loop. */
    MOST_TIMES_PASSED_ON = 16,
    /* A turn starts no line after this long. That is time for some dozens of plain commands. */
    TURN_NS = 100 * 1000,
    /* Credit does not know that a search of a huge pile takes milliseconds, so one player's turns
     * in a tick are limited by CPU time as well: to this share of it, which is 5 ms of the usual
     * tick, and never to less than that. */
    PLAYER_SHARE = 24,
    LEAST_PLAYER_NS = 5 * 1000 * 1000,
};

/* Stands in the queue for a line that was too long. No line holds a newline. */
static const char TOO_LONG[] = "\n";

struct player *game_join(struct game *game, const struct front *front, void *context,
                         const char *address)
{
    struct player *player = login_begin(game, front, context, address);
    if (player)
        player->credit = CREDIT_BURST;
    return player;
}

static void refill_credit(struct player *player)
{
    uint64_t ticks = player->game->stats.ticks - player->credited_tick;
    if (ticks == 0)
        return;
    player->credited_tick = player->game->stats.ticks;
    player->credit =
        MIN(player->credit + (int)MIN(ticks, CREDIT_BURST) * CREDIT_PER_TICK, CREDIT_BURST);
    player->spent_ns = 0;
}

static bool may_run_command(const struct player *player)
{
    const struct budget *budget = &player->game->budget;
    return player->credit > 0 && !player->front->is_congested(player->context) &&
           (player->spent_ns < MAX(budget->length_ns / PLAYER_SHARE, LEAST_PLAYER_NS) ||
            !budget_is_limited(budget));
}

static void run_next_line(struct player *player)
{
    char line[MAX_COMMAND + 1];
    char *queued = player->input.data + player->input_taken;
    size_t size = strlen(queued) + 1;
    memcpy(line, queued, size);
    sodium_memzero(queued, size);
    player->input_taken += size;
    if (2 * player->input_taken >= player->input.length) {
        fb_buffer_consume(&player->input, player->input_taken);
        player->input_taken = 0;
    }

    player->has_backlog &= player_bytes_queued(player) > 0;
    player->credit--;
    player->owed_prompt = player->has_acted = true;
    if (strcmp(line, TOO_LONG) == 0)
        player_say(player, TONE_REFUSAL, "That line is too long: the limit is %d bytes.",
                   MAX_COMMAND);
    else if (player->login)
        login_answer(player, line);
    else
        command_run(player, line);
    sodium_memzero(line, size);
}

static void prompt_if_owed(struct player *player)
{
    if (player->owed_prompt && player->front) {
        player->owed_prompt = false;
        player->front->prompt(player->context, NULL, false);
    }
}

static bool is_owed_view(const struct player *player)
{
    return player->owed_view && player->front && !player->leaving && player_body(player);
}

/* A walk is shown step by step. It waits neither for a map at the edge of the view nor for a client
 * that has stopped reading, since its last view makes up for both. What a step has said stays held
 * back until that view, or until something else is said. */
static void show_step(struct player *player)
{
    if (!is_owed_view(player) || player->front->is_congested(player->context))
        return;
    look_around(player);
    player->holds_text = travel_is_under_way(player);
}

/* The view that ends a command is whole, and comes before the next command runs. */
static enum progress show_move(struct player *player)
{
    if (is_owed_view(player)) {
        if (!player->view_is_loaded && !player_hold_view(player))
            return WHEN_READY;
        look_around(player);
    }
    player_release_text(player);
    return DONE;
}

static void finish_answer(struct player *player)
{
    if (player->input_ended)
        player->leaving = true;
    else
        prompt_if_owed(player);
}

/* Mechanisms answer the last command, and then the activity. If they give the player a new one, it
 * waits for the next tick: two teleporters could otherwise pass a player to and fro for ever. No
 * command runs meanwhile, not even `recall`, so in the end the player is set down. */
static enum progress run_activity(struct player *player)
{
    dispatch_effects(player->game);
    enum progress progress = player_run_activity(player);
    dispatch_effects(player->game);
    if (progress != DONE)
        return progress;
    if (player->activity && ++player->times_passed_on < MOST_TIMES_PASSED_ON)
        return NEXT_TICK;
    player->times_passed_on = 0;
    player->activity = NULL;
    site_set_release(&player->needed);
    return DONE;
}

static enum progress run(struct player *player, int64_t ends_at)
{
    for (bool is_first = true;; is_first = false) {
        bool was_busy = player->activity || player->owed_view;
        enum progress progress = run_activity(player);
        if (progress == DONE)
            progress = show_move(player);
        else
            show_step(player);
        if (progress != DONE || player->leaving)
            return progress;

        /* Each question is asked, even of a client that has already sent the answer. Each step has
         * its prompt too, because a player who is one step ahead may never catch up. */
        player->has_acted |= was_busy;
        if (player->login && player->owed_prompt) {
            player->owed_prompt = false;
            login_prompt(player);
        } else if (was_busy) {
            prompt_if_owed(player);
        }
        if (player_bytes_queued(player) == 0) {
            finish_answer(player);
            return DONE;
        }
        bool must_wait = !may_run_command(player);
        if (must_wait || (!is_first && clock_ns(CLOCK_MONOTONIC) >= ends_at)) {
            player->has_backlog = true;
            return must_wait ? NEXT_TICK : NEXT_TURN;
        }
        run_next_line(player);
    }
}

static enum budget_kind kind_of_turn(const struct player *player)
{
    return player->has_backlog ? BUDGET_BACKLOG : BUDGET_COMMANDS;
}

static void line_up(struct player *player)
{
    player_queue(player, player->has_backlog ? &player->game->backlog : &player->game->ready);
    if (player->login)
        login_stop_clock(player);
}

static void settle(struct player *player)
{
    if (player->has_acted && player->front && player->front->settled)
        player->front->settled(player->context);
    player->has_acted = false;
}

static enum progress run_and_charge(struct player *player)
{
    struct game *game = player->game;
    enum budget_kind kind = kind_of_turn(player);
    struct clocks began = budget_begin(&game->budget);
    enum progress progress =
        run(player, budget_is_limited(&game->budget) ? began.wall + TURN_NS : INT64_MAX);
    if (progress != NEXT_TURN)
        settle(player);
    struct clocks took = budget_end(&game->budget, kind, began);
    player->spent_ns += took.cpu;
    const struct fb_site *site = player->character ? player->character->place.site : NULL;
    lag_note(game->host.lag, LAG_COMMANDS, site ? fb_site_path(site) : NULL, took.wall);
    return progress;
}

/* Returns whether the player has lined up for another turn. If not, it may have been freed. */
static bool take_turn(struct player *player)
{
    struct game *game = player->game;
    refill_credit(player);
    if (player->login)
        login_start_clock(player);
    enum progress progress = run_and_charge(player);
    if (player->leaving) {
        player_drop(player);
        return false;
    }
    if (progress == NEXT_TURN)
        line_up(player);
    else
        player_queue(player, progress == DONE        ? NULL
                             : progress == NEXT_TICK ? &game->for_tick
                                                     : &game->for_poll);
    if (player->input_paused && player_bytes_queued(player) < MAX_TYPED_AHEAD / 2) {
        player->input_paused = false;
        player->front->resume(player->context);
    }

    /* A client that is not being read from is found to have hung up only by writing to it, and a
     * flood of blank lines has no other answer. */
    if (player->input_paused && !player->login)
        prompt_if_owed(player);
    return progress == NEXT_TURN;
}

void player_advance(struct player *player)
{
    struct game *game = player->game;
    if (player->queue != &game->ready && player->queue != &game->backlog)
        line_up(player);
    while (budget_allows(&game->budget, kind_of_turn(player)) && take_turn(player))
        continue;
}

void queue_wake(struct player **queue)
{
    while (*queue)
        line_up(*queue);
}

void queue_run(struct game *game)
{
    for (;;) {
        if (game->ready && budget_allows(&game->budget, BUDGET_COMMANDS))
            take_turn(game->ready);
        else if (game->backlog && budget_allows(&game->budget, BUDGET_BACKLOG))
            take_turn(game->backlog);
        else
            return;
    }
}

void player_start(struct player *player, enum arrival_rights rights)
{
    player->owed_prompt = true;
    if (rights == LOCAL_OPERATOR)
        login_as_local_operator(player);
    else
        login_greet(player);
    player_advance(player);
}

bool player_input(struct player *player, const char *line)
{
    if (!line || strlen(line) > MAX_COMMAND)
        line = TOO_LONG;
    fb_buffer_append(&player->input, line, strlen(line) + 1);
    player->leaving |= player->input.failed;
    player->input_paused |= player_bytes_queued(player) >= MAX_TYPED_AHEAD;
    return !player->input_paused;
}

void player_end_input(struct player *player)
{
    player->input_ended = true;
    player_advance(player);
}
