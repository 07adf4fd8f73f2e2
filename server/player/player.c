#include "server/player/player.h"

#include <firebreak/lifetime.h>

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More than this would not fit on a screen anyway. */
enum { MOST_HELD_TEXT = 4096 };

struct player *player_add(struct game *game, const struct front *front, void *context,
                          const char *address)
{
    struct player *player = calloc(1, sizeof *player);
    if (!player)
        return NULL;
    *player = (struct player){
        .game = game, .front = front, .context = context, .sees_moves = true, .sees_colour = true};
    snprintf(player->address, sizeof player->address, "%s", address);
    DL_APPEND(game->logging_in, player);
    return player;
}

void player_admit(struct player *player, struct character *character)
{
    struct game *game = player->game;
    DL_DELETE(game->logging_in, player);
    DL_APPEND(game->players, player);
    game->stats.players++;
    player->character = character;
    character->player = player;
    character_return(&game->characters, character);
    log_write(game->log, LOG_INFO, "%s joined from %s", character->name, player->address);
}

void player_remove(struct player *player)
{
    struct game *game = player->game;
    player_queue(player, NULL);
    player_release_text(player);
    if (player->character) {
        log_write(game->log, LOG_INFO, "%s left", player->character->name);
        game->guest_left_bodiless |= player->front && character_is_guest(player->character) &&
                                     player->character->packed.length > 0;
        character_leave(&game->characters, player->character);
        DL_DELETE(game->players, player);
        game->stats.players--;
    } else {
        DL_DELETE(game->logging_in, player);
    }
    game->swap_watchers -= player->sees_swaps;
    site_set_release(&player->needed);
    site_set_release(&player->in_view);
    player_set_subject(player, NULL);
    if (player->front)
        player->front->close(player->context);

    /* A password may have been typed ahead. */
    if (player->input.data)
        sodium_memzero(player->input.data, player->input.capacity);
    fb_buffer_free(&player->input);
    free(player->arrival_message);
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
    player_send_text(player, tone, &text);
    fb_buffer_free(&text);
}

void player_send_text(struct player *player, enum tone tone, struct fb_buffer *text)
{
    size_t length = text->length;
    while (length > 0 && text->data[length - 1] == '\n')
        length--;
    fb_buffer_truncate(text, length);
    if (tone != TONE_NOTICE && player->holds_text && player->held_text.length < MOST_HELD_TEXT) {
        fb_buffer_printf(&player->held_text, "%c%s%c", '0' + tone, fb_buffer_text(text), '\0');
        return;
    }
    if (tone != TONE_NOTICE && player->held_text.length > 0)
        player_release_text(player);
    player->front->text(player->context, tone, fb_buffer_text(text));
}

void player_expect_view(struct player *player)
{
    player->holds_text = player->sees_moves;
}

void player_release_text(struct player *player)
{
    const struct fb_buffer *held = &player->held_text;
    for (size_t at = 0; at < held->length; at += strlen(held->data + at) + 1)
        player->front->text(player->context, (enum tone)(held->data[at] - '0'),
                            held->data + at + 1);
    fb_buffer_free(&player->held_text);
    player->holds_text = false;
}

struct fb_object *player_body(const struct player *player)
{
    return player->character ? fb_object_resolve(player->game->world, player->character->body)
                             : NULL;
}

bool player_is_idle(const struct player *player)
{
    return !player->activity && player_bytes_queued(player) == 0;
}

void player_queue(struct player *player, struct player **queue)
{
    if (player->queue)
        DL_DELETE2(*player->queue, player, prev_queued, next_queued);
    if (queue)
        DL_APPEND2(*queue, player, prev_queued, next_queued);
    player->queue = queue;
}

void player_begin(struct player *player, activity *what)
{
    player->activity = what;
}

void player_set_subject(struct player *player, struct fb_site *site)
{
    fb_site_ref(site);
    fb_site_unref(player->subject);
    player->subject = site;
}

enum progress player_run_activity(struct player *player)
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

void player_interrupt(struct player *player)
{
    player->activity = NULL;
    site_set_release(&player->needed);
    player_queue(player, &player->game->for_poll);
}
