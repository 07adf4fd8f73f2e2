/* Creatures that leave their home map, and are removed when it resets. Loop thread only. */
#include <firebreak/edit.h>

#include "common/load/load.h"
#include "common/world/world.h"

/* -------------------------------------------------------------------------------------------------
 * Keeping track of creatures that leave their home map. */

static int by_slot(const void *left, const void *right)
{
    const struct fb_handle *a = left, *b = right;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

/* Without this, a creature that paces across an edge would make the list grow for ever. */
static void drop_stale_and_repeated(struct fb_site *home)
{
    array_sort(&home->strays, by_slot);
    struct fb_handle *handles = home->strays.items;
    size_t kept = 0;
    for (size_t i = 0; i < home->strays.count; i++)
        if (fb_object_resolve(home->world, handles[i]) &&
            (kept == 0 || handles[kept - 1].slot != handles[i].slot))
            handles[kept++] = handles[i];
    array_truncate(&home->strays, kept);
}

/* Adds a stray to its home's list. Returns false if memory ran out. */
static bool site_list_stray(struct fb_site *home, struct fb_object *stray)
{
    if (home->strays.count == home->strays.capacity) {
        drop_stale_and_repeated(home);

        /* With as much room again, the next sort is paid for by the pushes before it. */
        if (!array_reserve(&home->strays, home->strays.count + 1))
            array_truncate(&home->strays, home->strays.count);
    }
    struct fb_handle handle = fb_object_handle(home->world, stray);
    return handle.generation != 0 && array_push(&home->strays, handle);
}

bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to)
{
    /* A reset does not bring back a monster that is unique, stood on a unique floor, or was put
     * there by a player. So those need no tag. */
    if (object->flags & (FB_OBJECT_HELD | FB_OBJECT_PLACED) || !object->map || object->map == to ||
        !fb_object_is(object, FB_TRAIT_MONSTER) || fb_object_is(object, FB_TRAIT_UNIQUE) ||
        fb_map_has_unique_floor(object->map, object->x, object->y))
        return true;
    if (fb_object_text(object, FB_KEY_STRAYED_FROM)) {
        int64_t epoch;
        const char *path = fbi_stray_home(object, to->path, &epoch);
        struct fb_site *home = path ? fb_world_find_site(world, NULL, path) : NULL;
        return !home || site_list_stray(home, object);
    }

    struct fb_site *home = fb_map_site(object->map);
    if (!site_list_stray(home, object))
        return false;

    /* Using the time makes the epoch differ from all that this map has had before. */
    if (!home->epoch)
        home->epoch = world->last_epoch = MAX(world->now.wall, world->last_epoch + 1);
    char tag[STRAY_TAG_SIZE];
    fbi_stray_tag_format(tag, home->path, home->epoch);
    return fb_object_set(world, object, FB_KEY_STRAYED_FROM, tag);
}

/* -------------------------------------------------------------------------------------------------
 * Ending a map's epoch, and removing the strays that expire with it. */

/* Unique items that the stray carried off are dropped, as a reset does not bring them back. */
static void remove_stray(struct fb_world *world, struct fb_object *stray)
{
    for (struct fb_object *each = stray; (each = fb_object_walk(stray, each));) {
        if (fb_object_is(each, MAY_BE_UNIQUE)) {
            fb_object_drop(world, each, stray->map, stray->x, stray->y);
            each = stray;
        }
    }
    fb_object_destroy(world, stray);
}

void fbi_site_remove_expired_strays(struct fb_site *site)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_ACTOR, &at);) {
        struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y);
        while (object) {
            int64_t epoch;
            const char *path = fbi_stray_home(object, site->path, &epoch);
            struct fb_site *home = path ? fb_world_find_site(site->world, NULL, path) : NULL;
            if (path && (home ? home->epoch : 0) != epoch) {
                /* Its tails are removed too, and one of them may be the next object, so start again
                 * from the top. */
                remove_stray(site->world, object);
                object = fb_map_top(&site->map->public, at.x, at.y);
            } else {
                if (home)
                    site_list_stray(home, object);
                object = object->below;
            }
        }
    }
}

void fbi_site_end_epoch(struct fb_site *site)
{
    if (!site->epoch)
        return;
    site->epoch = 0;
    for (size_t i = 0; i < site->strays.count; i++) {
        struct fb_object *stray = fb_object_resolve(site->world, site->strays.items[i]);
        int64_t epoch;
        if (stray && !(stray->flags & FB_OBJECT_HELD) && stray->map &&
            fbi_stray_home(stray, stray->map->path, &epoch))
            remove_stray(site->world, stray);
    }
    array_free(&site->strays);
}
