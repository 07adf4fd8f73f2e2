#include "server/commands/queue.h"

#include "server/commands/command.h"
#include "server/commands/look.h"
#include "server/player/holds.h"

#include <sodium.h>
#include <string.h>

enum {
    /* With this much typed ahead, the front end stops reading and TCP makes the client wait. */
    MAX_TYPED_AHEAD = 16 * 1024,
    /* Most commands cost 1. A burst covers any pasted script that a person would write, and the
     * steady rate keeps a flood to a fraction of a millisecond a tick. */
    CREDIT_BURST = 512,
    CREDIT_PER_TICK = 64,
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

static bool may_run_command(struct player *player)
{
    uint64_t ticks = player->game->stats.ticks - player->credited_tick;
    player->credited_tick = player->game->stats.ticks;
    player->credit =
        MIN(player->credit + (int)MIN(ticks, CREDIT_BURST) * CREDIT_PER_TICK, CREDIT_BURST);
    return player->credit > 0 && !player->front->is_congested(player->context);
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

    player->credit--;
    player->owed_prompt = true;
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

/* For when the queue is empty. So a player who types ahead is shown only the last move's view. */
static enum progress finish_answer(struct player *player)
{
    if (player->owed_view && player->front) {
        if (!player->view_is_loaded && !player_hold_view(player))
            return WHEN_READY;
        look_around(player);
    }
    if (player->input_ended)
        player->leaving = true;
    else
        prompt_if_owed(player);
    return DONE;
}

static enum progress run(struct player *player)
{
    for (;;) {
        enum progress progress = player_run_activity(player);
        if (progress != DONE || player->leaving)
            return progress;

        /* Each question is asked, even of a client that has already sent the answer. */
        if (player->login && player->owed_prompt) {
            player->owed_prompt = false;
            login_prompt(player);
        }
        if (player->input_taken == player->input.length)
            return finish_answer(player);
        if (!may_run_command(player))
            return NEXT_TICK;
        run_next_line(player);
    }
}

void player_advance(struct player *player)
{
    struct game *game = player->game;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    enum progress progress = run(player);
    const struct fb_site *site = player->character ? player->character->place.site : NULL;
    lag_note(game->host.lag, LAG_COMMANDS, site ? fb_site_path(site) : NULL,
             clock_ns(CLOCK_MONOTONIC) - began);
    if (player->leaving) {
        player_drop(player);
        return;
    }
    player_queue(player, progress == DONE        ? NULL
                         : progress == NEXT_TICK ? &game->for_tick
                                                 : &game->for_poll);
    if (player->input_paused && player->input.length - player->input_taken < MAX_TYPED_AHEAD / 2) {
        player->input_paused = false;
        player->front->resume(player->context);
    }

    /* A client that is not being read from is found to have hung up only by writing to it, and a
     * flood of blank lines has no other answer. */
    if (player->input_paused && !player->login)
        prompt_if_owed(player);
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
    player->input_paused |= player->input.length - player->input_taken >= MAX_TYPED_AHEAD;
    return !player->input_paused;
}

void player_end_input(struct player *player)
{
    player->input_ended = true;
    player_advance(player);
}
