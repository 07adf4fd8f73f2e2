/* Monsters and generators, and the blows that they and players strike.
 *
 * A creature is anything that is flagged as a monster or a generator, whatever its type. With
 * `game.monsters` off it takes no turns, and is only an obstacle. */
#include "server/base/text.h"
#include "server/rules/base/behaviour.h"
#include "server/rules/base/effects.h"
#include "server/rules/base/move.h"
#include "server/rules/items/items.h"

#include <stdio.h>
#include <stdlib.h>

/* -------------------------------------------------------------------------------------------------
 * Blows. */

enum { BARE_HANDED_DAMAGE = 5 };

static bool creature_is_hostile(const struct fb_object *creature)
{
    return fb_object_is(creature, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR) &&
           fb_object_is(creature, FB_TRAIT_ALIVE) && !fb_object_is(creature, FB_TRAIT_PEACEFUL);
}

void combat_strike_player(struct player *player, const struct fb_object *monster)
{
    int64_t strength = fb_object_int(monster, FB_KEY_DAM);
    if (strength <= 0 || player->leaving || player->is_ghost)
        return;
    int health = player_wound(player, 1 + game_random(player->game, (int)strength));
    if (health > 0) {
        player_say(player, TONE_REFUSAL, "The %s hits you. Health: %d.", fb_object_name(monster),
                   health);
        return;
    }
    player_expect_view(player);
    player_say(player, TONE_REFUSAL,
               "The %s defeats you. You wake at the start, with your belongings.",
               fb_object_name(monster));
    player_interrupt(player);
    travel_to_start(player);
}

int64_t combat_blow(const struct player *player)
{
    int64_t best = 0;
    for (const struct fb_object *item = player_body(player)->inventory; item; item = item->below)
        if (fb_object_traits(item)->type == FB_TYPE_WEAPON)
            best = MAX(best, fb_object_int(item, FB_KEY_DAM));
    return BARE_HANDED_DAMAGE + best;
}

/* Returns whether the monster lives. A monster that dies leaves behind what it carried. */
static bool combat_strike_monster(struct player *player, struct fb_object *monster)
{
    struct fb_world *world = player->game->world;
    int64_t health = fb_object_int(monster, FB_KEY_HP) - combat_blow(player);
    if (health <= 0) {
        player_say(player, TONE_PLAIN, "You hit the %s, and kill it.", fb_object_name(monster));
        effect_leaving(player->game, monster);
        spill_and_destroy(world, monster);
        return false;
    }
    object_set_number(world, monster, FB_KEY_HP, health);
    player_say(player, TONE_PLAIN, "You hit the %s.", fb_object_name(monster));
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * A monster's turn: it wanders, notices a player, gives chase, or strikes. */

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

    /* A target on the same map is looked up by its square. Only one across a tile's edge needs a
     * search. */
    bool is_near = body->map == self->map &&
                   MAX(abs(body->x - self->x), abs(body->y - self->y)) <= PURSUIT_RADIUS;
    return visitors_find(&turn->list->visitors,
                         is_near ? visitors_around(body->x, body->y, 0)
                                 : visitors_around(self->x, self->y, PURSUIT_RADIUS),
                         turn->actor->target);
}

/* A monster keeps to the player that it is chasing while they are within PURSUIT_RADIUS. Otherwise
 * it takes the nearest player that it can see. */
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

static void monster_take_turn(const struct turn *turn)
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

/* -------------------------------------------------------------------------------------------------
 * Generators, which spawn monsters beside them until enough of those are about.
 *
 * The monsters from one generator are its brood, and each names the generator in `spawned_by`. */

enum { USUAL_BROOD_LIMIT = 5, HIGHEST_BROOD_LIMIT = 100 };

struct head_count {
    const struct game *game;
    uint64_t brood;
    size_t count;
    bool failed;
    const struct actor_list *counted[9];
    size_t lists;
};

static void count_on_patch(void *context, const struct fb_patch *patch)
{
    struct head_count *heads = context;
    struct actor_list *list = actors_find(heads->game, patch->site);
    for (size_t i = 0; i < heads->lists; i++)
        if (heads->counted[i] == list)
            return;
    if (!list || heads->lists == COUNT_OF(heads->counted))
        return;
    heads->counted[heads->lists++] = list;
    size_t count = 0;
    heads->failed |= !actors_count_brood(heads->game, list, heads->brood, &count);
    heads->count += count;
}

/* Monsters that have chased somebody onto the next tile count too, while a player sees that
 * tile. */
