/* Putting what Crossfire saved of a map into the store: a private map, unique items or an overlay.
 *
 * A saved square replaces the published one. But if the store's own players have changed that
 * square, their version stays. It then only gains the items that Crossfire's players brought, and
 * loses those that they took. */
#include "common/import/import.h"

#include "common/load/bases.h"
#include "common/load/load.h"
#include "common/load/merge.h"
#include "common/store/imports.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Working out which items players brought to a square, and which they took from it.
 *
 * Crossfire does not record that, so its saved objects are compared with the published ones. An
 * *item* is an object that could be picked up. */

/* An object of unknown archetype might be anything, so it is kept as an item would be. */
static bool is_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_PLACEHOLDER) ||
           (object_is_item(object) && !fb_object_is(object, FB_TRAIT_INVISIBLE));
}

/* Crossfire adds keys of its own to the objects that it saves, so only the archetype, the name, the
 * title and the magic are compared. */
static bool is_alike(const struct fb_object *a, const struct fb_object *b)
{
    if (a->kind->archetype != b->kind->archetype ||
        strcmp(fb_object_name(a), fb_object_name(b)) != 0)
        return false;
    const char *title_a = fb_object_text(a, FB_KEY_TITLE),
               *title_b = fb_object_text(b, FB_KEY_TITLE);
    return strcmp(title_a ? title_a : "", title_b ? title_b : "") == 0 &&
           fb_object_int(a, FB_KEY_MAGIC) == fb_object_int(b, FB_KEY_MAGIC);
}

/* Removes from `*published` as much of the stack `match` as `saved` accounts for. If `match` is a
 * container, what it still holds had no saved counterpart, so players took it and it moves to
 * `*taken`. Returns false if memory ran out. */
static bool pair_off(const struct origin *origin, const struct fb_object *saved,
                     struct fb_object *match, struct fb_object **published,
                     struct fb_object **taken)
{
    fbi_object_unlink(published, match);
    for (struct fb_object *left; kind_is_container(match->kind) && (left = match->inventory);) {
        fbi_object_unlink(&match->inventory, left);
        object_push(taken, left);
    }
    if (object_pieces(saved) == object_pieces(match)) {
        fbi_objects_free(origin->table, match);
        return true;
    }
    object_push(published, match);
    return fbi_object_set_pieces(origin, match, object_pieces(match) - object_pieces(saved));
}

/* Compares the list `saved` with the list `*published`, inside containers too. A saved item with no
 * published counterpart was brought by players, and is flagged FB_OBJECT_PLACED. Counterparts are
 * removed from `*published`, which ends up holding just what players took: if they took part of a
 * stack, a stack of that size. Returns false if memory ran out. */
static bool compare_items(const struct origin *origin, struct fb_object *saved,
                          struct fb_object **published)
{
    struct fb_object *taken = NULL;
    bool ok = true;
    for (struct fb_object *object = saved; ok && object; object = object->below) {
        struct fb_object *match = *published, *nothing = NULL;
        while (match && !(is_alike(object, match) && object_pieces(object) <= object_pieces(match)))
            match = match->below;
        if (!match && is_item(object))
            object->flags |= FB_OBJECT_PLACED;
        else if (kind_is_container(object->kind))
            ok = compare_items(origin, object->inventory, match ? &match->inventory : &nothing);
        ok = ok && (!match || pair_off(origin, object, match, published, &taken));
    }
    for (struct fb_object *next; taken; taken = next) {
        next = taken->below;
        object_push(published, taken);
    }
    return ok;
}

static bool has_placed(const struct fb_object *root)
{
    for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
        if (each->flags & FB_OBJECT_PLACED)
            return true;
    return false;
}

static struct fb_object *find_published(struct fb_object *list, const struct fb_object *like)
{
    for (struct fb_object *object = list, *inside; object; object = object->below) {
        if (is_alike(object, like) && !has_placed(object))
            return object;
        if (kind_is_container(object->kind) && !(object->flags & FB_OBJECT_PLACED) &&
            (inside = find_published(object->inventory, like)))
            return inside;
    }
    return NULL;
}

/* Removes the items of the list `taken` from a square. What players put there stays. Returns false
 * if memory ran out. */
