/* Containers and doors, and the keys that unlock them. A key fits a lock with the same
 * `slaying`. */
#include <firebreak/treasure.h>

#include "server/rules/base/behaviour.h"
#include "server/rules/items/items.h"
#include "server/view/things.h"

#include <math.h>
#include <string.h>

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Whether `object` is of `type` and has the same `slaying` as `lock`. Having none counts as the
 * same. */
static bool lock_matches(const struct fb_object *lock, const struct fb_object *object, uint8_t type)
{
    return fb_object_traits(object)->type == type &&
           same_text(fb_object_text(object, FB_KEY_SLAYING), fb_object_text(lock, FB_KEY_SLAYING));
}

/* A key to `lock` that the player carries, at any depth, or NULL. */
static struct fb_object *lock_find_key(const struct player *player, const struct fb_object *lock)
{
    struct fb_object *body = player_body(player), *key = body;
    while (key && !lock_matches(lock, key, FB_TYPE_SPECIAL_KEY))
        key = fb_object_walk(body, key);
    return key;
}

/* How deep containers may nest. This keeps what players build far below the depth that the store
 * can read back. */
enum { DEEPEST_PACKING = 8 };

struct fb_object *container_find(const struct player *player, const char *name)
{
    struct fb_object *container = player_find_at_hand(player, name, thing_is_container);

    /* The open container may lie inside another, where that search does not look. */
    struct fb_object *open = player_open_container(player);
    if (!container && open && *name && player_find(player, open, name, thing_is_container) == open)
        return open;
    return container ? fb_object_head(container) : NULL;
}

void container_roll_treasure(struct player *player, struct fb_object *object)
{
    if (!thing_is_container(object))
        return;
    fb_object_roll_treasure(player->game->world, object);
    const struct fb_object *body = player_body(player);
    if (fb_object_root(object) == body && !(body->flags & FB_OBJECT_SAVED))
        character_changed(&player->game->characters, player->character);
}

bool container_reach_into(struct player *player, struct fb_object *container)
{
    if (fb_object_text(container, FB_KEY_SLAYING) && !lock_find_key(player, container)) {
        player_say(player, TONE_REFUSAL, "The %s is locked.", fb_object_name(container));
        return false;
    }
    container_roll_treasure(player, container);
    return true;
}

static int depth_within(const struct fb_object *object, const struct fb_object *limit)
{
    int depth = 0;
    for (; object != limit && object->flags & FB_OBJECT_HELD; object = object->holder)
        depth++;
    return depth;
}

/* Whether `object` can go into `container` without holding itself, or nesting too deep. */
static bool can_nest(const struct fb_object *container, const struct fb_object *object)
{
    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        if (each == container ||
            depth_within(container, NULL) + depth_within(each, object) >= DEEPEST_PACKING)
            return false;
    return true;
}

double container_room(const struct fb_object *container)
{
    double room = (double)fb_object_int(container, FB_KEY_CONTAINER) / 1000;
    if (room <= 0)
        return INFINITY;
    for (const struct fb_object *item = container->inventory; item; item = item->below)
        room -= thing_kilograms(item);
    return room;
}

enum admission container_admits(const struct fb_object *container, const struct fb_object *object,
                                int64_t count, double *room)
{
    /* Far less than a gram, and far more than rounding can add up to. */
    const double slack = 1e-5;
    const char *wanted = fb_object_text(container, FB_KEY_RACE),
               *race = fb_object_text(object, FB_KEY_RACE);
    if (wanted && (thing_is_container(object) || !race || strcmp(wanted, race) != 0))
        return WRONG_SORT;
    double left = *room - thing_kilograms(object) * (double)count / (double)thing_count(object);
    if (!can_nest(container, object) || left < -slack)
        return TOO_BIG;
    *room = left;
    return ADMITTED;
}

void container_open(struct player *player, struct fb_object *container)
{
    if (!container_reach_into(player, container))
        return;
    player->open_container = fb_object_handle(player->game->world, container);
    struct fb_buffer list = {0};
    thing_append_list(&list, container->inventory);
    player_say(player, TONE_PLAIN, "You open the %s. It %s%s", fb_object_name(container),
               list.length > 0 ? "holds:" : "is empty.", fb_buffer_text(&list));
    fb_buffer_free(&list);
}

void container_close(struct player *player)
{
    const struct fb_object *container = player_open_container(player);
    player->open_container = (struct fb_handle){0};
    if (container)
        player_say(player, TONE_PLAIN, "You close the %s.", fb_object_name(container));
    else
        player_say(player, TONE_REFUSAL, "You have nothing open.");
}

static bool open_or_close(struct player *player, struct fb_object *container)
{
    if (container == player_open_container(player))
        container_close(player);
    else
        container_open(player, container);
    return true;
}

const struct behaviour container_behaviour = {
    .covers = thing_is_container,
    .apply = open_or_close,
};

/* -------------------------------------------------------------------------------------------------
 * Doors, which vanish when they are walked into. Opening a locked door uses up its key. */

/* How many squares a row of doors that open together may run to. */
enum { WIDEST_DOORWAY = 16 };

static struct fb_object *find_like_door(struct fb_map *map, int x, int y,
                                        const struct fb_object *door)
{
    struct fb_object *object = fb_map_contains(map, x, y) ? fb_map_top(map, x, y) : NULL;
    while (object && !lock_matches(door, object, fb_object_traits(door)->type))
        object = fb_map_skip_items(object);
    return object ? fb_object_head(object) : NULL;
}

static void remove_door(struct fb_world *world, struct fb_object *door, int reach)
{
    struct fb_map *map = door->map;
    int x = door->x, y = door->y;
    spill_and_destroy(world, door);

    /* Doors of the same type and lock beside it open too. Locked doors must, because their one key
     * is spent. */
    for (int side = 0; side < 4 && reach > 0; side++) {
        struct fb_object *leaf =
            find_like_door(map, x + (side == 0) - (side == 1), y + (side == 2) - (side == 3), door);
        if (leaf)
            remove_door(world, leaf, reach - 1);
    }
}

static bool spend_key(struct player *player, const struct fb_object *door)
{
    struct fb_object *key = lock_find_key(player, door);
    if (key)
        key = stack_take(player->game->world, key, 1);
    if (!key)
        return false;
    player_say(player, TONE_PLAIN, "You use the %s.", fb_object_name(key));
    character_changed(&player->game->characters, player->character);
    fb_object_destroy(player->game->world, key);
    return true;
}

static bool open_door(struct player *player, struct fb_object *door)
{
    remove_door(player->game->world, door, WIDEST_DOORWAY);
    return true;
}

static bool unlock_door(struct player *player, struct fb_object *door)
{
    return spend_key(player, door) && open_door(player, door);
}

const struct behaviour door_behaviour = {
    .open = open_door,
    .opens_freely = true,
};

const struct behaviour locked_door_behaviour = {
    .open = unlock_door,
    .explains_itself = true,
};
