/* Stages, and giving their actors turns by their speeds. */
#include "server/game/life.h"

#include "server/game/view.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* Crossfire's threshold for an object to count as active. */
#define LEAST_SPEED 0.00001

/* Listing the 900 actors of the largest published map at once would take half a millisecond. */
enum { WAKINGS_PER_TICK = 128 };

int game_random(struct game *game, int limit)
{
    game->random = game->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (int)((game->random >> 32) * (uint64_t)limit >> 32);
}

struct stage *find_stage(const struct game *game, const struct fb_site *site)
{
    struct stage *stage;
    HASH_FIND_PTR(game->stages, &site, stage);
    return stage;
}

/* The stage that must be told of an actor. There is none if its own search has yet to come to it.
 */
static struct stage *stage_of(const struct game *game, const struct fb_object *object)
{
    struct stage *stage = find_stage(game, fb_map_site(object->map));
    size_t square = (size_t)object->x * (size_t)object->map->height + (size_t)object->y;
    return stage && square < stage->woken_to ? stage : NULL;
}

static void enlist(struct game *game, struct stage *stage, struct fb_object *object)
{
    double speed = fabs(fb_object_float(object, FB_KEY_SPEED));
    uint32_t brood = brood_number(fb_object_text(object, FB_KEY_SPAWNED_BY));

    /* One that never has a turn is listed only if a generator must count it. */
    if (speed <= LEAST_SPEED && !brood)
        return;

    /* Each starts at its own point of its turn, so that a crowd does not move in step. */
    struct actor actor = {
        .self = fb_object_handle(game->world, object),
        .speed = speed > LEAST_SPEED ? (float)MIN(speed, 1) : 0,
        .brood = brood,
        .energy = (float)game_random(game, 100) / -100,
    };
    fb_buffer_append(&stage->actors, &actor, sizeof actor);
}

void life_notice(struct game *game, struct fb_object *object)
{
    struct stage *stage = fb_object_is_actor(object) ? stage_of(game, object) : NULL;
    if (stage)
        enlist(game, stage, object);
}

struct waking {
    struct game *game;
    struct stage *stage;
    int count;
};

static bool wake(void *context, struct fb_object *object)
{
    struct waking *waking = context;
    enlist(waking->game, waking->stage, object);
    return ++waking->count < WAKINGS_PER_TICK;
}

static struct stage *open_stage(struct game *game, struct fb_site *site)
{
    struct stage *stage = find_stage(game, site);
    if (stage || !fb_site_map(site) || !(stage = calloc(1, sizeof *stage)))
        return stage;
    stage->site = site;
    HASH_ADD_PTR(game->stages, site, stage);
    if (!HASH_ADDED(stage)) {
        free(stage);
        return NULL;
    }
    return stage;
}

static void free_stage(struct stage *stage)
{
    fb_buffer_free(&stage->actors);
    fb_buffer_free(&stage->visitors);
    free(stage);
}

void life_forget(struct game *game, const struct fb_site *site)
{
    struct stage *stage = find_stage(game, site);
    if (!stage)
        return;
    assert(game->stages);
    HASH_DEL(game->stages, stage);
    free_stage(stage);
}

void life_free(struct game *game)
{
    struct stage *stage = game->stages;
    HASH_CLEAR(hh, game->stages);
    while (stage) {
        struct stage *next = stage->hh.next;
        free_stage(stage);
        stage = next;
    }
}

static void add_visitor(void *context, const struct fb_patch *patch)
{
    struct player *player = context;
    struct stage *stage = patch->map ? find_stage(player->game, patch->site) : NULL;
    struct visitor visitor = {player, player->character->body,
                              patch->x - patch->left + SIGHT_RADIUS,
                              patch->y - patch->top + SIGHT_RADIUS};
    if (stage)
        fb_buffer_append(&stage->visitors, &visitor, sizeof visitor);
}

