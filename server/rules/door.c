#include "server/rules/door.h"

#include "server/rules/lock.h"
#include "server/rules/stacks.h"

/* How many squares a row of doors that open together may run to. */
enum { WIDEST_DOORWAY = 16 };

static struct fb_object *find_like(struct fb_map *map, int x, int y, const struct fb_object *door)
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

    /* Like doors beside it open too. Locked ones must, because their one key is spent. */
    for (int side = 0; side < 4 && reach > 0; side++) {
        struct fb_object *leaf =
            find_like(map, x + (side == 0) - (side == 1), y + (side == 2) - (side == 3), door);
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
};

const struct behaviour locked_door_behaviour = {
    .open = unlock_door,
    .explains_itself = true,
};
