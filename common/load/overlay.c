#include "common/load/overlay.h"

#include "common/load/lists.h"
#include "common/store/imports.h"

/* Takes a loose list whose objects have their positions. Floors go just above a square's floor and
 * the rest on top. An object that is off the map goes to the nearest square. */
static void lay(struct map *map, struct fb_object *list)
{
    for (struct fb_object *object = fb_object_bottom(list), *next; object; object = next) {
        next = object->above;
        int x = MAX(0, MIN(object->x, map->public.width - 1));
        int y = MAX(0, MIN(object->y, map->public.height - 1));
        struct fb_object *below = fb_map_top(&map->public, x, y);
        while (fb_object_is(object, FB_TRAIT_FLOOR) && below &&
               !fb_object_is(below, FB_TRAIT_FLOOR))
            below = below->below;
        fbi_map_insert(map, object, x, y, below);
        map->public.objects += fbi_object_count(object);
    }
}

bool fbi_overlay_load(struct load *load)
{
    struct read_context reading = {
        .reader = load->context.reader,
        .name = fbi_store_file(load->store),
        .error = load->context.error,
        .archetypes = load->context.archetypes,
        .origin = load->map->origin,
    };
    struct fb_buffer text = {0};
    struct fb_object *list = NULL;
    bool is_damaged;
    bool ok = fbi_store_read_overlay(load->store, load->path, &text, &is_damaged, reading.error) &&
              (text.length == 0 ||
               fbi_read_objects(&reading, (struct span){text.data, text.length}, &list));
    fb_buffer_free(&text);
    if (is_damaged)
        fb_warn(load->context.warnings, "damaged-row", reading.name, 0,
                "the overlay of %s is damaged, and is not used", load->path);
    fbi_list_count_kinds(load->map, list);
    lay(load->map, list);
    return ok;
}
