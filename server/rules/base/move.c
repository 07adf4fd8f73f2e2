/* Moving a creature or a player to a square, and prefetching the maps that a player is nearing. */
#include "server/rules/base/move.h"

#include "common/base/util.h"
#include "server/rules/base/effects.h"
#include "server/view/faces.h"
#include "server/view/view.h"

/* The eastward part of each direction. The southward part of direction D is that of D + 6. */
static const int eastward[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

struct fb_place place_of(const struct fb_object *object)
{
    return (struct fb_place){fb_map_site(object->map), object->x, object->y};
}

struct fb_place one_step(struct fb_place from, int direction)
{
    return (struct fb_place){from.site, from.x + eastward[direction % DIRECTIONS],
                             from.y + eastward[(direction + 6) % DIRECTIONS]};
}

int direction_of(int dx, int dy)
{
    static const int by_sign[3][3] = {{7, 0, 1}, {6, 0, 2}, {5, 4, 3}};
    return by_sign[(dy > 0) - (dy < 0) + 1][(dx > 0) - (dx < 0) + 1];
}

bool is_walled(struct fb_place place)
{
    struct fb_object *obstacle =
        fb_map_obstacle(fb_site_map(place.site), place.x, place.y, FB_MOVE_WALK);
    return obstacle && !(obstacle->flags & FB_OBJECT_TRANSIENT) &&
           !fb_object_is(fb_object_head(obstacle), FB_TRAIT_MONSTER);
}

bool has_room_at(const struct fb_object *object, struct fb_place *place)
{
    if (fb_place_resolve(place) != FB_REACHED)
        return false;
    const struct fb_archetype *head = object->kind->archetype;
    for (const struct fb_archetype *part = head; part;
         part = fb_object_is(object, FB_TRAIT_HAS_PARTS) ? part->next_part : NULL) {
        struct fb_place at = {place->site, place->x + (part == head ? 0 : part->x),
                              place->y + (part == head ? 0 : part->y)};
        if (fb_place_resolve(&at) != FB_REACHED)
            return false;

        /* A square with nothing on it is the void around a dungeon. Only players may go there. */
        const struct fb_map *map = fb_site_map(at.site);
        if (!fb_map_top(map, at.x, at.y) || fb_map_obstacle_to(map, at.x, at.y, object))
            return false;
    }
    return true;
}

static bool is_on_unique_floor(struct fb_place place)
{
    return fb_map_has_unique_floor(fb_site_map(place.site), place.x, place.y);
}

static bool put_creature(struct game *game, struct fb_object *creature, struct fb_place to)
{
    effect_leaving(game, creature);
    bool has_moved = fb_object_put(game->world, creature, fb_site_map(to.site), to.x, to.y);
    effect_arrival(game, creature);
    return has_moved;
}

/* A creature never steps onto a unique floor or off one of its own accord. Those squares do not
 * reset with the rest of the map, so a reset would leave two of the creature, or none. */
static bool try_step(struct game *game, struct fb_object *self, struct fb_place from, int direction,
                     enum step_limit limit)
{
    struct fb_place to = one_step(from, direction);
    if ((limit == WITHIN_MAP && !fb_map_contains(fb_site_map(to.site), to.x, to.y)) ||
        !has_room_at(self, &to) || is_on_unique_floor(to) != is_on_unique_floor(from))
        return false;
    put_creature(game, self, to);
    return true;
}

bool creature_step(struct game *game, struct fb_object *creature, int direction,
                   enum step_limit limit)
{
    return try_step(game, creature, place_of(creature), direction, limit);
}

bool creature_put_beside(struct game *game, struct fb_object *creature, struct fb_place centre)
{
    int first = game_random(game, DIRECTIONS);
    for (int i = 0; i < DIRECTIONS; i++)
        if (try_step(game, creature, centre, first + i, WITHIN_MAP))
            return true;
    return false;
}

bool creature_step_aside(struct game *game, struct fb_object *creature,
                         const struct fb_object *passer, int dx, int dy)
{
    /* The creature tries the squares to either side of the passer's way before those further along
     * it. */
    static const int turns[] = {2, 6, 3, 5, 1, 7, 0};
    struct fb_place from = place_of(creature);
    for (size_t i = 0; i < COUNT_OF(turns); i++)
        if (try_step(game, creature, from, direction_of(dx, dy) + turns[i], WITHIN_MAP))
            return true;

    /* In a narrow passage the two change places. */
    return !fb_object_is(creature, FB_TRAIT_HAS_PARTS) && creature->map == passer->map &&
           is_on_unique_floor(from) == is_on_unique_floor(place_of(passer)) &&
           put_creature(game, creature, place_of(passer));
}

/* -------------------------------------------------------------------------------------------------
 * Moving a player. */

enum {
    /* A tile is prefetched this many steps before it comes into view. At one step a tick that is
     * nearly a second, or thousands of times what a load takes. A diagonal neighbour can be found
     * only through a tile that has loaded, and so is asked for a step later. */
    TILE_MARGIN = 6,
    /* Towns are full of doors, and most are passed by, so an exit's map is prefetched only from
     * this near. */
    EXIT_RADIUS = 2,
    EXIT_SIDE = 2 * EXIT_RADIUS + 1,
};

/* A tile that is in memory is asked for too, so that a recorded trace suits any swap policy. */
static void prefetch_tile(void *context UNUSED, const struct fb_patch *patch)
{
    fb_site_prefetch(patch->site);
}

static void prefetch_exits_at(const struct player *player, struct fb_object *top)
{
    for (struct fb_object *object = top; object; object = fb_map_skip_items(object)) {
        struct fb_site *site = fb_object_traits(object)->type == FB_TYPE_EXIT
                                   ? destination_foresee(player, fb_object_head(object))
                                   : NULL;
        if (site)
            fb_site_prefetch(site);
    }
}

static void prefetch_exits(void *context, const struct fb_patch *patch)
{
    const struct player *player = context;
    struct game *game = player->game;
    if (!patch->map)
        return;
    const struct summary *summaries = summaries_items(game->summaries);
    uint16_t squares[EXIT_SIDE][EXIT_SIDE];
    summaries_read(game->summaries, patch, squares[0], EXIT_SIDE);
    for (int x = 0; x < patch->width; x++)
        for (int y = 0; y < patch->height; y++)
            if (summaries[squares[x][y]].has_exit)
                prefetch_exits_at(player, fb_map_top(patch->map, patch->x + x, patch->y + y));
}

/* Asks for the tiles that will soon be in view, and for the maps behind the exits close by. */
static void prefetch_around(struct player *player)
{
    player_cover(player, SIGHT_RADIUS + TILE_MARGIN, prefetch_tile, NULL);
    player_cover(player, EXIT_RADIUS, prefetch_exits, player);
}

void move_to(struct player *player, struct fb_object *body, struct fb_place place)
{
    struct game *game = player->game;
    effect_leaving(game, body);
    glow_remember(game->world, body);
    fb_object_put(game->world, body, fb_site_map(place.site), place.x, place.y);
    character_set_place(player->character, place);
    player->owed_view = player->sees_moves;
    player->has_acted = true;
    player_expect_view(player);
    player->teleporter_tried = false;
    if (body->inventory || !character_is_guest(player->character))
        character_moved(&game->characters, player->character);
    player->view_is_loaded = player_hold_view(player);
    prefetch_around(player);
}
