#include "server/rules/generator.h"

#include "server/base/text.h"
#include "server/rules/steps.h"

#include <stdio.h>

enum { USUAL_LIMIT = 5, HIGHEST_LIMIT = 100 };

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

/* Monsters that have chased somebody onto the next tile count too, while a player sees that tile.
 */
static long count_brood(const struct game *game, const struct fb_map *map, const char *brood)
{
    struct head_count heads = {.game = game, .brood = brood_number(brood)};
    count_on_patch(&heads, &(struct fb_patch){.site = fb_map_site(map)});
    fb_place_cover((struct fb_place){fb_map_site(map), -1, -1}, map->width + 2, map->height + 2,
                   count_on_patch, &heads);
    return heads.failed ? HIGHEST_LIMIT : (long)heads.count;
}

static long limit_of(const struct fb_object *generator)
{
    const char *text = fb_object_custom(generator, "generator_limit");
    long limit;
    return text && text_to_long(text, 0, INT32_MAX, &limit) ? MIN(limit, HIGHEST_LIMIT)
                                                            : USUAL_LIMIT;
}

/* A map may instead put a specimen inside the generator, to be copied. */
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
    if (count_brood(game, self->map, brood) >= limit_of(self))
        return;

    /* Only creatures are spawned. Other things are not counted toward the limit, so there would be
     * no end to them; and Crossfire's fog, which generates more fog, would never lift here. */
    struct fb_object *young = hatch(game->world, self);
    if (young && fb_object_is_actor(young) &&
        fb_object_is(young, FB_TRAIT_MONSTER | FB_TRAIT_ALIVE) &&
        fb_object_set(game->world, young, FB_KEY_SPAWNED_BY, brood) &&
        creature_put_beside(game, young, place_of(self)))
        actors_add(game, young);
    else if (young)
        fb_object_destroy(game->world, young);
}

void generator_take_turn(const struct turn *turn)
{
    spawn(turn->game, turn->self);
    turn->actor->brood = brood_number(fb_object_text(turn->self, FB_KEY_SPAWNED_BY));
}
