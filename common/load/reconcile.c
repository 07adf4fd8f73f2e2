#include "common/load/reconcile.h"

#include "common/base/hash.h"
#include "common/load/lists.h"
#include "common/load/stray_tag.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static bool is_placed(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_PLACED;
}

static bool is_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_HAS_WEIGHT) &&
           !fb_object_is(object,
                         FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE | FB_TRAIT_HAS_PARTS);
}

static bool is_fixture(const struct fb_object *object)
{
    int type = fb_object_traits(object)->type;
    return !is_placed(object) && !is_item(object) && !fb_object_is(object, FB_TRAIT_ALIVE) &&
           type != FB_TYPE_DOOR && type != FB_TYPE_LOCKED_DOOR && type != FB_TYPE_TREASURE;
}

static bool stays_taken(const struct map *map, const struct fb_object *object)
{
    return lifetime_is_endless(map->lifetime)
               ? !is_fixture(object)
               : fb_object_is(object, FB_TRAIT_UNIQUE) && is_item(object);
}

/* One that no player can take, but that a teleporter can send to another square. */
static bool is_unique_fixture(const struct map *map, const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_UNIQUE) && !is_item(object) &&
           !fb_object_is(object, FB_TRAIT_FLOOR | FB_TRAIT_ALIVE) &&
           (is_placed(object) || !stays_taken(map, object));
}

static size_t count_like(const struct fb_object *list, const struct fb_object *fixture)
{
    size_t count = 0;
    for (; list; list = list->below)
        count += list->kind->archetype == fixture->kind->archetype && is_fixture(list);
    return count;
}

static bool has_fixtures_of(const struct fb_object *list, const struct fb_object *other)
{
    for (const struct fb_object *object = other; object; object = object->below)
        if (is_fixture(object) && count_like(list, object) != count_like(other, object))
            return false;
    return true;
}

/* Replaces the new map's square with the stored one, if they have the same fixtures. */
static bool keep_whole(struct map *map, struct fb_object *list, const struct stored_square *square)
{
    if (square->stale || !fb_map_contains(&map->public, square->x, square->y))
        return false;
    struct fb_object **top = &map->public.columns[square->x][square->y];
    if (!has_fixtures_of(*top, list) || !has_fixtures_of(list, *top))
        return false;

    /* Things from an earlier square may have been put back here. */
    struct fb_object *placed = NULL;
    fbi_list_take_placed(top, &placed);
    for (const struct fb_object *object = placed; object; object = object->below)
        map->public.objects -= fbi_object_count(object);
    fbi_list_discard(map, *top);
    *top = NULL;
    fbi_list_lay_down(map, list, square->x, square->y);
    fbi_list_lay_down(map, placed, square->x, square->y);
    map_mark(map, MARK_CHANGED, square->x, square->y);
    return true;
}

static bool is_same_mechanism(const struct fb_object *a, const struct fb_object *b)
{
    return a->kind->archetype == b->kind->archetype && is_fixture(a) && is_fixture(b) &&
           fb_object_int(a, FB_KEY_CONNECTED) == fb_object_int(b, FB_KEY_CONNECTED);
}

/* Several may be alike, so they are paired in their order. Returns NULL if `list` has too few. */
static struct fb_object *find_counterpart(struct fb_object *list, const struct fb_object *mechanism)
{
    size_t skipped = 0;
    for (const struct fb_object *above = mechanism->above; above; above = above->above)
        skipped += is_same_mechanism(above, mechanism);
    while (list && !(is_same_mechanism(list, mechanism) && skipped-- == 0))
        list = list->below;
    return list;
}

