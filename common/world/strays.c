/* Creatures that have left the map that they were published on.
 *
 * When that map resets, or its file is edited, the published creature is back, and the one that
 * left must not go on as a second copy. It may be on a map that is not in memory, so it cannot
 * simply be fetched home. Instead each stretch of a map's history between resets has a number, its
 * life, and a stray carries its home's path and life. One whose home has moved on to another life
 * is removed: at once if it is in memory, and else when its map is next loaded. */
#include <firebreak/edit.h>

#include "common/world/world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *fbi_stray_home(const struct fb_object *object, const char *here, int64_t *life)
{
    const char *tag =
        fb_object_is(object, FB_TRAIT_MONSTER) ? fb_object_text(object, FB_KEY_STRAYED_FROM) : NULL;
    if (!tag)
        return NULL;
    char *path;
    *life = strtoll(tag, &path, 10);
    return path[0] == ' ' && strcmp(path + 1, here) != 0 ? path + 1 : NULL;
}

void fbi_site_list_strays(struct fb_site *site, bool has_any)
{
    struct fb_world *world = site->world;
    if (has_any && !site->prev_with_strays) {
        DL_APPEND2(world->with_strays, site, prev_with_strays, next_with_strays);
    } else if (!has_any && site->prev_with_strays) {
        DL_DELETE2(world->with_strays, site, prev_with_strays, next_with_strays);
        site->prev_with_strays = NULL;
    }
}

bool fbi_stray_leaves(struct fb_world *world, struct fb_object *object, const struct fb_map *to)
{
    /* Nothing grows back in the place of one that is unique, stood on a unique floor, or was put
     * there by a player. */
    if (object->flags & (FB_OBJECT_HELD | FB_OBJECT_PLACED) || !object->map || object->map == to ||
        !fb_object_is(object, FB_TRAIT_MONSTER) || fb_object_is(object, FB_TRAIT_UNIQUE) ||
        fb_map_has_unique_floor(object->map, object->x, object->y))
        return true;
    fbi_site_list_strays(fb_map_site(to), true);
    if (fb_object_text(object, FB_KEY_STRAYED_FROM))
        return true;

    /* The time makes it differ from every life that this map has had before. */
    struct fb_site *home = fb_map_site(object->map);
    if (!home->life)
        home->life = world->last_life = MAX(world->now.wall, world->last_life + 1);
    char tag[FB_MAX_PATH + 24];
    snprintf(tag, sizeof tag, "%" PRId64 " %s", home->life, home->path);
    return fb_object_set(world, object, FB_KEY_STRAYED_FROM, tag);
}

/* A unique thing that it carried off does not grow back at home, so it is left where it stood. */
static void remove_stray(struct fb_world *world, struct fb_object *stray)
{
    for (struct fb_object *each = stray; (each = fb_object_walk(stray, each));) {
        if (fb_object_is(each, FB_TRAIT_UNIQUE)) {
            fb_object_drop(world, each, stray->map, stray->x, stray->y);
            each = stray;
        }
    }
    fb_object_destroy(world, stray);
}

void fbi_site_sweep_strays(struct fb_site *site)
{
    bool has_any = false;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_ACTOR, &at);) {
        struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y);
        while (object) {
            int64_t life;
            const char *path = fbi_stray_home(object, site->path, &life);
            const struct fb_site *home = path ? fb_world_site(site->world, NULL, path) : NULL;
            if (home && home->life != life) {
                /* Its tails go too, and one of those may be next, so the square is begun again. */
                remove_stray(site->world, object);
                object = fb_map_top(&site->map->public, at.x, at.y);
            } else {
                has_any |= path != NULL;
                object = object->below;
            }
        }
    }
    fbi_site_list_strays(site, has_any);
}

void fbi_site_end_life(struct fb_site *site)
{
    if (!site->life)
        return;
    site->life = 0;
    struct fb_site *other, *next;
    DL_FOREACH_SAFE2 (site->world->with_strays, other, next, next_with_strays)
        fbi_site_sweep_strays(other);
}
