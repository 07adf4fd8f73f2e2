/* The commands that look, speak, list the players, change a player's settings, and leave. */
#include "server/base/name.h"
#include "server/base/text.h"
#include "server/commands/handlers.h"
#include "server/rules/base/move.h"
#include "server/rules/items/items.h"
#include "server/rules/mechanisms/mechanisms.h"
#include "server/view/things.h"
#include "server/view/view.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Looking. */

static enum progress look_when_loaded(struct player *player)
{
    if (!player_hold_view(player))
        return WHEN_READY;
    look_around(player);
    return DONE;
}

void do_look(struct player *player, char *arguments)
{
    if (*arguments)
        do_examine(player, arguments);
    else
        player->activity = look_when_loaded;
}

static void list_square(struct player *player, struct fb_object *top)
{
    struct fb_buffer list = {0};
    for (const struct fb_object *object = top; object; object = fb_map_skip_items(object))
        if (object->flags & FB_OBJECT_TRANSIENT)
            fb_buffer_printf(&list, "\n  %s", fb_object_name(object));
    thing_append_list(&list, top);
    player_say(player, TONE_PLAIN, "You see%s%s", list.length ? ":" : " nothing there.",
               fb_buffer_text(&list));
    fb_buffer_free(&list);
}

void do_lookat(struct player *player, char *arguments)
{
    long dx, dy;
    if (!text_to_long(text_take_word(&arguments), -SIGHT_RADIUS, SIGHT_RADIUS, &dx) ||
        !text_to_long(arguments, -SIGHT_RADIUS, SIGHT_RADIUS, &dy)) {
        player_say(player, TONE_REFUSAL, "Give the squares east and south, each from -%d to %d.",
                   SIGHT_RADIUS, SIGHT_RADIUS);
        return;
    }
    struct view view;
    view_make(&view, player->game->summaries, player_body(player), SIGHT_RADIUS, SIGHT_RADIUS);
    struct fb_place place = player->character->place;
    place.x += (int)dx;
    place.y += (int)dy;
    if (grid_has(&view.seen, SIGHT_RADIUS + (int)dx, SIGHT_RADIUS + (int)dy) &&
        fb_place_resolve(&place) == FB_REACHED)
        list_square(player, fb_map_top(fb_site_map(place.site), place.x, place.y));
    else
        player_say(player, TONE_REFUSAL, "You cannot see that square from here.");
}

void do_where(struct player *player, char *arguments UNUSED)
{
    struct fb_place place = player->character->place;
    player_say(player, TONE_PLAIN, "You are at %s %d,%d.", fb_site_path(place.site), place.x,
               place.y);
}

static struct fb_object *find_on_square(struct fb_object *top, const char *name)
{
    for (struct fb_object *object = top; object; object = object->below)
        if (object->flags & FB_OBJECT_TRANSIENT && name_is_same(fb_object_name(object), name))
            return object;
    return search_list(top, name, FIT_PART, NULL);
}

/* Underfoot first, then in the pack, and then on the squares around. */
static struct fb_object *find_nearby(const struct player *player, const char *name)
{
    const struct fb_object *body = player_body(player);
    struct fb_object *object = player_find_at_hand(player, name, NULL);
    for (int i = 0; i < 9 && !object && *name; i++) {
        struct fb_place place = {fb_map_site(body->map), body->x + i % 3 - 1, body->y + i / 3 - 1};
        if (fb_place_resolve(&place) == FB_REACHED)
            object = find_on_square(fb_map_top(fb_site_map(place.site), place.x, place.y), name);
    }
    return object;
}

void do_examine(struct player *player, char *arguments)
{
    struct fb_object *object = find_nearby(player, arguments);
    if (!object) {
        player_say(player, TONE_REFUSAL, "You see nothing like that here.");
        return;
    }
    object = fb_object_head(object);
    uint8_t type = fb_object_traits(object)->type;
    container_roll_treasure(player, object);

    struct fb_buffer text = {0};
    thing_append_label(&text, object);
    if (thing_can_be_taken(object) && !(object->flags & FB_OBJECT_TRANSIENT))
        fb_buffer_printf(&text, ", %.3g kg", thing_kilograms(object));
    fb_buffer_puts(&text, ".");
    if (type == FB_TYPE_EXIT)
        fb_buffer_puts(&text, " Stand on it and `apply` to go through.");
    if (thing_is_container(object) && !fb_object_text(object, FB_KEY_SLAYING) &&
        thing_first(object->inventory)) {
        fb_buffer_puts(&text, " It holds:");
        thing_append_list(&text, object->inventory);
    }
    player_say(player, TONE_PLAIN, "You see: %s", fb_buffer_text(&text));
    fb_buffer_free(&text);

    /* An exit's text is for those who go through it. */
    if (type != FB_TYPE_EXIT)
        player_show_message(player, object);
}

/* -------------------------------------------------------------------------------------------------
 * Speaking, `who`, leaving, and a player's settings. */

/* `who` hands its lines over in batches of about this many bytes. */
enum { WHO_BATCH = 4096 };

/* Most names fit this column. A column for the longest name would wrap every line on a terminal. */
enum { NAME_COLUMN = 24 };

void do_say(struct player *player, char *arguments)
{
    if (*arguments)
        speech_say(player, arguments);
    else
        player_say(player, TONE_REFUSAL, "Say what?");
}

/* When each of a thousand players types `who`, that makes a million of these lines, so this avoids
 * printf(). */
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

void do_recall(struct player *player, char *arguments UNUSED)
{
    travel_to_start(player);
    player->arrival_message = strdup("You are back at the start, with your belongings.");
}

/* Sets `*setting` by `on` or `off`, or with no argument flips it, and tells the player. */
static void set_switch(struct player *player, const char *argument, const char *what, bool *setting)
{
    if (*argument && strcasecmp(argument, "on") != 0 && strcasecmp(argument, "off") != 0) {
        player_say(player, TONE_REFUSAL, "Say `on` or `off`.");
        return;
    }
    *setting = *argument ? strcasecmp(argument, "on") == 0 : !*setting;
    player_say(player, TONE_PLAIN, "%s: %s.", what, *setting ? "on" : "off");
}

void do_view(struct player *player, char *arguments)
{
    set_switch(player, arguments, "The view after each move", &player->sees_moves);
    player->owed_view &= player->sees_moves;
}

void do_colour(struct player *player, char *arguments)
{
    set_switch(player, arguments, "Colour", &player->sees_colour);
}

void do_watch(struct player *player, char *arguments)
{
    player->game->swap_watchers -= player->sees_swaps;
    set_switch(player, arguments, "Notices of loads and swaps", &player->sees_swaps);
    player->game->swap_watchers += player->sees_swaps;
}

void do_ghost(struct player *player, char *arguments)
{
    set_switch(player, arguments, "Passing walls unharmed", &player->is_ghost);
}