static long count_brood(const struct game *game, const struct fb_map *map, const char *brood)
{
    struct head_count heads = {.game = game, .brood = brood_number(brood)};
    count_on_patch(&heads, &(struct fb_patch){.site = fb_map_site(map)});
    fb_place_cover((struct fb_place){fb_map_site(map), -1, -1}, map->width + 2, map->height + 2,
                   count_on_patch, &heads);
    return heads.failed ? HIGHEST_BROOD_LIMIT : (long)heads.count;
}

static long brood_limit_of(const struct fb_object *generator)
{
    const char *text = fb_object_custom(generator, "generator_limit");
    long limit;
    return text && text_to_long(text, 0, INT32_MAX, &limit) ? MIN(limit, HIGHEST_BROOD_LIMIT)
                                                            : USUAL_BROOD_LIMIT;
}

/* Makes a generator's `other_arch`, or with `use_content_on_gen` a copy of the object inside it. */
static struct fb_object *hatch(struct fb_world *world, const struct fb_object *generator)
{
    if (fb_object_int(generator, FB_KEY_USE_CONTENT_ON_GEN))
        return generator->inventory ? fb_object_copy(world, generator->inventory) : NULL;
    const char *name = fb_object_text(generator, FB_KEY_OTHER_ARCH);
    const struct fb_archetype *archetype =
        name ? fb_archetype_find(fb_world_archetypes(world), name) : NULL;
    return archetype ? fb_object_create(world, archetype, 0) : NULL;
}

static void spawn(struct game *game, struct fb_object *self)
{
    /* A creature that breeds passes its own brood on, so that the whole family shares one limit. */
    char own[FB_MAX_PATH + 16];
    snprintf(own, sizeof own, "%s %d,%d", self->map->path, self->x, self->y);
    bool is_named = fb_object_text(self, FB_KEY_SPAWNED_BY) != NULL;
    if (!is_named && fb_object_is(self, FB_TRAIT_MONSTER) &&
        !fb_object_set(game->world, self, FB_KEY_SPAWNED_BY, own))
        return;
    const char *brood =
        fb_object_text(self, FB_KEY_SPAWNED_BY) ? fb_object_text(self, FB_KEY_SPAWNED_BY) : own;
    if (count_brood(game, self->map, brood) >= brood_limit_of(self))
        return;

    /* Only creatures are spawned. Other things are not counted toward the limit, so there would be
     * no end to them. Crossfire's fog, which generates more fog, would never lift here. */
    struct fb_object *young = hatch(game->world, self);
    if (young && fb_object_is_actor(young) &&
        fb_object_is(young, FB_TRAIT_MONSTER | FB_TRAIT_ALIVE) &&
        fb_object_set(game->world, young, FB_KEY_SPAWNED_BY, brood) &&
        creature_put_beside(game, young, place_of(self)))
        actors_add(game, young);
    else if (young)
        fb_object_destroy(game->world, young);
}

static void generator_take_turn(const struct turn *turn)
{
    spawn(turn->game, turn->self);
    turn->actor->brood = brood_number(fb_object_text(turn->self, FB_KEY_SPAWNED_BY));
}

static bool is_creature(const struct fb_object *head)
{
    return fb_object_is(head, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR);
}

static void ask_to_pass(struct player *player, struct fb_object *creature)
{
    if (!creature_step_aside(player->game, creature, player_body(player), player->walk.dx,
                             player->walk.dy))
        return;
    player_say(player, TONE_PLAIN, "The %s steps aside.", fb_object_name(creature));
    player_show_message(player, creature);
}

static enum bump creature_bump(struct player *player, struct fb_object *creature)
{
    if (!player->game->monsters)
        return BUMP_LOOK_AGAIN;
    if (creature_is_hostile(creature))
        return combat_strike_monster(player, creature) ? BUMP_WALK_ON : BUMP_WALK_ENDS;
    if (fb_object_is(creature, FB_TRAIT_MONSTER))
        ask_to_pass(player, creature);
    return BUMP_LOOK_AGAIN;
}

static void creature_take_turn(const struct turn *turn)
{
    if (turn->game->monsters && fb_object_is(turn->self, FB_TRAIT_GENERATOR))
        generator_take_turn(turn);
    if (turn->game->monsters && fb_object_is(turn->self, FB_TRAIT_MONSTER))
        monster_take_turn(turn);
}

const struct behaviour creature_behaviour = {
    .covers = is_creature,
    .bump = creature_bump,
    .take_turn = creature_take_turn,
};
