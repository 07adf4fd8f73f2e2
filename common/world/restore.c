/* Laying a map's stored squares over what its file says. There are three cases:
 *
 *   the usual one         the stored square replaces the published one;
 *   after a reset         its unique objects replace the published unique objects;
 *   the file was edited   see edited.c.
 */
#include "common/world/restore.h"

#include <stdio.h>
#include <string.h>

struct restoring {
    struct load *load;
    struct edit edit;
};

static bool is_unique(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_UNIQUE);
}

enum lasting fbi_square_lasting(const struct map *map, int x, int y)
{
    if (fb_map_has_unique_floor(&map->public, x, y))
        return LASTS_WHOLE;
    enum lasting lasting = map_is_marked(map, MARK_LASTING, x, y) ? LASTS_UNIQUES : LASTS_NOT;
    for (const struct fb_object *object = fb_map_top(&map->public, x, y); object;
         object = object->below) {
        if (object->flags & (FB_OBJECT_TRANSIENT | FB_OBJECT_TAIL))
            continue;
        for (const struct fb_object *part = object; part; part = fb_object_walk(object, part))
            if (is_unique(part))
                lasting = LASTS_UNIQUES;
    }
    return lasting;
}

void fbi_restore_take_uniques(struct fb_object **from, const char *here, bool were_brought,
                              struct fb_object **into)
{
    for (struct fb_object *object = fb_object_bottom(*from), *next; object; object = next) {
        next = object->above;
        int64_t life;
        bool is_foreign =
            were_brought || object->flags & FB_OBJECT_PLACED || fbi_stray_home(object, here, &life);
        if (is_unique(object)) {
            fbi_object_unlink(from, object);
            object_push(into, object);
            object->flags |= is_foreign ? FB_OBJECT_PLACED : 0;
        } else {
            fbi_restore_take_uniques(&object->inventory, here, is_foreign, into);
        }
    }
}

static struct fb_object *keep_uniques(struct map *map, struct fb_object *list)
{
    struct fb_object *kept = NULL;
    fbi_restore_take_uniques(&list, map->public.path, false, &kept);
    fbi_objects_free(map->origin.table, list);
    return kept;
}

void fbi_restore_discard(struct map *map, struct fb_object *list)
{
    for (const struct fb_object *object = list; object; object = object->below)
        map->public.objects -= fbi_object_count(object);
    fbi_objects_free(map->origin.table, list);
}

void fbi_restore_lay_down(struct map *map, struct fb_object *list, int x, int y)
{
    for (struct fb_object *object = fb_object_bottom(list), *next; object; object = next) {
        next = object->above;
        fbi_map_push(map, object, x, y);
        map->public.objects += fbi_object_count(object);
    }
}

static bool stands_for(const struct fb_object *stored, const struct fb_object *published)
{
    return !(stored->flags & FB_OBJECT_PLACED) &&
           stored->kind->archetype == published->kind->archetype &&
           strcmp(fb_object_name(stored), fb_object_name(published)) == 0;
}

/* The published object keeps its place, in a chest or under a floor, and becomes the stored one,
 * which is unlinked and is then freed. */
static void exchange(struct map *map, struct fb_object *published, struct fb_object *stored)
{
    struct fb_object was = *published;
    map->public.objects += fbi_object_count(stored);
    published->kind = stored->kind;
    stored->kind = was.kind;
    fbi_object_adopt(published, stored->inventory);
    fbi_object_adopt(stored, was.inventory);
    fbi_restore_discard(map, stored);
}

/* After a reset: a published unique object stays only if one of the stored ones stands for it. */
static void renew_uniques(struct map *map, struct fb_object **top, struct fb_object **stored)
{
    for (struct fb_object *object = *top, *next; object; object = next) {
        next = object->below;
        if (!is_unique(object)) {
            renew_uniques(map, &object->inventory, stored);
            continue;
        }
        struct fb_object *match = *stored;
        while (match && !stands_for(match, object))
            match = match->below;
        if (match) {
            fbi_object_unlink(stored, match);
            exchange(map, object, match);
        } else {
            fbi_object_unlink(top, object);
            fbi_restore_discard(map, object);
        }
    }
}