/* A gate that shut again while its altar stayed spent would lock its owner out for good. */
static void keep_mechanisms(struct map *map, struct fb_object *list,
                            const struct stored_square *square)
{
    if (!fb_map_contains(&map->public, square->x, square->y))
        return;
    for (struct fb_object *ours = fb_map_top(&map->public, square->x, square->y); ours;
         ours = ours->below) {
        struct fb_object *stored =
            fb_kind_is_mechanism(ours->kind) ? find_counterpart(list, ours) : NULL;
        if (stored && fb_object_traits(stored)->type == fb_object_traits(ours)->type) {
            const struct fb_kind *published = ours->kind;
            ours->kind = stored->kind;
            stored->kind = published;
        }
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

void fbi_reconcile_put_back(struct reconciling *reconciling, struct map *map,
                            struct fb_object *list, const struct stored_square *square)
{
    /* What lay on a unique floor goes to another one, so that the next reset does not remove it. If
     * the map has no open square at all, the nearest square of any sort is used. */
    int x = MAX(0, MIN(square->x, map->public.width - 1));
    int y = MAX(0, MIN(square->y, map->public.height - 1));
    bool seeks_floor = square->lasting == LASTS_WHOLE && !lifetime_is_endless(map->lifetime) &&
                       !reconciling->lacks_unique_floor;
    if (!seeks_floor || !find_nearest(&map->public, is_open_and_lasting, &x, &y)) {
        reconciling->lacks_unique_floor |= seeks_floor;
        find_nearest(&map->public, is_open, &x, &y);
    }
    fbi_list_lay_down(map, list, x, y);
    map_mark(map, MARK_CHANGED, x, y);
}

/* What is needed to match a unique item. A stored one has been freed by the time it is matched. */
struct unique_item {
    const struct fb_archetype *archetype;
    uint64_t name; /* A hash of it. */
    int64_t count;
    int x, y;
    struct fb_object *object; /* NULL once it has been paired off. */
};

static void add_item(unique_items *items, struct fb_object *object, int x, int y)
{
    const char *name = fb_object_name(object);
    struct unique_item item = {object->kind->archetype,
                               XXH3_64bits(name, strlen(name)),
                               fb_object_int(object, FB_KEY_NROF),
                               x,
                               y,
                               object};
    array_push(items, item);
}

static void list_items(const struct map *map, unique_items *items, struct fb_object *top, int x,
                       int y)
{
    for (struct fb_object *object = top; object; object = object->below) {
        if (is_placed(object))
            continue;
        list_items(map, items, fb_object_contents(object), x, y);
        if (stays_taken(map, object) || is_unique_fixture(map, object))
            add_item(items, object, x, y);
    }
}

void fbi_reconcile_square(struct reconciling *reconciling, struct map *map, struct fb_object *list,
                          const struct stored_square *square)
{
    for (struct fb_object *object = list; object; object = object->below)
        if (is_placed(object) && is_unique_fixture(map, object))
            add_item(&reconciling->moved, object, square->x, square->y);

    bool is_endless = lifetime_is_endless(map->lifetime);
    if (is_endless && keep_whole(map, list, square))
        return;
    if (is_endless)
        keep_mechanisms(map, list, square);

    /* A unique item that a stray has brought exists nowhere else, because its home counts it as
     * taken. So it is kept. */
    struct fb_object *kept = NULL;
    int64_t epoch;
    for (struct fb_object *object = list; object; object = object->below)
        if (fbi_stray_home(object, map->public.path, &epoch))
            fbi_list_take_uniques(&object->inventory, map->public.path, true, &kept);
    fbi_list_take_placed(&list, &kept);
    if (kept)
        fbi_reconcile_put_back(reconciling, map, kept, square);

    /* Items are matched over the whole map, because a monster may have carried one about. */
    list_items(map, &reconciling->untaken, list, square->x, square->y);
    fbi_list_free(map, list);
    if ((square->lasting == LASTS_NOT && !is_endless) ||
        !fb_map_contains(&map->public, square->x, square->y))
        return;
    map_mark(map, MARK_LASTING, square->x, square->y);
    if (square->lasting == LASTS_UNIQUES || is_endless)
        map_mark(map, MARK_CHANGED, square->x, square->y);
}

static bool has_same_name(const struct unique_item *a, const struct unique_item *b)
{
    return a->name == b->name;
}

static bool has_same_square(const struct unique_item *a, const struct unique_item *b)
{
    return a->x == b->x && a->y == b->y;
}

static void note_change(struct map *map, const struct unique_item *item)
{
    map_mark(map, MARK_CHANGED, item->x, item->y);
}

/* Part of a stack may have been taken. */
static bool limit_count(struct map *map, const struct unique_item *item, int64_t most)
{
    if (most <= 0 || item->count <= most)
        return true;
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, most);
    note_change(map, item);
    return fbi_object_set(&map->origin, item->object,
                          &(struct setting){.key = FB_KEY_NROF,
                                            .value = {number, strlen(number)},
                                            .number.integer = most});
}

static bool pair_off(struct map *map, unique_items *published, unique_items *untaken,
                     bool (*matches)(const struct unique_item *, const struct unique_item *))
{
    /* The two lists are mostly in the same order, so skipping the matched items at the front keeps
     * this linear. */
    size_t first = 0;
    for (size_t i = 0; i < published->count; i++) {
        struct unique_item *ours = &published->items[i];
        while (first < untaken->count && !untaken->items[first].object)
            first++;
        for (size_t j = first; ours->object && j < untaken->count; j++) {
            struct unique_item *old = &untaken->items[j];
            if (!old->object || old->archetype != ours->archetype || !matches(old, ours))
                continue;
            if (!limit_count(map, ours, old->count))
                return false;
            ours->object = old->object = NULL;
        }
    }
    return true;
}

static void remove_taken(struct map *map, const struct unique_item *item)
{
    struct fb_object *object = item->object;
    note_change(map, item);
    fbi_object_unlink(object->flags & FB_OBJECT_HELD ? &object->holder->inventory
                                                     : &map->public.columns[item->x][item->y],
                      object);
    fbi_list_discard(map, object);
}

/* A fixture that no stored one matches is new, unless it has been sent to another square. */
static bool has_left(const struct map *map, unique_items *moved, const struct unique_item *item)
{
    if (!is_unique_fixture(map, item->object))
        return true;
    for (size_t i = 0; i < moved->count; i++) {
        struct unique_item *twin = &moved->items[i];
        if (twin->object && twin->archetype == item->archetype && has_same_name(twin, item)) {
            twin->object = NULL;
            return true;
        }
    }
    return false;
}

/* The old map is gone, so an item counts as taken if the new map has it on a square marked
 * MARK_LASTING and no stored item matches it. Items are matched by name, and then by square in case
 * they were renamed. */
bool fbi_reconcile_finish(struct reconciling *reconciling, struct map *map)
{
    unique_items published = {0};
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_LASTING, &at);)
        list_items(map, &published, fb_map_top(&map->public, at.x, at.y), at.x, at.y);
    bool ok = !published.failed && !reconciling->untaken.failed && !reconciling->moved.failed &&
              pair_off(map, &published, &reconciling->untaken, has_same_name) &&
              pair_off(map, &published, &reconciling->untaken, has_same_square);

    /* Contents are listed before their holders, so none is freed twice. */
    for (size_t i = 0; ok && i < published.count; i++) {
        if (published.items[i].object && has_left(map, &reconciling->moved, &published.items[i])) {
            remove_taken(map, &published.items[i]);
            reconciling->left_out++;
        }
    }
    array_free(&published);
    array_free(&reconciling->untaken);
    array_free(&reconciling->moved);
    return ok;
}
