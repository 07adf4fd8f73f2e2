#include "common/world/epoch.h"

#include <firebreak/edit.h>

#include "common/edit/strays.h"
#include "common/load/stray_tag.h"
#include "common/site/records.h"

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
                    fbi_site_list_stray(home, object);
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