static void restore_in_place(struct map *map, struct fb_object *list,
                             const struct stored_square *square, bool stale)
{
    struct fb_object **top = &map->public.columns[square->x][square->y];
    if (stale) {
        renew_uniques(map, top, &list);
    } else {
        fbi_restore_discard(map, *top);
        *top = NULL;
    }
    fbi_restore_lay_down(map, list, square->x, square->y);
    if (square->lasting != LASTS_NOT)
        map_mark(map, MARK_LASTING, square->x, square->y);
}

/* A running world knows better than the store which strays still belong, and removes the rest
 * itself. */
static bool drop_outlived_strays(const struct load *load, struct fb_object **list)
{
    for (struct fb_object *object = *list, *next; object && load->without_world; object = next) {
        next = object->below;
        int64_t life;
        struct stored_map home;
        const char *path = fbi_stray_home(object, load->path, &life);
        if (path && !fbi_store_read_map(load->store, path, &home, load->context.error))
            return false;
        if (path &&
            (home.life != life || (home.reset_at != 0 && home.reset_at < load->reset_before))) {
            fbi_restore_take_uniques(&object->inventory, load->path, true, list);
            fbi_object_unlink(list, object);
            fbi_objects_free(load->map->origin.table, object);
        }
    }
    return true;
}

/* The file has had its warnings already, but what a player brought did not come from it. */
static void warn_of_unknown(const struct load *load, const struct fb_object *list,
                            const struct stored_square *square)
{
    for (const struct fb_object *object = list; object; object = object->below)
        for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
            if (fb_object_is(each, FB_TRAIT_PLACEHOLDER) &&
                (object->flags | each->flags) & FB_OBJECT_PLACED)
                fb_warn(load->context.warnings, "unknown-archetype", fbi_store_file(load->store), 0,
                        "unknown archetype `%s` on square %d,%d of %s; the object is kept, but "
                        "does nothing",
                        fb_object_archetype_name(each), square->x, square->y, load->path);
}

static bool restore_square(void *context, const struct stored_square *square)
{
    struct restoring *restoring = context;
    struct load *load = restoring->load;
    struct map *map = load->map;
    load->was_stored = true;
    if (square->damaged) {
        load->found_damage = true;
        fb_warn(load->context.warnings, "damaged-row", fbi_store_file(load->store), 0,
                "square %d,%d of %s is damaged; it is kept aside, and the published one is used",
                square->x, square->y, load->path);
        return true;
    }

    bool overdue = square->map.reset_at != 0 && square->map.reset_at < load->reset_before;
    if (overdue && square->lasting == LASTS_NOT)
        return true;
    bool stale = square->stale || (overdue && square->lasting == LASTS_UNIQUES);

    struct read_context reading = load->context;
    reading.name = fbi_store_file(load->store);
    reading.origin = map->origin;
    reading.warnings = NULL;
    reading.observer = NULL;
    reading.profile = NULL;
    struct fb_object *list;
    if (!fbi_read_objects(&reading, square->objects, &list))
        return false;
    if (!drop_outlived_strays(load, &list)) {
        fbi_objects_free(map->origin.table, list);
        return false;
    }
    if (stale)
        list = keep_uniques(map, list);
    warn_of_unknown(load, list, square);

    if (square->map.file_hash == map->file_hash &&
        fb_map_contains(&map->public, square->x, square->y)) {
        restore_in_place(map, list, square, stale);
    } else {
        load->was_edited = true;
        fbi_edit_restore(&restoring->edit, map, list, square);
    }
    return true;
}

bool fbi_restore(struct load *load)
{
    struct restoring restoring = {.load = load};
    bool ok = fbi_store_read_squares(load->store, load->path, restore_square, &restoring,
                                     load->context.error);
    if (!load->was_edited)
        return ok;
    ok = (fbi_edit_finish(&restoring.edit, load->map) || fb_fail_memory(load->context.error)) && ok;
    char taken[64] = "";
    if (restoring.edit.left_out > 0)
        snprintf(taken, sizeof taken, "; unique items left out as taken: %zu",
                 restoring.edit.left_out);
    if (ok)
        fb_warn(load->context.warnings, "file-edited", load->context.name, 0,
                "the file has been edited; only what players put down there is restored%s", taken);
    return ok;
}
