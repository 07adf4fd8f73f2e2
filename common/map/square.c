/* The pile of objects on one square: adding to it, taking from it, and finding things in it.
 *
 * Players heap up hoards of plain items, and none of the searches here wants those. So a pile that
 * has a long run of them gets an index of its other objects, which makes a search cost the same
 * however high the pile is. */
#include "common/map/map.h"

#include "common/base/containers.h"

#include <stdlib.h>

enum {
    /* Passing this many items costs about as much as finding the index. */
    SHORT_RUN = 16,
    /* A pile with more objects that are not items has only an overflowed index, and is walked. */
    MOST_INDEXED = 32,
};

struct pile_index {
    size_t square;
    UT_hash_handle hh;
    bool has_overflowed;
    size_t count;
    struct fb_object *objects[MOST_INDEXED]; /* From the top down. */
};

static bool is_plain_item(const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    return !fb_object_is(object, FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE |
                                     FB_TRAIT_BLOCKS_VIEW | FB_TRAIT_HAS_PARTS) &&
           !(object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT)) && !traits->move_block &&
           !traits->move_allow && !traits->move_on && !kind_is_marked(object->kind);
}

/* Of the square that the object is on. Returns NULL if that has none. */
static struct pile_index *find_index(const struct fb_object *object)
{
    const struct map *map = map_of(object->map);
    size_t square = square_index(map, object->x, object->y);
    struct pile_index *index;
    HASH_FIND(hh, map->pile_indexes, &square, sizeof square, index);
    return index;
}

static void drop_index(struct map *map, struct pile_index *index)
{
    HASH_DEL(map->pile_indexes, index);
    free(index);
}

/* Returns NULL if it cannot have one. A load rearranges piles by itself, so only a map that a world
 * has adopted can. */
static struct pile_index *make_index(const struct fb_object *object)
{
    struct map *map = map_of(object->map);
    if (!map->owner)
        return NULL;
    struct pile_index made = {.square = square_index(map, object->x, object->y)};
    for (struct fb_object *each = fb_map_top(object->map, object->x, object->y);
         each && !made.has_overflowed; each = each->below) {
        if (is_plain_item(each))
            continue;
        made.has_overflowed = made.count == MOST_INDEXED;
        if (!made.has_overflowed)
            made.objects[made.count++] = each;
    }

    struct pile_index *index = malloc(sizeof *index);
    if (!index)
        return NULL;
    *index = made;
    HASH_ADD(hh, map->pile_indexes, square, sizeof index->square, index);
    if (HASH_ADDED(index))
        return index;
    free(index);
    return NULL;
}

/* How many of the index's objects lie at `object` or above it. Accepts NULL. */
static size_t count_from(const struct pile_index *index, const struct fb_object *object)
{
    while (object && is_plain_item(object))
        object = object->above;
    size_t count = object ? index->count : 0;
    while (count > 0 && index->objects[count - 1] != object)
        count--;
    return count;
}

static struct fb_object *skip_long_run(const struct fb_object *object)
{
    const struct pile_index *index = find_index(object);
    if (!index)
        index = make_index(object);
    if (index && !index->has_overflowed) {
        size_t passed = count_from(index, object);
        return passed < index->count ? index->objects[passed] : NULL;
    }
    struct fb_object *next = object->below;
    while (next && is_plain_item(next))
        next = next->below;
    return next;
}

static inline struct fb_object *skip_items(const struct fb_object *object)
{
    struct fb_object *next = object->below;
    for (int passed = 0; next && is_plain_item(next); next = next->below)
        if (++passed == SHORT_RUN)
            return skip_long_run(object);
    return next;
}

struct fb_object *fb_map_skip_items(const struct fb_object *object)
{
    return skip_items(object);
}

/* The object is on its square, and not yet in the index. */
static void add_to_index(struct fb_object *object)
{
    struct pile_index *index = is_plain_item(object) ? NULL : find_index(object);
    if (index && index->count == MOST_INDEXED) {
        index->has_overflowed = true;
    } else if (index) {
        size_t at = count_from(index, object->above);
        for (size_t i = index->count++; i > at; i--)
            index->objects[i] = index->objects[i - 1];
        index->objects[at] = object;
    }
}

static void remove_from_index(const struct fb_object *object)
{
    struct pile_index *index = is_plain_item(object) ? NULL : find_index(object);
    if (index && index->has_overflowed) {
        drop_index(map_of(object->map), index);
    } else if (index) {
        for (size_t i = count_from(index, object); i < index->count; i++)
            index->objects[i - 1] = index->objects[i];
        index->count--;
    }
}

