#include "common/load/lists.h"

#include "common/load/stray_tag.h"

void fbi_list_take_uniques(struct fb_object **from, const char *here, bool were_brought,
                           struct fb_object **into)
{
    for (struct fb_object *object = fb_object_bottom(*from), *next; object; object = next) {
        next = object->above;
        int64_t epoch;
        bool is_foreign = were_brought || object->flags & FB_OBJECT_PLACED ||
                          fbi_stray_home(object, here, &epoch);
        if (fb_object_is(object, MAY_BE_UNIQUE)) {
            fbi_object_unlink(from, object);
            object_push(into, object);
            object->flags |= is_foreign ? FB_OBJECT_PLACED : 0;
        } else {
            fbi_list_take_uniques(&object->inventory, here, is_foreign, into);
        }
    }
}

void fbi_list_take_placed(struct fb_object **from, struct fb_object **into)
{
    for (struct fb_object *object = fb_object_bottom(*from), *next; object; object = next) {
        next = object->above;
        if (object->flags & FB_OBJECT_PLACED) {
            fbi_object_unlink(from, object);
            object_push(into, object);
        } else {
            fbi_list_take_placed(&object->inventory, into);
        }
    }
}

bool fbi_list_lasts_whole(const struct map *map, const struct fb_object *list, bool did_last)
{
    for (; list; list = list->below)
        if (kind_may_be_unique_floor(list->kind) &&
            (fb_object_is(list, FB_TRAIT_FLOOR) || (did_last && !(list->flags & FB_OBJECT_PLACED))))
            return true;
    return lifetime_is_endless(map->lifetime);
}

void fbi_map_note_lasting(struct map *map, int x, int y, enum lasting lasting)
{
    const struct fb_object *top = fb_map_top(&map->public, x, y);
    if (lasting != LASTS_NOT)
        map_mark(map, MARK_LASTING, x, y);
    if (lasting == LASTS_WHOLE && !fbi_list_lasts_whole(map, top, false) &&
        fbi_list_lasts_whole(map, top, true))
        map_mark(map, MARK_WHOLE, x, y);
}

void fbi_list_lay_down(struct map *map, struct fb_object *list, int x, int y)
{
    for (struct fb_object *object = fb_object_bottom(list), *next; object; object = next) {
        next = object->above;
        object->flags &= (uint8_t)~FB_OBJECT_HELD;
        fbi_map_push(map, object, x, y);
        map->public.objects += fbi_object_count(object);
    }
}

void fbi_list_count_kinds(struct map *map, const struct fb_object *list)
{
    /* Each object counts for its share of its kind. */
    double bytes = 0;
    for (const struct fb_object *root = list; root; root = root->below)
        for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
            if (!kind_is_plain(each->kind))
                bytes += (double)kind_of(each->kind)->size / kind_of(each->kind)->users;
    map->kind_bytes += (size_t)(bytes + 0.5);
}

void fbi_list_free(struct map *map, struct fb_object *list)
{
    size_t freed = fbi_objects_free(map->origin.table, list);
    map->kind_bytes -= MIN(freed, map->kind_bytes);
}

void fbi_list_discard(struct map *map, struct fb_object *list)
{
    for (const struct fb_object *object = list; object; object = object->below)
        map->public.objects -= fbi_object_count(object);
    fbi_list_free(map, list);
}