static void visit_stages(struct player *player)
{
    struct game *game = player->game;
    size_t count;
    struct fb_site **sites = site_set_members(&player->watched, &count);
    bool has_actors = false;
    for (size_t i = 0; i < count; i++) {
        struct stage *stage = open_stage(game, sites[i]);
        if (stage) {
            stage->last_tick = game->stats.ticks;
            has_actors |= stage->actors.length > 0;
        }
    }
    if (has_actors)
        watch_cover(player, SIGHT_RADIUS, add_visitor, player);
}

/* Returns the stage that it is in afterwards, or NULL if it is gone or has left all of them. */
static struct stage *take_turn(struct game *game, struct stage *stage, struct actor *actor)
{
    struct fb_object *self = fb_object_resolve(game->world, actor->self);
    if (!self || self->flags & FB_OBJECT_HELD)
        return NULL;
    if (fb_object_traits(self)->type == FB_TYPE_TELEPORTER) {
        teleporter_act(game, stage, self);
        return stage;
    }
    if (game->monsters && fb_object_is(self, FB_TRAIT_GENERATOR)) {
        generator_act(game, self);
        actor->brood = brood_number(fb_object_text(self, FB_KEY_SPAWNED_BY));
    }
    if (game->monsters && fb_object_is(self, FB_TRAIT_MONSTER))
        monster_act(game, stage, actor, self);
    return fb_map_site(self->map) == stage->site ? stage : stage_of(game, self);
}

/* As in Crossfire, an actor either has energy and spends one on a turn, or gains its speed. A turn
 * may add actors and so move the list, which is why it is taken on a copy. */
static void run_stage(struct game *game, struct stage *stage)
{
    uint32_t tick = (uint32_t)game->stats.ticks;
    size_t count;
    for (size_t i = 0; stage_actors(stage, &count), i < count;) {
        struct actor actor = stage_actors(stage, &count)[i];
        struct stage *home = stage;
        if (actor.last_tick != tick) {
            actor.last_tick = tick;
            if (actor.energy > 0)
                home = take_turn(game, stage, &actor);
            actor.energy += actor.energy > 0 ? -1 : actor.speed;
            game->stats.actors++;
            game->stats.chasing += actor.target.generation != 0;
        }

        struct actor *actors = stage_actors(stage, &count);
        if (home == stage) {
            actors[i++] = actor;
            continue;
        }
        actors[i] = actors[count - 1];
        fb_buffer_truncate(&stage->actors, (count - 1) * sizeof actor);
        if (home)
            fb_buffer_append(&home->actors, &actor, sizeof actor);
    }
}

void life_tick(struct game *game)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    struct player *player;
    DL_FOREACH (game->players, player)
        visit_stages(player);
    lag_note(game->host.lag, LAG_MONSTERS, NULL, clock_ns(CLOCK_MONOTONIC) - began);

    game->stats.actors = game->stats.chasing = 0;
    struct stage *stage, *next;
    HASH_ITER (hh, game->stages, stage, next) {
        if (stage->last_tick != game->stats.ticks || !fb_site_map(stage->site)) {
            life_forget(game, stage->site);
        } else if (stage->woken_to != SIZE_MAX) {
            stage->woken_to = fb_map_each_actor(fb_site_map(stage->site), stage->woken_to, wake,
                                                &(struct waking){game, stage, 0});
        } else if (stage->actors.length > 0) {
            began = clock_ns(CLOCK_MONOTONIC);
            run_stage(game, stage);
            lag_note(game->host.lag, LAG_MONSTERS, fb_site_path(stage->site),
                     clock_ns(CLOCK_MONOTONIC) - began);
        }
    }

    game->stats.chases += game->stats.chasing;

    /* Players come and go between ticks, so nothing may point to one. */
    HASH_ITER (hh, game->stages, stage, next)
        fb_buffer_truncate(&stage->visitors, 0);
}
