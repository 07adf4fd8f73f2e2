#include "server/commands/social.h"

#include "server/rules/speech.h"

#include <string.h>

/* `who` hands its lines over in batches of about this many bytes. */
enum { WHO_BATCH = 4096 };

/* Most names fit. A column for the longest would wrap every line on a terminal. */
enum { NAME_COLUMN = 24 };

void do_say(struct player *player, char *arguments)
{
    if (*arguments)
        speech_say(player, arguments);
    else
        player_say(player, TONE_REFUSAL, "Say what?");
}

/* A crowd that asks who is there makes millions of these lines, which is too many for printf(). */
static void append_who_line(struct fb_buffer *out, const struct player *player)
{
    const struct character *character = player->character;
    char columns[2 + MAX_NAME + 1];
    memset(columns, ' ', sizeof columns);
    size_t length = strnlen(character->name, MAX_NAME);
    memcpy(columns + 2, character->name, length);
    if (out->length > 0)
        fb_buffer_puts(out, "\n");
    fb_buffer_append(out, columns, 2 + MAX(length, NAME_COLUMN) + 1);
    fb_buffer_puts(out, character->place.site ? fb_site_path(character->place.site) : "arriving");
    if (player->is_operator)
        fb_buffer_puts(out, " (operator)");
}

void do_who(struct player *player, char *arguments UNUSED)
{
    size_t count = player->game->stats.players;
    player_say(player, TONE_TITLE, "%zu player%s:", count, count == 1 ? "" : "s");
    struct fb_buffer lines = {0};
    const struct player *other;
    DL_FOREACH (player->game->players, other) {
        append_who_line(&lines, other);
        if (lines.length >= WHO_BATCH || !other->next) {
            player->front->text(player->context, TONE_PLAIN, fb_buffer_text(&lines));
            fb_buffer_truncate(&lines, 0);
        }
    }
    fb_buffer_free(&lines);
}

void do_quit(struct player *player, char *arguments UNUSED)
{
    bool drops = character_is_guest(player->character) && player_body(player)->inventory;
    player_say(player, TONE_PLAIN, "%sGoodbye.",
               drops ? "What you carried falls to the ground. " : "");
    player->leaving = true;
}
