/* The commands that handle things: get, drop, inventory and apply. */
#include "server/game/internal.h"

#include "server/game/things.h"

#include <string.h>

/* `get all` and `drop all` name this many things, and count the rest. */
enum { MOST_NAMED = 100 };

struct transfer {
    const char *verb;
    bool (*allows)(const struct fb_object *object);
    void (*move)(struct fb_world *world, struct fb_object *object, struct fb_object *body);
};

static void take(struct fb_world *world, struct fb_object *object, struct fb_object *body)
{
    fb_object_give(world, object, body);
}

static void put_down(struct fb_world *world, struct fb_object *object, struct fb_object *body)
{
    fb_object_drop(world, object, body->map, body->x, body->y);
}

static bool can_be_dropped(const struct fb_object *object)
{
    return !fb_object_int(object, FB_KEY_NO_DROP);
}

static void transfer_one(struct player *player, const struct transfer *transfer,
                         struct fb_object *object, bool tell)
{
    transfer->move(player->game->world, object, player_body(player));
    character_changed(player->game, player->character);
    if (!tell)
        return;
    struct fb_buffer name = {0};
    thing_append_name(&name, object);
    player_say(player, TONE_PLAIN, "You %s: %s.", transfer->verb, fb_buffer_text(&name));
    fb_buffer_free(&name);
}

/* From the lowest up, so that a pile that is picked up and dropped again keeps its order. */
static size_t transfer_all(struct player *player, const struct transfer *transfer,
                           struct fb_object *top, const char *name)
{
    struct fb_object *lowest = NULL;
    for (struct fb_object *object = thing_first(top); object; object = thing_next(object))
        lowest = object;

    size_t count = 0;
    for (struct fb_object *object = lowest, *next; object; object = next) {
        next = object->above;
        if (thing_is_shown(object) && transfer->allows(object) &&
            (!*name || thing_fit(object, name) != FIT_NONE))
            transfer_one(player, transfer, object, ++count <= MOST_NAMED);
    }
    if (count > MOST_NAMED)
        player_say(player, TONE_PLAIN, "You %s %zu more things.", transfer->verb,
                   count - MOST_NAMED);
    return count;
}

/* Returns false if there was nothing of that name at all. */
static bool transfer_named(struct player *player, const struct transfer *transfer,
                           struct fb_object *top, const char *name)
{
    if (strncasecmp(name, "all", 3) == 0 && (name[3] == '\0' || name[3] == ' '))
        return transfer_all(player, transfer, top, name + 3 + strspn(name + 3, " ")) > 0;

    struct fb_object *object = thing_find(top, name, transfer->allows);
    if (object) {
        transfer_one(player, transfer, object, true);
        return true;
    }
    object = *name ? thing_find(top, name, NULL) : NULL;
    if (object)
        player_say(player, TONE_REFUSAL, "You cannot %s the %s.", transfer->verb,
                   fb_object_name(object));
    return object != NULL;
}

static struct fb_object *underfoot(const struct player *player)
{
    const struct fb_object *body = player_body(player);
    return fb_map_top(body->map, body->x, body->y);
}

void do_get(struct player *player, char *arguments)
{
    static const struct transfer getting = {"pick up", thing_can_be_taken, take};
    if (!transfer_named(player, &getting, underfoot(player), arguments))
        player_say(player, TONE_REFUSAL, "There is nothing like that here to pick up.");
}

void do_drop(struct player *player, char *arguments)
{
    static const struct transfer dropping = {"drop", can_be_dropped, put_down};
    if (!*arguments)
        player_say(player, TONE_REFUSAL, "Drop what? Give a name, or `all`.");
    else if (!transfer_named(player, &dropping, player_body(player)->inventory, arguments))
        player_say(player, TONE_REFUSAL, "You carry nothing like that.");
}

void do_inventory(struct player *player, char *arguments UNUSED)
{
    const struct fb_object *body = player_body(player);
    struct fb_buffer list = {0};
    thing_append_list(&list, body->inventory);
    if (list.length > 0)
        player_say(player, TONE_PLAIN, "You carry %.1f kg:%s", thing_kilograms(body), list.data);
    else
        player_say(player, TONE_PLAIN, "You carry nothing.");
    fb_buffer_free(&list);
}

static uint8_t type_of(const struct fb_object *object)
{
    return fb_object_traits(object->flags & FB_OBJECT_TAIL ? object->head : object)->type;
}

static bool has_writing(const struct fb_object *object)
{
    return type_of(object) == FB_TYPE_SIGN || type_of(object) == FB_TYPE_BOOK;
}

/* Unlike anything else, an exit works when it is invisible or under the floor. Some buildings are
 * scenery that leads nowhere, with the real exit laid beneath them. */
static struct fb_object *find_exit(struct fb_object *top)
{
    struct fb_object *found = NULL;
    for (struct fb_object *object = top; object; object = object->below) {
        if (type_of(object) != FB_TYPE_EXIT)
            continue;
        if (fb_object_text(fb_object_head(object), FB_KEY_SLAYING))
            return object;
        found = found ? found : object;
    }
    return found;
}

static struct fb_object *choose_to_apply(const struct player *player, const char *name)
{
    struct fb_object *top = underfoot(player);
    struct fb_object *object = *name ? thing_find(top, name, NULL) : find_exit(top);
    if (object)
        return object;
    return *name ? thing_find(player_body(player)->inventory, name, NULL)
                 : thing_find(top, "", has_writing);
}

void do_apply(struct player *player, char *arguments)
{
    struct fb_object *object = choose_to_apply(player, arguments);
    if (!object) {
        player_say(player, TONE_REFUSAL, "There is nothing %shere to apply.",
                   *arguments ? "like that " : "");
        return;
    }
    object = fb_object_head(object);
    const char *text = fb_object_text(object, FB_KEY_MSG);
    if (type_of(object) == FB_TYPE_EXIT && !(object->flags & FB_OBJECT_HELD))
        travel_by_exit(player, object);
    else if (has_writing(object))
        player_say(player, TONE_READING, "%s", text ? text : "Nothing is written on it.");
    else
        player_say(player, TONE_REFUSAL, "You find no use for the %s.", fb_object_name(object));
}
