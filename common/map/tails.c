#include "common/map/tails.h"

bool fbi_map_add_tail(struct map *map, const struct origin *origin, struct fb_object *head,
                      const struct fb_archetype *part, int x, int y)
{
    struct fb_object *tail = fbi_object_new(origin, part);
    if (!tail)
        return false;
    tail->flags = FB_OBJECT_TAIL;
    tail->head = head;

    struct fb_object *floor = fb_map_top(&map->public, x, y);
    while (floor && !fb_object_is(floor, FB_TRAIT_FLOOR))
        floor = floor->below;
    fbi_map_insert(map, tail, x, y, floor);
    map->public.objects++;
    return true;
}

struct fb_object *fbi_map_find_tail(const struct map *map, const struct fb_object *head,
                                    const struct fb_archetype *part, int x, int y)
{
    struct fb_object *object = fb_map_top(&map->public, x, y);
    while (object && !(object->flags & FB_OBJECT_TAIL && object->head == head &&
                       object->kind->archetype == part))
        object = object->below;
    return object;
}

bool fbi_map_build_tails_of(struct map *map, const struct origin *origin, struct fb_object *head)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = head->x + part->x, y = head->y + part->y;
        if (!fb_map_contains(&map->public, x, y))
            map->overhangs = true;
        else if (!fbi_map_add_tail(map, origin, head, part, x, y))
            return false;
    }
    return true;
}

bool fbi_map_build_tails(struct map *map)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (struct fb_object *object = fb_map_top(&map->public, at.x, at.y); object;
             object = object->below)
            if (fb_object_is(object, FB_TRAIT_HAS_PARTS) &&
                !fbi_map_build_tails_of(map, &map->origin, object))
                return false;
    return true;
}
