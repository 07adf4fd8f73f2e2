/* What a creature does with its turn: wander, notice a player, give chase, strike. */
#include "server/game/life.h"

#include <stdlib.h>

enum {
    NOTICE_RADIUS = 8,
    DIRECTIONS = 8,
};

/* Clockwise from north. Adding 6 to a direction gives its southward part. */
static const int eastward[DIRECTIONS] = {0, 1, 1, 1, 0, -1, -1, -1};

static struct fb_place place_of(const struct fb_object *object)
{
    return (struct fb_place){fb_map_site(object->map), object->x, object->y};
}

static struct fb_place one_step(struct fb_place from, int direction)
{
    return (struct fb_place){from.site, from.x + eastward[direction % DIRECTIONS],
                             from.y + eastward[(direction + 6) % DIRECTIONS]};
}

static int direction_of(int dx, int dy)
{
    static const int by_sign[3][3] = {{7, 0, 1}, {6, 0, 2}, {5, 4, 3}};
    return by_sign[(dy > 0) - (dy < 0) + 1][(dx > 0) - (dx < 0) + 1];
}

bool creature_is_hostile(const struct fb_object *creature)
{
    return fb_object_is(creature, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR) &&
           fb_object_is(creature, FB_TRAIT_ALIVE) && !fb_object_is(creature, FB_TRAIT_PEACEFUL);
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

        /* A square with nothing on it is the void around a dungeon. Players may stray there. */
        const struct fb_map *map = fb_site_map(at.site);
        if (!fb_map_top(map, at.x, at.y) || fb_map_obstacle_to(map, at.x, at.y, object))
            return false;
    }
    return true;
}

static bool is_kept_whole(struct fb_place place)
{
    return fb_map_has_unique_floor(fb_site_map(place.site), place.x, place.y);
}

/* A creature never steps onto a unique floor or off one. Those squares do not reset with the rest,
 * so a reset would leave two of it, or none. */
static bool try_step(struct game *game, struct fb_object *self, struct fb_place from, int direction,
                     bool may_leave_map)
{
    struct fb_place to = one_step(from, direction);
    if ((!may_leave_map && !fb_map_contains(fb_site_map(to.site), to.x, to.y)) ||
        !has_room_at(self, &to) || is_kept_whole(to) != is_kept_whole(from))
        return false;
    fb_object_put(game->world, self, fb_site_map(to.site), to.x, to.y);
    return true;
}

bool put_beside(struct game *game, struct fb_object *object, struct fb_place centre)
{
    int first = game_random(game, DIRECTIONS);
    for (int i = 0; i < DIRECTIONS; i++)
        if (try_step(game, object, centre, first + i, false))
            return true;
    return false;
}

bool creature_step_aside(struct game *game, struct fb_object *creature,
                         const struct fb_object *passer, int dx, int dy)
{
    /* To either side of the way that the player is going, before anywhere further along it. */
    static const int turns[] = {2, 6, 3, 5, 1, 7, 0};
    struct fb_place from = place_of(creature);
    for (size_t i = 0; i < COUNT_OF(turns); i++)
        if (try_step(game, creature, from, direction_of(dx, dy) + turns[i], false))
            return true;

    /* In a passage they change places. */
    return !fb_object_is(creature, FB_TRAIT_HAS_PARTS) && creature->map == passer->map &&
           is_kept_whole(from) == is_kept_whole(place_of(passer)) &&
           fb_object_put(game->world, creature, passer->map, passer->x, passer->y);
}

static bool blocks_view(struct fb_place place)
{
    if (fb_place_resolve(&place) != FB_REACHED)
        return true;
    const struct fb_object *object = fb_map_top(fb_site_map(place.site), place.x, place.y);
    while (object && !fb_object_is(object, FB_TRAIT_BLOCKS_VIEW))
        object = object->below;
    return object != NULL;
}

static int distance_to(const struct fb_object *self, const struct visitor *visitor)
{
    return MAX(abs(visitor->x - self->x), abs(visitor->y - self->y));
}

static bool can_see(const struct fb_object *self, const struct visitor *visitor)
{
    int steps = distance_to(self, visitor), dx = visitor->x - self->x, dy = visitor->y - self->y;
    for (int i = 1; i < steps; i++) {
        struct fb_place place = place_of(self);
        place.x += (2 * dx * i + (dx < 0 ? -steps : steps)) / (2 * steps);
        place.y += (2 * dy * i + (dy < 0 ? -steps : steps)) / (2 * steps);
        if (blocks_view(place))
            return false;
    }
    return true;
}

/* Keeps to its quarry while that is within a player's range of sight, and else looks for the
 * nearest. */
static const struct visitor *choose_quarry(const struct stage *stage, const struct actor *actor,
                                           const struct fb_object *self)
{
    size_t count;
    const struct visitor *visitors = stage_visitors(stage, &count), *nearest = NULL;
    for (const struct visitor *each = visitors; each < visitors + count; each++)
        if (each->body.slot == actor->target.slot &&
            each->body.generation == actor->target.generation &&
            distance_to(self, each) <= NOTICE_RADIUS * 3 / 2)
            return each;
    for (const struct visitor *each = visitors; each < visitors + count; each++)
        if (distance_to(self, each) <= (nearest ? distance_to(self, nearest) - 1 : NOTICE_RADIUS) &&
            can_see(self, each))
            nearest = each;
    return nearest;
}

static bool is_within_reach(const struct fb_object *self, const struct visitor *visitor)
{
    bool near = distance_to(self, visitor) <= 1;
    for (const struct fb_archetype *part = self->kind->archetype->next_part; part && !near;
         part = part->next_part)
        near = abs(visitor->x - self->x - part->x) <= 1 && abs(visitor->y - self->y - part->y) <= 1;
    return near;
}

static void chase(struct game *game, struct fb_object *self, const struct visitor *quarry)
{
    int direction = direction_of(quarry->x - self->x, quarry->y - self->y);
    int side = game_random(game, 2) ? 1 : DIRECTIONS - 1;
    const int turns[] = {0, side, DIRECTIONS - side, 2 * side, 2 * (DIRECTIONS - side)};
    for (size_t i = 0; i < COUNT_OF(turns); i++)
        if (try_step(game, self, place_of(self), direction + turns[i], true))
            return;
}

void monster_act(struct game *game, const struct stage *stage, struct actor *actor,
                 struct fb_object *self)
{
    const struct visitor *quarry =
        creature_is_hostile(self) ? choose_quarry(stage, actor, self) : NULL;
    actor->target = quarry ? quarry->body : (struct fb_handle){0};
    if (quarry && is_within_reach(self, quarry))
        combat_strike_player(quarry->player, self);
    else if (fb_object_is(self, FB_TRAIT_STANDS_STILL))
        return;
    else if (quarry)
        chase(game, self, quarry);
    else if (game_random(game, 2) && !fb_object_int(self, FB_KEY_SLEEP))
        /* Only a chase leads off its map, or in time the world's creatures would all be mixed up.
         */
        try_step(game, self, place_of(self), game_random(game, DIRECTIONS), false);
}
