/* Generators, which spawn monsters beside them until enough of their brood are about. */
#include "server/game/life.h"

#include "server/base/text.h"

#include <stdio.h>
#include <string.h>

enum { USUAL_LIMIT = 5, HIGHEST_LIMIT = 100 };

struct head_count {
    const char *brood;
    long count, enough;
    const struct fb_map *counted[9];
    size_t maps;
};

static bool count_one(void *context, struct fb_object *object)
{
    struct head_count *heads = context;
    const char *brood = fb_object_text(object, FB_KEY_SPAWNED_BY);
    heads->count += brood && strcmp(brood, heads->brood) == 0;
    return heads->count < heads->enough;
}

static void count_on_patch(void *context, const struct fb_patch *patch)
{
    struct head_count *heads = context;
    for (size_t i = 0; i < heads->maps; i++)
        if (heads->counted[i] == patch->map)
            return;
    if (patch->map && heads->maps < COUNT_OF(heads->counted)) {
        heads->counted[heads->maps++] = patch->map;
        fb_map_each_actor(patch->map, 0, count_one, heads);
    }
}

/* Those that have chased somebody onto the next tile count too, while that is in memory. */
static bool is_complete(struct fb_map *map, const char *brood, long limit)
{
    struct head_count heads = {.brood = brood, .enough = limit};
    count_on_patch(&heads, &(struct fb_patch){.map = map});
    fb_place_cover((struct fb_place){fb_map_site(map), -1, -1}, map->width + 2, map->height + 2,
                   count_on_patch, &heads);
    return heads.count >= limit;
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

void generator_act(struct game *game, struct fb_object *self)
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
    if (is_complete(self->map, brood, limit_of(self)))
        return;

    /* Only what acts is counted, so anything else would be made without end. */
    struct fb_object *young = hatch(game->world, self);
    if (young && fb_object_is_actor(young) &&
        fb_object_set(game->world, young, FB_KEY_SPAWNED_BY, brood) &&
        put_beside(game, young, (struct fb_place){fb_map_site(self->map), self->x, self->y}))
        life_notice(game, young);
    else if (young)
        fb_object_destroy(game->world, young);
}
