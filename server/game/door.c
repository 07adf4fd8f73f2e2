/* Doors and gates, which open when they are walked into. There are no levers here, and without this
 * nobody could leave a town whose gates are worked by them. */
#include "server/game/internal.h"

#include "server/game/stacks.h"
#include "server/game/things.h"

#include <string.h>

/* How many squares a row of doors that open together may run to. */
enum { WIDEST_DOORWAY = 16 };

static bool same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool fits(const struct fb_object *object, uint8_t type, const struct fb_object *door)
{
    return fb_object_traits(object)->type == type &&
           same_text(fb_object_text(object, FB_KEY_SLAYING), fb_object_text(door, FB_KEY_SLAYING));
}

static struct fb_object *find_like(struct fb_map *map, int x, int y, const struct fb_object *door)
{
    struct fb_object *object = fb_map_contains(map, x, y) ? fb_map_top(map, x, y) : NULL;
    while (object && !fits(object, fb_object_traits(door)->type, door))
        object = object->below;
    return object ? fb_object_head(object) : NULL;
}

static void remove_door(struct fb_world *world, struct fb_object *door, int reach)
{
    struct fb_map *map = door->map;
    int x = door->x, y = door->y;
    thing_spill_and_destroy(world, door);

    /* The other leaves open with this one. If it was locked they must, as the key is spent. */
    for (int side = 0; side < 4 && reach > 0; side++) {
        struct fb_object *leaf =
            find_like(map, x + (side == 0) - (side == 1), y + (side == 2) - (side == 3), door);
        if (leaf)
            remove_door(world, leaf, reach - 1);
    }
}

struct fb_object *key_for(const struct player *player, const struct fb_object *lock)
{
    struct fb_object *body = player_body(player), *key = body;
    while (key && !fits(key, FB_TYPE_SPECIAL_KEY, lock))
        key = fb_object_walk(body, key);
    return key;
}

static bool spend_key(struct player *player, const struct fb_object *door)
{
    struct fb_object *key = key_for(player, door);
    if (key)
        key = stack_take(player->game->world, key, 1);
    if (!key)
        return false;
    player_say(player, TONE_PLAIN, "You use the %s.", fb_object_name(key));
    character_changed(player->game, player->character);
    fb_object_destroy(player->game->world, key);
    return true;
}

static bool open_gate(struct fb_world *world, struct fb_object *gate)
{
    /* Tails are not stored, so a gate that has them could not stay open. It goes as a door does. */
    if (fb_object_is(gate, FB_TRAIT_HAS_PARTS | FB_TRAIT_ALIVE)) {
        remove_door(world, gate, 0);
        return true;
    }
    return (!fb_object_is(gate, FB_TRAIT_BLOCKS_VIEW) ||
            fb_object_set(world, gate, FB_KEY_BLOCKSVIEW, "0")) &&
           fb_object_set(world, gate, FB_KEY_MOVE_BLOCK, "0");
}

static bool open_one(struct player *player, struct fb_object *door)
{
    uint8_t type = fb_object_traits(door)->type;
    if (type == FB_TYPE_GATE || type == FB_TYPE_TIMED_GATE)
        return open_gate(player->game->world, door);
    if (type != FB_TYPE_DOOR && (type != FB_TYPE_LOCKED_DOOR || !spend_key(player, door)))
        return false;
    remove_door(player->game->world, door, WIDEST_DOORWAY);
    return true;
}

void doors_open(struct player *player, struct fb_map *map, int x, int y)
{
    /* Opening one changes the square, so the search starts again from the top each time. */
    struct fb_object *object = fb_map_top(map, x, y);
    while (object) {
        struct fb_object *head = fb_object_head(object);
        bool shut = fb_object_is(object, FB_TRAIT_ALIVE) ||
                    fb_object_traits(object)->move_block & FB_MOVE_WALK;
        if (shut && open_one(player, head)) {
            player_say(player, TONE_PLAIN, "You open the %s.", fb_object_name(head));
            object = fb_map_top(map, x, y);
        } else {
            object = object->below;
        }
    }
}
