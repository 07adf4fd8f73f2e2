#include "common/edit/strays.h"

#include <firebreak/edit.h>

#include "common/load/stray_tag.h"
#include "common/site/records.h"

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

bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to)
{
    /* A reset does not bring back a monster that is unique, stood on a unique floor, or was put
     * there by a player. So those need no tag. */
    if (object->flags & (FB_OBJECT_HELD | FB_OBJECT_PLACED) || !object->map || object->map == to ||
        !fb_object_is(object, FB_TRAIT_MONSTER) || fb_object_is(object, FB_TRAIT_UNIQUE) ||
        fb_map_has_unique_floor(object->map, object->x, object->y))
        return true;
    fbi_site_list_strays(fb_map_site(to), true);
    if (fb_object_text(object, FB_KEY_STRAYED_FROM))
        return true;

    /* Using the time makes the epoch differ from all that this map has had before. */
    struct fb_site *home = fb_map_site(object->map);
    if (!home->epoch)
        home->epoch = world->last_epoch = MAX(world->now.wall, world->last_epoch + 1);
    char tag[STRAY_TAG_SIZE];
    fbi_stray_tag_format(tag, home->path, home->epoch);
    return fb_object_set(world, object, FB_KEY_STRAYED_FROM, tag);
}