void fbi_map_note_new_kind(struct fb_object *object)
{
    struct map *map = map_of(object->map);
    if (kind_is_marked(object->kind))
        map_mark(map, MARK_ACTOR, object->x, object->y);

    struct pile_index *index = find_index(object);
    bool is_indexed = false;
    for (size_t i = 0; index && i < index->count; i++)
        is_indexed |= index->objects[i] == object;
    if (index && is_indexed == is_plain_item(object))
        drop_index(map, index);
}

void fbi_map_free_indexes(struct map *map)
{
    HASH_FREE_ALL(map->pile_indexes, free);
}

void fbi_map_insert(struct map *map, struct fb_object *object, int x, int y,
                    struct fb_object *below)
{
    struct fb_object **top = &map->public.columns[x][y];
    object->below = below;
    object->above = below ? below->above : fb_object_bottom(*top);
    if (below)
        below->above = object;
    *(object->above ? &object->above->below : top) = object;

    object->map = &map->public;
    object->x = (int16_t)x;
    object->y = (int16_t)y;
    map_forget_note(map, x, y);
    if (fb_object_is(object, FB_TRAIT_HAS_PARTS))
        map_mark(map, MARK_HEAD, x, y);
    map_mark_for(map, object->kind, x, y);
    if (map->pile_indexes)
        add_to_index(object);
}

void fbi_map_push(struct map *map, struct fb_object *object, int x, int y)
{
    fbi_map_insert(map, object, x, y, map->public.columns[x][y]);
}

void fbi_map_unlink(struct fb_object *object)
{
    map_forget_note(map_of(object->map), object->x, object->y);
    if (map_of(object->map)->pile_indexes)
        remove_from_index(object);
    fbi_object_unlink(&object->map->columns[object->x][object->y], object);
}

static struct fb_object *find_obstacle(const struct fb_map *map, int x, int y, unsigned move_type,
                                       const struct fb_object *mover)
{
    struct fb_object *obstacle = NULL;
    unsigned blocked = 0, allowed = 0;
    for (struct fb_object *object = fb_map_top(map, x, y); object; object = skip_items(object)) {
        const struct fb_traits *traits = fb_object_traits(object);
        if (fb_object_head(object) == mover)
            continue;
        if (traits->flags & FB_TRAIT_ALIVE)
            return object;
        if (!obstacle && traits->move_block & move_type)
            obstacle = object;
        blocked |= traits->move_block;
        allowed |= traits->move_allow;
    }
    return (blocked & ~allowed & move_type) == move_type ? obstacle : NULL;
}

struct fb_object *fb_map_obstacle(const struct fb_map *map, int x, int y, unsigned move_type)
{
    return find_obstacle(map, x, y, move_type, NULL);
}

struct fb_object *fb_map_obstacle_to(const struct fb_map *map, int x, int y,
                                     const struct fb_object *mover)
{
    unsigned move_type = fb_object_traits(mover)->move_type;
    return find_obstacle(map, x, y, move_type ? move_type : FB_MOVE_WALK, mover);
}

bool fb_map_has_unique_floor(const struct fb_map *map, int x, int y)
{
    const struct fb_object *object = fb_map_top(map, x, y);
    while (object && (object->flags & FB_OBJECT_TAIL || !fb_object_is(object, FB_TRAIT_FLOOR) ||
                      !fb_object_is(object, FB_TRAIT_UNIQUE)))
        object = skip_items(object);
    return object != NULL;
}

size_t fb_map_each_actor(struct fb_map *map, size_t from,
                         bool (*visit)(void *context, struct fb_object *actor), void *context)
{
    for (struct mark_cursor at = {.next = from};
         fbi_map_next_marked(map_of(map), MARK_ACTOR, &at);) {
        bool found = false, goes_on = true;
        for (struct fb_object *object = fb_map_top(map, at.x, at.y); object;
             object = skip_items(object)) {
            found |= kind_is_marked(object->kind);
            if (fb_object_is_actor(object))
                goes_on &= visit(context, object);
        }

        /* An actor that moves away leaves its mark behind, so stale marks are cleared here. */
        if (!found)
            map_unmark(map_of(map), MARK_ACTOR, at.x, at.y);
        if (!goes_on)
            return at.next;
    }
    return SIZE_MAX;
}

void fb_map_each_mechanism(struct fb_map *map,
                           void (*visit)(void *context, struct fb_object *mechanism), void *context)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map_of(map), MARK_ACTOR, &at);)
        for (struct fb_object *object = fb_map_top(map, at.x, at.y); object;
             object = skip_items(object))
            if (fb_kind_is_mechanism(object->kind) && !(object->flags & FB_OBJECT_TAIL))
                visit(context, object);
}

bool fb_map_has_mechanism(const struct fb_map *map, int x, int y)
{
    if (!map_is_marked(map_of(map), MARK_ACTOR, x, y))
        return false;
    const struct fb_object *object = fb_map_top(map, x, y);
    while (object && !fb_kind_is_mechanism(object->kind))
        object = skip_items(object);
    return object != NULL;
}
