/* Scenes, and giving their actors turns by their speeds. */
#include "server/game/life.h"

#include "server/game/view.h"

#include <math.h>
#include <stdlib.h>

/* Crossfire's threshold for an object to count as active. */
#define LEAST_SPEED 0.00001

int game_random(struct game *game, int limit)
{
    game->random = game->random * UINT64_C(6364136223846793005) + 1442695040888963407;
    return (int)((game->random >> 32) * (uint64_t)limit >> 32);
}

static struct scene *find_scene(const struct game *game, const struct fb_site *site)
{
    struct scene *scene;
    HASH_FIND_PTR(game->scenes, &site, scene);
    return scene;
}

void life_notice(struct game *game, struct fb_object *object)
{
    struct scene *scene =
        fb_object_is_actor(object) ? find_scene(game, fb_map_site(object->map)) : NULL;
    double speed = scene ? fabs(fb_object_float(object, FB_KEY_SPEED)) : 0;
    if (speed <= LEAST_SPEED)
        return;

    /* Each starts at its own point of its turn, so that a crowd does not move in step. */
    struct actor actor = {
        .self = fb_object_handle(game->world, object),
        .speed = (float)MIN(speed, 1),
        .energy = (float)game_random(game, 100) / -100,
    };
    fb_buffer_append(&scene->actors, &actor, sizeof actor);
}

static void notice(void *game, struct fb_object *object)
{
    life_notice(game, object);
}

static struct scene *open_scene(struct game *game, struct fb_site *site)
{
    struct scene *scene = find_scene(game, site);
    if (scene || !fb_site_map(site) || !(scene = calloc(1, sizeof *scene)))
        return scene;
    scene->site = site;
    HASH_ADD_PTR(game->scenes, site, scene);
    if (!HASH_ADDED(scene)) {
        free(scene);
        return NULL;
    }
    fb_map_each_actor(fb_site_map(site), notice, game);
    return scene;
}

void life_forget(struct game *game, const struct fb_site *site)
{
    struct scene *scene = find_scene(game, site);
    if (!scene)
        return;
    HASH_DEL(game->scenes, scene);
    fb_buffer_free(&scene->actors);
    fb_buffer_free(&scene->visitors);
    free(scene);
}

void life_free(struct game *game)
{
    while (game->scenes)
        life_forget(game, game->scenes->site);
}

static void add_visitor(void *context, const struct fb_patch *patch)
{
    struct player *player = context;
    struct scene *scene = patch->map ? find_scene(player->game, patch->site) : NULL;
    struct visitor visitor = {player, player->character->body,
                              patch->x - patch->left + SIGHT_RADIUS,
                              patch->y - patch->top + SIGHT_RADIUS};
    if (scene)
        fb_buffer_append(&scene->visitors, &visitor, sizeof visitor);
}

static void visit_scenes(struct player *player)
{
    struct game *game = player->game;
    size_t count;
    struct fb_site **sites = site_set_members(&player->watched, &count);
    bool has_actors = false;
    for (size_t i = 0; i < count; i++) {
        struct scene *scene = open_scene(game, sites[i]);
        if (scene) {
            scene->last_tick = game->stats.ticks;
            has_actors |= scene->actors.length > 0;
        }
    }
    if (has_actors)
        watch_cover(player, SIGHT_RADIUS, add_visitor, player);
}

/* Returns the scene that it is in afterwards, or NULL if it is gone or has left all of them. */
static struct scene *take_turn(struct game *game, struct scene *scene, struct actor *actor)
{
    struct fb_object *self = fb_object_resolve(game->world, actor->self);
    if (!self || self->flags & FB_OBJECT_HELD)
        return NULL;
    if (fb_object_traits(self)->type == FB_TYPE_TELEPORTER) {
        teleporter_act(game, scene, self);
        return scene;
    }
    if (game->monsters && fb_object_is(self, FB_TRAIT_GENERATOR))
        generator_act(game, self);
    if (game->monsters && fb_object_is(self, FB_TRAIT_MONSTER))
        monster_act(game, scene, actor, self);
    return fb_map_site(self->map) == scene->site ? scene : find_scene(game, fb_map_site(self->map));
}

/* As in Crossfire, an actor either has energy and spends one on a turn, or gains its speed. A turn
 * may add actors and so move the list, which is why it is taken on a copy. */
static void run_scene(struct game *game, struct scene *scene)
{
    uint32_t tick = (uint32_t)game->stats.ticks;
    size_t count;
    for (size_t i = 0; scene_actors(scene, &count), i < count;) {
        struct actor actor = scene_actors(scene, &count)[i];
        struct scene *home = scene;
        if (actor.last_tick != tick) {
            actor.last_tick = tick;
            if (actor.energy > 0)
                home = take_turn(game, scene, &actor);
            actor.energy += actor.energy > 0 ? -1 : actor.speed;
            game->stats.actors++;
            game->stats.chasing += actor.target.generation != 0;
        }

        struct actor *actors = scene_actors(scene, &count);
        if (home == scene) {
            actors[i++] = actor;
            continue;
        }
        actors[i] = actors[count - 1];
        fb_buffer_truncate(&scene->actors, (count - 1) * sizeof actor);
        if (home)
            fb_buffer_append(&home->actors, &actor, sizeof actor);
    }
}

void life_tick(struct game *game)
{
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    struct player *player;
    DL_FOREACH (game->players, player)
        visit_scenes(player);
    lag_note(game->host.lag, LAG_MONSTERS, NULL, clock_ns(CLOCK_MONOTONIC) - began);

    game->stats.actors = game->stats.chasing = 0;
    struct scene *scene, *next;
    HASH_ITER (hh, game->scenes, scene, next) {
        if (scene->last_tick != game->stats.ticks || !fb_site_map(scene->site)) {
            life_forget(game, scene->site);
        } else if (scene->actors.length > 0) {
            began = clock_ns(CLOCK_MONOTONIC);
            run_scene(game, scene);
            lag_note(game->host.lag, LAG_MONSTERS, fb_site_path(scene->site),
                     clock_ns(CLOCK_MONOTONIC) - began);
        }
    }

    /* Players come and go between ticks, so nothing may point to one. */
    HASH_ITER (hh, game->scenes, scene, next)
        fb_buffer_truncate(&scene->visitors, 0);
}