static bool remove_items(struct map *map, int x, int y, struct fb_object *taken)
{
    struct fb_object **top = &map->public.columns[x][y];
    for (; taken; taken = taken->below) {
        struct fb_object *object = is_item(taken) ? find_published(*top, taken) : NULL;
        if (!object)
            continue;
        map_mark(map, MARK_CHANGED, x, y);
        if (object_pieces(object) <= object_pieces(taken)) {
            object_unlink_nested(top, object);
            fbi_list_discard(map, object);
        } else if (!fbi_object_set_pieces(&map->origin, object,
                                          object_pieces(object) - object_pieces(taken))) {
            return false;
        }
    }
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Merging saved squares into the stored map. */

struct map_import {
    struct importer *importer;
    const char *file;
    struct map *published, *stored;
    bool is_whole; /* The file has whole squares, and not only their unique parts. */
    struct room room;
    struct fb_buffer texts[2];
    size_t contested; /* Squares that the store's own players have changed. */
};

static struct fb_object *take_square(struct map *map, int x, int y)
{
    struct fb_object *list = fb_map_top(&map->public, x, y);
    map->public.columns[x][y] = NULL;
    return list;
}

/* Moves the objects of a square onto a loose list. They keep their positions. */
static void move_square(struct map *map, int x, int y, struct fb_object **list)
{
    for (struct fb_object *object = fb_object_bottom(take_square(map, x, y)), *next; object;
         object = next) {
        next = object->above;
        object->map = NULL;
        object_push(list, object);
    }
}

static struct fb_object *take_all(struct map *map)
{
    struct fb_object *list = NULL;
    for (int x = 0; x < map->public.width; x++)
        for (int y = 0; y < map->public.height; y++)
            move_square(map, x, y, &list);
    return list;
}

/* Removes and returns the part of a square that the saved file replaces. For a private map that is
 * everything. For unique items it is the unique objects, and everything from a unique floor
 * upward. */
static struct fb_object *take_saved_part(const struct map_import *merging, struct map *map, int x,
                                         int y)
{
    struct fb_object **top = &map->public.columns[x][y], *part = NULL;
    bool takes_rest = merging->is_whole;
    for (struct fb_object *object = fb_object_bottom(*top), *next; object; object = next) {
        next = object->above;
        bool is_unique = fb_object_is(object, FB_TRAIT_UNIQUE);
        takes_rest |= is_unique && fb_object_is(object, FB_TRAIT_FLOOR);
        if (takes_rest || is_unique) {
            fbi_object_unlink(top, object);
            object_push(&part, object);
        }
    }
    return part;
}

static void describe_square(struct fb_buffer *text, const struct map *map, int x, int y)
{
    fb_buffer_truncate(text, 0);
    fbi_write_objects(text, fb_map_top(&map->public, x, y));
}

static bool texts_differ(const struct map_import *merging)
{
    return strcmp(fb_buffer_text(&merging->texts[0]), fb_buffer_text(&merging->texts[1])) != 0;
}

/* Puts the items of `saved` that players brought on the nearest open square, and frees the rest. If
 * they lay on a square that outlasts resets, such a square is preferred. Returns false if memory
 * ran out. */
static bool bring_items(struct map_import *merging, struct fb_object *saved, int x, int y)
{
    struct map *stored = merging->stored;
    bool lasted = fbi_list_lasts_whole(stored, saved, false), ok = true;
    struct fb_object *placed = NULL;
    fbi_list_take_placed(&saved, &placed);
    if (placed) {
        if (!lasted || !fbi_room_find_lasting(&merging->room, &x, &y))
            fbi_room_find(&merging->room, &x, &y);
        ok = map_will_change(stored, x, y);
        fbi_list_lay_down(stored, placed, x, y);
    }
    fbi_objects_free(stored->origin.table, saved);
    return ok;
}

/* Takes ownership of `saved`. Returns false if memory ran out. */
static bool merge_square(struct map_import *merging, struct fb_object *saved, int x, int y)
{
    struct map *stored = merging->stored;
    describe_square(&merging->texts[0], merging->published, x, y);
    struct fb_object *published = take_saved_part(merging, merging->published, x, y);
    if (!saved && !published)
        return true;
    describe_square(&merging->texts[1], stored, x, y);
    map_mark(stored, MARK_LASTING, x, y);

    bool ok = map_note_base(stored, x, y) && compare_items(&stored->origin, saved, &published);
    if (texts_differ(merging)) {
        merging->contested++;
        ok = ok && remove_items(stored, x, y, published);
        ok = bring_items(merging, saved, x, y) && ok;
    } else {
        fbi_list_discard(stored, take_saved_part(merging, stored, x, y));
        fbi_list_lay_down(stored, saved, x, y);
        describe_square(&merging->texts[1], stored, x, y);
        if (texts_differ(merging))
            map_mark(stored, MARK_CHANGED, x, y);
    }
    fbi_objects_free(stored->origin.table, published);
    return ok && !merging->texts[0].failed && !merging->texts[1].failed;
}

/* Imports objects whose positions do not fit the published map, and takes ownership of `saved`.
 * Only the items that are like none of the `*published` objects are kept, as brought by players. */
static bool merge_astray(struct map_import *merging, struct fb_object *saved,
                         struct fb_object **published)
{
    bool ok = compare_items(&merging->stored->origin, saved, published);
    for (struct fb_object *object = fb_object_bottom(saved); object;) {
        struct fb_object *square = NULL;
        int x = object->x, y = object->y;
        for (struct fb_object *next; object && object->x == x && object->y == y; object = next) {
            next = object->above;
            object_push(&square, object);
        }
        ok = bring_items(merging, square, x, y) && ok;
    }
    return ok;
}

/* `saved` must be no larger than the published map. */
static bool merge_squares(struct map_import *merging, struct map *saved)
{
    for (int x = 0; x < merging->published->public.width; x++) {
        for (int y = 0; y < merging->published->public.height; y++) {
            bool is_saved = fb_map_contains(&saved->public, x, y);
            if (!merge_square(merging, is_saved ? take_square(saved, x, y) : NULL, x, y))
                return false;
        }
    }
    return true;
}

static bool merge_private_map(struct map_import *merging, struct map *saved)
{
    const struct fb_map *published = &merging->published->public;
    if (saved->public.width <= published->width && saved->public.height <= published->height)
        return merge_squares(merging, saved);

    fbi_importer_leave_out(merging->importer, merging->file,
                           "its scenery and creatures, since it is %d by %d and the published "
                           "map is %d by %d; its items were taken",
                           saved->public.width, saved->public.height, published->width,
                           published->height);
    struct fb_object *objects = take_all(merging->published);
    bool ok = merge_astray(merging, take_all(saved), &objects);
    fbi_objects_free(&merging->importer->offline.heaps, objects);
    return ok;
}

static bool merge_unique_items(struct map_import *merging, struct fb_object **objects)
{
    const struct fb_map *size = &merging->published->public;
    struct map *saved = fbi_map_create(&merging->published->origin, size, "");
    if (!saved)
        return false;
    struct fb_object *astray = NULL, *nothing = NULL;
    for (struct fb_object *object = fb_object_bottom(*objects), *next; object; object = next) {
        next = object->above;
        if (fb_map_contains(size, object->x, object->y))
            fbi_map_push(saved, object, object->x, object->y);
        else
            object_push(&astray, object);
    }
    *objects = NULL;
    if (astray)
        fbi_importer_leave_out(merging->importer, merging->file,
                               "scenery and creatures outside the %d by %d map; items were taken",
                               size->width, size->height);
    bool ok = merge_squares(merging, saved);
    fbi_map_free(saved);
    return merge_astray(merging, astray, &nothing) && ok;
}

/* -------------------------------------------------------------------------------------------------
 * Importing one file. */

/* Whether the overlay's header differs from the published one. Darkness is ignored outdoors, where
 * Crossfire saves the darkness of the time of day. */
static bool has_own_header(const struct map *overlay, const struct fb_map *published)
{
    const struct fb_map *own = &overlay->public;
    return own->width != published->width || own->height != published->height ||
           own->enter_x != published->enter_x || own->enter_y != published->enter_y ||
           own->reset_timeout != published->reset_timeout ||
           (own->darkness != published->darkness && !strstr(overlay->header, "outdoor 1\n"));
}

/* Stores the overlay. It changes what lies under the map's stored squares, as an edit of the map's
 * file does, so the next load is made to merge them. */
static bool take_overlay(struct importer *importer, const char *file, struct map *overlay,
                         const struct fb_map *published)
{
    if (has_own_header(overlay, published))
        fbi_importer_leave_out(importer, file, "its header, which differs from the published one");

    struct fb_object *list = take_all(overlay);
    struct fb_buffer text = {0};
    fbi_write_objects(&text, list);
    fbi_objects_free(&importer->offline.heaps, list);
    bool ok = (!text.failed || fb_fail_memory(importer->error)) &&
              fbi_store_write_overlay(importer->offline.store, published->path,
                                      fb_buffer_text(&text), importer->error) &&
              fbi_offline_force_merge(&importer->offline, published->path);
    fb_buffer_free(&text);
    return ok;
}

static bool take_squares(struct map_import *merging, struct contents *contents)
{
    bool ok = fbi_room_open(&merging->room, merging->stored) &&
              (merging->is_whole ? merge_private_map(merging, contents->map)
                                 : merge_unique_items(merging, &contents->objects));
    fbi_room_close(&merging->room);
    if (merging->contested > 0)
        fbi_importer_leave_out(merging->importer, merging->file,
                               "scenery and creatures on squares that players here have changed: "
                               "%zu; items were taken",
                               merging->contested);
    fb_buffer_free(&merging->texts[0]);
    fb_buffer_free(&merging->texts[1]);
    return (ok && fbi_map_build_tails(merging->stored)) || fb_fail_memory(merging->importer->error);
}

bool fbi_saved_map_import(struct importer *importer, const struct saved_file *file,
                          struct contents *contents, struct map *published)
{
    if (file->type == SAVED_OVERLAY)
        return take_overlay(importer, file->path, contents->map, &published->public);

    /* Warnings are turned on only after the source is loaded, because faults in the published map
     * are for `firebreak check` to report. */
    struct load load = fbi_offline_load(&importer->offline, published->public.path);
    bool ok = fbi_load_source(&load);
    load.context.warnings = &importer->options->findings;
    struct map_import merging = {.importer = importer,
                                 .file = file->path,
                                 .published = published,
                                 .stored = load.map,
                                 .is_whole = file->type == SAVED_PRIVATE_MAP};
    ok = ok && fbi_restore(&load, load.path) && take_squares(&merging, contents) &&
         fbi_offline_save(&load);
    fbi_offline_free(&load);
    return ok;
}
