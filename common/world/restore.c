/* Laying a map's stored squares over what its file says. There are three cases:
 *
 *   the usual one         the stored square replaces the published one;
 *   after a reset         its unique objects replace the published unique objects;
 *   the file was edited   the file wins, and what players put down goes on the nearest open square.
 */
#include "common/world/load.h"

#include <stdio.h>
#include <stdlib.h>

typedef bool object_test(const struct fb_object *object);

static bool is_unique(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_UNIQUE);
}

static bool is_placed(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_PLACED;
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

/* Moves the objects that pass `test`, however deep they lie, from one list to another. */
static void extract(struct fb_object **from, object_test *test, struct fb_object **into)
{
    for (struct fb_object *object = fb_object_bottom(*from), *next; object; object = next) {
        next = object->above;
        if (test(object)) {
            fbi_object_unlink(from, object);
            object_push(into, object);
        } else {
            extract(&object->inventory, test, into);
        }
    }
}

static struct fb_object *keep_only(struct map *map, struct fb_object *list, object_test *test)
{
    struct fb_object *kept = NULL;
    extract(&list, test, &kept);
    fbi_objects_free(map->origin.table, list);
    return kept;
}

static void discard(struct map *map, struct fb_object *list)
{
    for (const struct fb_object *object = list; object; object = object->below)
        map->public.objects -= fbi_object_count(object);
    fbi_objects_free(map->origin.table, list);
}

static void lay_down(struct map *map, struct fb_object *list, int x, int y)
{
    for (struct fb_object *object = fb_object_bottom(list), *next; object; object = next) {
        next = object->above;
        fbi_map_push(map, object, x, y);
        map->public.objects += fbi_object_count(object);
    }
}

static bool has_solid_tail_at(const struct fb_object *head, int x, int y)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        const struct fb_traits *traits = &part->kind->traits;
        if (head->x + part->x == x && head->y + part->y == y &&
            (traits->flags & FB_TRAIT_ALIVE || traits->move_block & FB_MOVE_WALK))
            return true;
    }
    return false;
}

static bool is_open(const struct fb_map *map, int x, int y)
{
    if (!fb_map_contains(map, x, y) || fb_map_obstacle(map, x, y, FB_MOVE_WALK))
        return false;

    /* The tails have yet to be built, so the heads must say where they will stand. */
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map_of(map), MARK_HEAD, &at);)
        for (struct fb_object *head = fb_map_top(map, at.x, at.y); head; head = head->below)
            if (fb_object_is(head, FB_TRAIT_HAS_PARTS) && has_solid_tail_at(head, x, y))
                return false;
    return true;
}

static bool is_open_and_lasting(const struct fb_map *map, int x, int y)
{
    return fb_map_contains(map, x, y) && fb_map_has_unique_floor(map, x, y) && is_open(map, x, y);
}

/* Searches rings of growing size, each from the middles of its sides to its corners. */
static bool find_nearest(const struct fb_map *map, bool (*suits)(const struct fb_map *, int, int),
                         int *x, int *y)
{
    for (int ring = 0; ring < MAX(map->width, map->height); ring++) {
        for (int aside = 0; aside <= MIN(ring, MIN(map->width, map->height)); aside++) {
            for (int turn = 0; turn < 8; turn++) {
                int far = turn & 1 ? -ring : ring, near = turn & 2 ? -aside : aside;
                int to_x = *x + (turn & 4 ? near : far), to_y = *y + (turn & 4 ? far : near);
                if (suits(map, to_x, to_y)) {
                    *x = to_x;
                    *y = to_y;
                    return true;
                }
            }
        }
    }
    return false;
}

static void restore_to_edited(struct load *load, struct fb_object *list,
                              const struct stored_square *square)
{
    struct map *map = load->map;
    list = keep_only(map, list, is_placed);
    if (!list)
        return;

    /* What lay on a unique floor goes to one, or the edit would leave it to the next reset. On a
     * map with no open square at all, the nearest square of any sort must do. */
    int x = MAX(0, MIN(square->x, map->public.width - 1));
    int y = MAX(0, MIN(square->y, map->public.height - 1));
    bool seeks_floor = square->lasting == LASTS_WHOLE && !load->lacks_unique_floor;
    if (!seeks_floor || !find_nearest(&map->public, is_open_and_lasting, &x, &y)) {
        load->lacks_unique_floor |= seeks_floor;
        find_nearest(&map->public, is_open, &x, &y);
    }
    lay_down(map, list, x, y);
    map_mark(map, MARK_CHANGED, x, y);
}

static void restore_in_place(struct map *map, struct fb_object *list,
                             const struct stored_square *square, bool stale)
{
    struct fb_object **top = &map->public.columns[square->x][square->y];
    struct fb_object *replaced = NULL;
    if (stale) {
        extract(top, is_unique, &replaced);
    } else {
        replaced = *top;
        *top = NULL;
    }
    discard(map, replaced);
    lay_down(map, list, square->x, square->y);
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
            fbi_object_unlink(list, object);
            fbi_objects_free(load->map->origin.table, object);
        }
    }
    return true;
}

static bool restore_square(void *context, const struct stored_square *square)
{
    struct load *load = context;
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

    /* The file has had its warnings already, and these objects came from it. */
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
        list = keep_only(map, list, is_unique);

    if (square->map.file_hash == map->file_hash &&
        fb_map_contains(&map->public, square->x, square->y)) {
        restore_in_place(map, list, square, stale);
    } else {
        load->was_edited = true;
        restore_to_edited(load, list, square);
    }
    return true;
}

bool fbi_restore(struct load *load)
{
    if (!fbi_store_read_squares(load->store, load->path, restore_square, load, load->context.error))
        return false;
    if (load->was_edited)
        fb_warn(load->context.warnings, "file-edited", load->context.name, 0,
                "the file has been edited; only what players put down there is restored");
    return true;
}
