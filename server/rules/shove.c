#include "server/rules/shove.h"

#include "server/player/bodies.h"
#include "server/rules/effects.h"
#include "server/rules/move.h"
#include "server/rules/steps.h"
#include "server/view/things.h"

#include <stdlib.h>

enum { REACH = 3, SIDE = 2 * REACH + 1 };

bool shove_can_move(const struct fb_object *thing)
{
    if (thing->flags & FB_OBJECT_TAIL)
        return false;
    return thing->flags & FB_OBJECT_TRANSIENT || fb_object_is(thing, FB_TRAIT_MONSTER) ||
           thing_can_be_taken(thing) ||
           (fb_object_is(thing, FB_TRAIT_HAS_WEIGHT) && fb_object_int(thing, FB_KEY_CAN_ROLL));
}

bool shove_fits(const struct fb_object *thing, int x, int y)
{
    if (!fb_map_contains(thing->map, x, y))
        return false;
    return fb_object_is(thing, FB_TRAIT_HAS_PARTS)
               ? has_room_at(thing, &(struct fb_place){fb_map_site(thing->map), x, y})
               : !fb_map_obstacle_to(thing->map, x, y, thing);
}

void shove_to(struct game *game, struct fb_object *thing, int x, int y)
{
    struct player *player = player_of(game, thing);
    if (player) {
        move_to(player, thing, (struct fb_place){fb_map_site(thing->map), x, y});
        effect_player_moved(game, thing);

        /* One who is waiting for nothing needs a turn, to be shown the new view. */
        if (!player->queue)
            player_queue(player, &game->for_poll);
    } else if (!(thing->flags & FB_OBJECT_TRANSIENT)) {
        effect_leaving(game, thing);
        fb_object_put(game->world, thing, thing->map, x, y);
        effect_arrival(game, thing);
    }
}

bool shove_aside(struct game *game, struct fb_object *thing)
{
    struct fb_place chosen = {0};
    int found = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        struct fb_place place = one_step(place_of(thing), direction);
        if (shove_fits(thing, place.x, place.y) && game_random(game, ++found) == 0)
            chosen = place;
    }
    if (found)
        shove_to(game, thing, chosen.x, chosen.y);
    return found;
}

struct fb_place shove_find_room(struct game *game, const struct fb_object *thing, int x, int y,
                                enum landing landing)
{
    if (!fb_map_contains(thing->map, x, y))
        return (struct fb_place){0};

    /* A search by breadth, so the first free square is the nearest. */
    struct fb_place queue[SIDE * SIDE] = {{fb_map_site(thing->map), x, y}}, chosen = {0};
    bool seen[SIDE][SIDE] = {[REACH][REACH] = true};
    int found = 0;
    for (size_t next = 0, count = 1; next < count && !(found && landing == LAND_NEAREST); next++) {
        struct fb_place at = queue[next];
        bool is_elsewhere = at.x != thing->x || at.y != thing->y;
        if (is_elsewhere && shove_fits(thing, at.x, at.y) && game_random(game, ++found) == 0)
            chosen = at;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            struct fb_place to = one_step(at, direction);
            if (abs(to.x - x) > REACH || abs(to.y - y) > REACH ||
                !fb_map_contains(thing->map, to.x, to.y) ||
                seen[to.x - x + REACH][to.y - y + REACH])
                continue;
            seen[to.x - x + REACH][to.y - y + REACH] = true;
            if (!is_walled(to))
                queue[count++] = to;
        }
    }
    return chosen;
}
