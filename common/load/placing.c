/* Putting stored things on a map that is being loaded, or setting them aside if it has no place
 * for them. */
#include "common/load/load.h"
#include "common/load/merge.h"

#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Moving objects between a map that is being loaded and loose lists. */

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

/* -------------------------------------------------------------------------------------------------
 * Finding a square for things on a map that is being loaded, and so has no tails yet. */

static void note_tails(struct room *room, const struct fb_object *head)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = head->x + part->x, y = head->y + part->y;
        if (!kind_is_wall(part->kind) || !fb_map_contains(&room->map->public, x, y))
            continue;
        size_t index = square_index(room->map, x, y);
        room->covered[index / 64] |= bit(index);
    }
}

bool fbi_room_open(struct room *room, const struct map *map)
{
    *room =
        (struct room){.map = map, .covered = calloc(mark_words(&map->public), sizeof(uint64_t))};
    for (struct mark_cursor at = {0}; room->covered && fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (const struct fb_object *head = fb_map_top(&map->public, at.x, at.y); head;
             head = head->below)
            if (fb_object_is(head, FB_TRAIT_HAS_PARTS))
                note_tails(room, head);
    return room->covered != NULL;
}

void fbi_room_close(struct room *room)
{
    free(room->covered);
}

bool fbi_room_is_covered(const struct room *room, int x, int y)
{
    size_t index = square_index(room->map, x, y);
    return room->covered[index / 64] & bit(index);
}

bool fbi_list_is_walled(const struct fb_object *list)
{
    bool has_wall = false;
    for (; list; list = list->below) {
        if (fb_object_traits(list)->move_allow & FB_MOVE_WALK)
            return false;
        has_wall |= kind_is_wall(list->kind);
    }
    return has_wall;
}

static bool room_is_walled(const struct room *room, int x, int y)
{
    return fbi_list_is_walled(fb_map_top(&room->map->public, x, y)) ||
           fbi_room_is_covered(room, x, y);
}

/* A square with nothing on it is not open: it is part of the void around a map's rooms. */
static bool is_open(const struct room *room, int x, int y, bool must_last)
{
    const struct fb_map *public = &room->map->public;
    return fb_map_contains(public, x, y) && fb_map_top(public, x, y) &&
           (!must_last || lifetime_is_endless(room->map->lifetime) ||
            fb_map_has_unique_floor(public, x, y)) &&
           !fb_map_obstacle(public, x, y, FB_MOVE_WALK) && !fbi_room_is_covered(room, x, y);
}

static int clamp(int coordinate, int size)
{
    return MAX(0, MIN(coordinate, size - 1));
}

/* Searches rings of growing size, each from the middles of its sides to its corners. */
static bool find_nearest(const struct room *room, bool must_last, int *x, int *y)
{
    int width = room->map->public.width, height = room->map->public.height;
    for (int ring = 0; ring < MAX(width, height); ring++) {
        for (int aside = 0; aside <= MIN(ring, MIN(width, height)); aside++) {
            for (int turn = 0; turn < 8; turn++) {
                int far = turn & 1 ? -ring : ring, near = turn & 2 ? -aside : aside;
                int to_x = clamp(*x, width) + (turn & 4 ? near : far);
                int to_y = clamp(*y, height) + (turn & 4 ? far : near);
                if (is_open(room, to_x, to_y, must_last)) {
                    *x = to_x;
                    *y = to_y;
                    return true;
                }
            }
        }
    }
    return false;
}

bool fbi_room_find_lasting(struct room *room, int *x, int *y)
{
    room->lacks_lasting = room->lacks_lasting || !find_nearest(room, true, x, y);
    return !room->lacks_lasting;
}

void fbi_room_find(struct room *room, int *x, int *y)
{
    room->lacks_any = room->lacks_any || !find_nearest(room, false, x, y);
    *x = clamp(*x, room->map->public.width);
    *y = clamp(*y, room->map->public.height);
}

/* -------------------------------------------------------------------------------------------------
 * The last step of a merge: finding a place for what play added, or setting it aside. */

/* Tells the load's watcher of one thing, and frees it if the watcher takes it. */
static void report_one(struct merging *merging, struct fb_displaced displaced,
                       struct fb_object **list, struct fb_object *thing)
{
    const struct merge_watcher *watcher = &merging->load->watcher;
    displaced.map = merging->load->path;
    displaced.thing = thing;
    merging->counts[displaced.fate]++;
    if (watcher->take && watcher->take(watcher->context, &displaced)) {
        fbi_object_unlink(list, thing);
        fbi_list_free(merging->map, thing);
    }
}

enum outcome { KEEPS_HOLDER, LEAVES_HOLDER, HAS_NO_PLACE };

static void report(struct merging *merging, const struct played_square *from, enum outcome outcome,
                   int x, int y, struct fb_object **things)
{
    bool was_aside = from->state == SQUARE_ASIDE;
    if (!*things || (outcome == KEEPS_HOLDER && !was_aside && x == from->x && y == from->y))
        return;
    enum fb_fate fate = outcome == LEAVES_HOLDER ? FB_FATE_SPILLS : FB_FATE_MOVES;
    if (outcome == HAS_NO_PLACE)
        fate = was_aside ? FB_FATE_STAYS_ASIDE : FB_FATE_GOES_ASIDE;
    else if (was_aside)
        fate = FB_FATE_RETURNS;
    for (struct fb_object *each = fb_object_bottom(*things), *next; each; each = next) {
        next = each->above;
        report_one(
            merging,
            (struct fb_displaced){.fate = fate, .x = from->x, .y = from->y, .to_x = x, .to_y = y},
            things, each);
    }
}

static void lay(struct merging *merging, const struct played_square *from, enum outcome outcome,
                int x, int y, struct fb_object **things)
{
    report(merging, from, outcome, x, y, things);
    will_change(merging, x, y);
    fbi_list_lay_down(merging->map, *things, x, y);
    *things = NULL;
}

/* Lays things on or near their square, and leaves in the list those that have no place. */
static void place(struct merging *merging, const struct played_square *from, bool lasted,
                  enum outcome outcome, struct fb_object **things)
{
    const struct map *map = merging->map;
    int x = from->x, y = from->y;
    if (!*things)
        return;
    bool is_on_map = fb_map_contains(&map->public, x, y);
    const struct fb_object *there = is_on_map ? fb_map_top(&map->public, x, y) : NULL;
    bool may_stay =
        is_on_map && (!from->needs_floor || has_floor(there)) &&
        ((outcome == KEEPS_HOLDER && from->was_walled) || !room_is_walled(&merging->room, x, y));
    bool will_last = fbi_list_lasts_whole(map, *things, false) ||
                     fbi_list_lasts_whole(
                         map, there, from->lasting == LASTS_WHOLE && from->state != SQUARE_ASIDE);
    if ((may_stay && (!lasted || will_last)) ||
        (lasted && fbi_room_find_lasting(&merging->room, &x, &y))) {
        lay(merging, from, outcome, x, y, things);
        return;
    }

    /* A unique object lasts wherever it lies. */
    struct fb_object *movable = NULL;
    for (struct fb_object *object = fb_object_bottom(*things), *next; object; object = next) {
        next = object->above;
        if (!lasted || fb_object_is(object, FB_TRAIT_UNIQUE)) {
            fbi_object_unlink(things, object);
            object_push(&movable, object);
        }
    }
    if (movable && !may_stay)
        fbi_room_find(&merging->room, &x, &y);
    if (movable)
        lay(merging, from, outcome, x, y, &movable);
}

static struct change row_for(struct merging *merging, enum change_type type,
                             const struct played_square *square)
{
    return (struct change){
        .type = type,
        .lasting = square->lasting,
        .x = square->x,
        .y = square->y,
        .is_stale = square->is_stale,
        .is_covered = square->was_covered,
        .has_moved = square->has_moved,
        .name = fbi_checkpoint_string(&merging->load->changes, merging->load->path),
    };
}

static void store_list(struct merging *merging, enum change_type type,
                       const struct played_square *square, struct fb_object *list)
{
    struct checkpoint *out = &merging->load->changes;
    struct change change = row_for(merging, type, square);
    size_t start = out->text.length;
    fbi_write_objects(&out->text, list);
    merging->failed |= !fbi_checkpoint_add_objects(out, change, start);
}

/* `base` and `play` are written without their contents, and `things` go inside `play`. */
static void set_aside(struct merging *merging, const struct played_square *from,
                      const struct fb_object *base, const struct fb_object *play,
                      struct fb_object *things)
{
    struct checkpoint *out = &merging->load->changes;
    struct change change = row_for(merging, CHANGE_ASIDE, from);
    for (const struct fb_object *each = things; each; each = each->below)
        change.count++;
    change.base = out->text.length;
    if (base) {
        fbi_write_object_start(&out->text, base);
        fbi_write_object_end(&out->text);
        fbi_archetype_set_add(&merging->remembered, base->kind);
    }
    fb_buffer_append(&out->text, "", 1);

    size_t start = out->text.length;
    if (play)
        fbi_write_object_start(&out->text, play);
    fbi_write_objects(&out->text, things);
    if (play)
        fbi_write_object_end(&out->text);
    merging->failed |= !fbi_checkpoint_add_objects(out, change, start);
}

static bool may_be_container(const struct fb_object *object)
{
    return kind_is_container(object->kind) || fb_object_is(object, FB_TRAIT_PLACEHOLDER);
}

/* Nobody could get things out of a container that has become something else. */
static bool can_hold(const struct node *node, const struct node *base)
{
    return may_be_container(node->object) || !may_be_container(base->object);
}

static void refill(struct merging *merging, const struct node *base, struct fb_object *play)
{
    const struct node *node = published(base);
    const struct played_square *from = base->square;
    if (!node || node->is_removed || !can_hold(node, base) || (base->lasts && !node->lasts) ||
        (!from->was_walled && room_is_walled(&merging->room, node->x, node->y))) {
        place(merging, from, base->lasts, LEAVES_HOLDER, &play->inventory);
        return;
    }
    report(merging, from, KEEPS_HOLDER, node->x, node->y, &play->inventory);
    will_change(merging, node->x, node->y);
    for (struct fb_object *item = fb_object_bottom(play->inventory), *next; item; item = next) {
        next = item->above;
        object_hold(node->object, item);
    }
    play->inventory = NULL;
}

void fbi_place_contents(struct merging *merging, const struct node *base)
{
    struct fb_object *play = played(base);
    const struct node *node = published(base);
    const struct played_square *from = base->square;
    if (from->state == SQUARE_UNPLAYED || (from->state == SQUARE_BASELESS && !play))
        return;
    if (play && play->inventory) {
        refill(merging, base, play);
        report(merging, from, HAS_NO_PLACE, from->x, from->y, &play->inventory);
    }

    /* A taken object that has been renamed is remembered too, in case its old name comes back. */
    bool is_carried =
        node && node->lasts && (play || node->hashes[SAME_IDENTITY] == base->hashes[SAME_IDENTITY]);
    bool is_remembered = base->lasts && !is_carried && (!play || has_new_keys(base, play));
    if (!is_remembered && !(play && play->inventory))
        return;

    /* If the source has moved the object to a square that resets renew, the record goes there too.
     * After each reset it then takes the renewed object away again. */
    struct played_square record = {.x = from->x, .y = from->y};
    if (is_remembered && node && !node->lasts &&
        (from->has_moved || node->x != from->x || node->y != from->y))
        record = (struct played_square){.x = node->x, .y = node->y, .has_moved = true};
    set_aside(merging, &record, base->object, play, play ? play->inventory : NULL);
}

static void place_or_set_aside(struct merging *merging, const struct played_square *from,
                               struct fb_object **things)
{
    place(merging, from, from->lasting == LASTS_WHOLE, KEEPS_HOLDER, things);
    report(merging, from, HAS_NO_PLACE, from->x, from->y, things);
    if (*things)
        set_aside(merging, &(struct played_square){.x = from->x, .y = from->y}, NULL, NULL,
                  *things);
}

void fbi_place_additions(struct merging *merging, struct played_square *square)
{
    place_or_set_aside(merging, square, &square->play);
}

void fbi_place_from_outside(struct merging *merging, struct played_square *square)
{
    struct fb_object *placed = NULL;
    fbi_list_take_placed(&square->play, &placed);
    place_or_set_aside(merging, square, &placed);
    fbi_list_free(merging->map, placed);
    store_list(merging, CHANGE_SQUARE, square, square->play);
}

static void report_placed(struct merging *merging, const struct played_square *square,
                          struct fb_object **list)
{
    struct fb_displaced displaced = {.fate = FB_FATE_GOES_ASIDE, .x = square->x, .y = square->y};
    for (struct fb_object *each = fb_object_bottom(*list), *next; each; each = next) {
        next = each->above;
        if (each->flags & FB_OBJECT_PLACED)
            report_one(merging, displaced, list, each);
        else
            report_placed(merging, square, &each->inventory);
    }
}

bool fbi_merge_with_nothing(struct load *load, played_squares *squares)
{
    struct merging merging = {.load = load, .map = load->map};
    for (size_t i = 0; i < squares->count; i++) {
        struct played_square *square = &squares->items[i];
        if (square->state == SQUARE_PLAYED || square->state == SQUARE_UNPLAYED)
            store_list(&merging, CHANGE_BASE, square, square->base);
        if (square->state == SQUARE_PLAYED || square->state == SQUARE_BASELESS) {
            report_placed(&merging, square, &square->play);
            store_list(&merging, CHANGE_SQUARE, square, square->play);
        } else if (square->state == SQUARE_ASIDE) {
            struct fb_object **things =
                square->changed ? &square->changed->inventory : &square->play;
            report(&merging, square, HAS_NO_PLACE, square->x, square->y, things);
            if (square->base || *things)
                set_aside(&merging, square, square->base, square->changed, *things);
        }
    }
    array_free(&merging.remembered);
    return !merging.failed;
}
