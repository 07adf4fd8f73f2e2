/* What becomes of a stored square:
 *
 *   usually              it replaces the source's square;
 *   after a reset        its unique objects replace the source's unique objects;
 *   the source changed   see reconcile.h.
 */
#include "common/load/restore.h"

#include "common/load/lists.h"
#include "common/load/reconcile.h"
#include "common/load/stray_tag.h"
#include "common/store/details.h"

#include <stdio.h>
#include <string.h>

struct restoring {
    struct load *load;
    struct reconciling reconciling;
};

static struct fb_object *keep_uniques(struct map *map, struct fb_object *list)
{
    struct fb_object *kept = NULL;
    fbi_list_take_uniques(&list, map->public.path, false, &kept);
    fbi_list_free(map, list);
    return kept;
}

static bool stands_for(const struct fb_object *stored, const struct fb_object *published)
{
    return !(stored->flags & FB_OBJECT_PLACED) &&
           stored->kind->archetype == published->kind->archetype &&
           strcmp(fb_object_name(stored), fb_object_name(published)) == 0;
}

/* Gives the published object the kind and the contents of the stored one, which is unlinked and is
 * then freed. That way the object keeps its place, in a chest or under a floor. */
static void exchange(struct map *map, struct fb_object *published, struct fb_object *stored)
{
    struct fb_object was = *published;
    map->public.objects += fbi_object_count(stored);
    published->kind = stored->kind;
    stored->kind = was.kind;
    fbi_object_adopt(published, stored->inventory);
    fbi_object_adopt(stored, was.inventory);
    fbi_list_discard(map, stored);
}

/* After a reset, a published unique object stays only if one of the stored ones matches it. */
static void renew_uniques(struct map *map, struct fb_object **top, struct fb_object **stored)
{
    for (struct fb_object *object = *top, *next; object; object = next) {
        next = object->below;
        if (!fb_object_is(object, FB_TRAIT_UNIQUE)) {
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
            fbi_list_discard(map, object);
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
        fbi_list_discard(map, *top);
        *top = NULL;
    }
    fbi_list_lay_down(map, list, square->x, square->y);
    if (square->lasting != LASTS_NOT)
        map_mark(map, MARK_LASTING, square->x, square->y);
}

/* Only for a load with no world. A world's epochs are newer than the store's, so it removes expired
 * strays itself when it adopts the map. */
static bool drop_expired_strays(const struct load *load, struct fb_object **list)
{
    for (struct fb_object *object = *list, *next; object && load->without_world; object = next) {
        next = object->below;
        int64_t epoch;
        struct stored_map home;
        const char *path = fbi_stray_home(object, load->path, &epoch);
        bool is_overdue;
        if (path && (!fbi_store_read_map(load->store, path, &home, load->context.error) ||
                     !fbi_store_is_overdue(load->store, path, load->reset_before, &is_overdue,
                                           load->context.error)))
            return false;
        if (path && (home.epoch != epoch || is_overdue)) {
            fbi_list_take_uniques(&object->inventory, load->path, true, list);
            fbi_object_unlink(list, object);
            fbi_list_free(load->map, object);
        }
    }
    return true;
}

/* The source has warned of its own unknown archetypes. This warns of those that players brought. */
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

    if (load->is_overdue && square->lasting == LASTS_NOT)
        return true;
    bool stale = square->stale || (load->is_overdue && square->lasting == LASTS_UNIQUES);

    struct read_context reading = load->context;
    reading.name = fbi_store_file(load->store);
    reading.origin = map->origin;
    reading.warnings = NULL;
    reading.observer = NULL;
    reading.profile = NULL;
    struct fb_object *list;
    if (!fbi_read_objects(&reading, square->objects, &list))
        return false;
    fbi_list_count_kinds(map, list);
    if (!drop_expired_strays(load, &list)) {
        fbi_list_free(map, list);
        return false;
    }
    if (stale)
        list = keep_uniques(map, list);
    warn_of_unknown(load, list, square);

    if (square->map.source_hash == map->source_hash &&
        fb_map_contains(&map->public, square->x, square->y)) {
        restore_in_place(map, list, square, stale);
    } else {
        load->was_reconciled = true;
        fbi_reconcile_square(&restoring->reconciling, map, list, square);
    }
    return true;
}

bool fbi_restore(struct load *load)
{
    struct restoring restoring = {.load = load};
    bool ok = fbi_store_read_squares(load->store, load->path, restore_square, &restoring,
                                     load->context.error);
    if (!load->was_reconciled)
        return ok;
    ok = (fbi_reconcile_finish(&restoring.reconciling, load->map) ||
          fb_fail_memory(load->context.error)) &&
         ok;
    char taken[64] = "";
    if (restoring.reconciling.left_out > 0)
        snprintf(taken, sizeof taken, "; unique items left out as taken: %zu",
                 restoring.reconciling.left_out);
    if (ok)
        fb_warn(load->context.warnings, "file-edited", load->context.name, 0,
                "the file has been edited; only what players put down there is restored%s", taken);
    return ok;
}
