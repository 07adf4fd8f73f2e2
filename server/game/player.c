/* One player's queue of commands. They run on arrival and in order; one that has to wait, for its
 * tick or for a map, holds up that player's later commands and nobody else's. */
#include "server/game/internal.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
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
    struct player *player = calloc(1, sizeof *player);
    if (!player)
        return NULL;
    *player = (struct player){
        .game = game, .front = front, .context = context, .sees_moves = true, .sees_colour = true};
    player->credit = CREDIT_BURST;
    snprintf(player->address, sizeof player->address, "%s", address);
    if (!login_begin(player)) {
        free(player);
        return NULL;
    }
    DL_APPEND(game->strangers, player);
    return player;
}

void player_queue(struct player *player, struct player **queue)
{
    if (player->queue)
        DL_DELETE2(*player->queue, player, prev_queued, next_queued);
    if (queue)
        DL_APPEND2(*queue, player, prev_queued, next_queued);
    player->queue = queue;
}

void player_drop(struct player *player)
{
    struct game *game = player->game;
    travel_cancel(player);
    player_queue(player, NULL);
    if (player->character) {
        log_write(game->log, LOG_INFO, "%s left", player->character->name);
        character_leave(game, player->character);
        DL_DELETE(game->players, player);
        game->stats.players--;
    } else {
        login_end(player);
        DL_DELETE(game->strangers, player);
    }
    game->swap_watchers -= player->sees_swaps;
    site_set_release(&player->needed);
    site_set_release(&player->watched);
    if (player->front)
        player->front->close(player->context);
    if (player->input.data)
        sodium_memzero(player->input.data, player->input.capacity);
    fb_buffer_free(&player->input);
    free(player);
}

void player_say(struct player *player, enum tone tone, const char *format, ...)
{
    if (!player->front)
        return;
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    size_t length = text.length;
    while (length > 0 && text.data[length - 1] == '\n')
        length--;
    fb_buffer_truncate(&text, length);
    player->front->text(player->context, tone, fb_buffer_text(&text));
    fb_buffer_free(&text);
}

bool player_wants_colour(const struct player *player)
{
    return player->sees_colour;
}

bool player_is_idle(const struct player *player)
{
    return !player->activity && player->input_taken == player->input.length;
}

void player_set_view_after_moves(struct player *player, bool wanted)
{
    player->sees_moves = wanted;
}

void player_interrupt(struct player *player)
{
    travel_cancel(player);
    player->activity = NULL;
    site_set_release(&player->needed);
    player_queue(player, &player->game->for_poll);
}

void player_begin(struct player *player, activity *what)
{
    player->activity = what;
}

/* An activity may hand over to another before it returns DONE. */
static enum progress finish_activity(struct player *player)
{
    while (player->activity && !player->leaving) {
        activity *current = player->activity;
        enum progress progress = current(player);
        if (progress != DONE)
            return progress;
        if (player->activity == current)
            player->activity = NULL;
        site_set_release(&player->needed);
    }
    return DONE;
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

/* A move is followed by the view, unless the player has typed on and has not waited to see it. */
static enum progress settle_down(struct player *player)
{
    if (player->owed_view && player->front) {
        if (!player->view_is_loaded && !watch_update(player))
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
        enum progress progress = finish_activity(player);
        if (progress != DONE || player->leaving)
            return progress;

        /* Each question is asked, even of a client that has already sent the answer. */
        if (player->login && player->owed_prompt) {
            player->owed_prompt = false;
            login_prompt(player);
        }
        if (player->input_taken == player->input.length)
            return settle_down(player);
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
