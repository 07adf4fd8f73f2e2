#include "server/rules/monster.h"

#include "server/rules/combat.h"
#include "server/rules/steps.h"

#include <stdlib.h>

enum { NOTICE_RADIUS = 8, PURSUIT_RADIUS = 12 };

static bool blocks_view(struct fb_place place)
{
    if (fb_place_resolve(&place) != FB_REACHED)
        return true;
    const struct fb_object *object = fb_map_top(fb_site_map(place.site), place.x, place.y);
    while (object && !fb_object_is(object, FB_TRAIT_BLOCKS_VIEW))
        object = fb_map_skip_items(object);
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

static const struct visitor *find_target(const struct turn *turn)
{
    const struct fb_object *self = turn->self;
    const struct fb_object *body = fb_object_resolve(turn->game->world, turn->actor->target);
    if (!body)
        return NULL;

    /* Only across a tile's edge is there any need to search. */
    bool is_near = body->map == self->map &&
                   MAX(abs(body->x - self->x), abs(body->y - self->y)) <= PURSUIT_RADIUS;
    return visitors_find(&turn->list->visitors,
                         is_near ? visitors_around(body->x, body->y, 0)
                                 : visitors_around(self->x, self->y, PURSUIT_RADIUS),
                         turn->actor->target);
}

/* A monster keeps to its quarry while that is within a player's range of sight. Otherwise it takes
 * the nearest player that it can see. */
static const struct visitor *choose_quarry(const struct turn *turn)
{
    const struct fb_object *self = turn->self;
    const struct visitor *nearest = find_target(turn);
    if (nearest)
        return nearest;
    for (struct visitor_search search = visitors_around(self->x, self->y, NOTICE_RADIUS);
         visitors_next_square(&turn->list->visitors, &search);)
        if ((!nearest || distance_to(self, search.first) < distance_to(self, nearest)) &&
            can_see(self, search.first))
            nearest = search.first;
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
        if (creature_step(game, self, direction + turns[i], ACROSS_EDGES))
            return;
}

/* Only a chase leads a monster off its map, or in time all the world's monsters would mingle. */
static void wander(struct game *game, struct fb_object *self)
{
    if (game_random(game, 2) && !fb_object_int(self, FB_KEY_SLEEP))
        creature_step(game, self, game_random(game, DIRECTIONS), WITHIN_MAP);
}

void monster_take_turn(const struct turn *turn)
{
    struct fb_object *self = turn->self;
    const struct visitor *quarry = creature_is_hostile(self) ? choose_quarry(turn) : NULL;
    turn->actor->target = quarry ? quarry->body : (struct fb_handle){0};
    if (quarry && is_within_reach(self, quarry))
        combat_strike_player(quarry->player, self);
    else if (fb_object_is(self, FB_TRAIT_STANDS_STILL))
        return;
    else if (quarry)
        chase(turn->game, self, quarry);
    else
        wander(turn->game, self);
}
