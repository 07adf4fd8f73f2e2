/* A map in memory: its path, its allocation, the pile of objects on each square, and the tails of
 * its multi-part objects. */
#include "common/map/map.h"

#include "common/base/containers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Walking past this many items costs about as much as looking up the index. */
    SHORT_RUN = 16,
    /* The most objects that an index holds. A pile with more gets an index that is marked as
     * overflowed, and searches then walk the pile. */
    MOST_INDEXED = 32,
};

struct pile_index {
    size_t square;
    UT_hash_handle hh;
    bool has_overflowed;
    size_t count;
    struct fb_object *objects[MOST_INDEXED]; /* From the top down. */
};

/* -------------------------------------------------------------------------------------------------
 * Map paths. They are resolved as text, without asking the file system. */

static size_t without_last(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        continue;
    return length;
}

static bool append_steps(char path[FB_MAX_PATH], size_t *length, const char *steps)
{
    while (*steps) {
        size_t size = strcspn(steps, "/");
        if (size == 2 && steps[0] == '.' && steps[1] == '.') {
            *length = without_last(path, *length);
        } else if (size > 1 || (size == 1 && steps[0] != '.')) {
            if (*length + 1 + size >= FB_MAX_PATH)
                return false;
            path[(*length)++] = '/';
            memcpy(path + *length, steps, size);
            *length += size;
        }
        steps += size + (steps[size] == '/');
    }
    return true;
}

bool fb_path_resolve(const char *from, const char *target, char path[FB_MAX_PATH])
{
    size_t length = 0;
    if (target[0] != '/') {
        if (!append_steps(path, &length, from))
            return false;
        length = without_last(path, length);
    }
    if (!append_steps(path, &length, target))
        return false;
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    return true;
}

const char *fb_path_split_private(const char *path, char owner[FB_MAX_PATH])
{
    if (strncmp(path, "/~", 2) != 0)
        return NULL;
    const char *name = path + 2, *original = strchr(name, '/');
    if (!original || original == name || !original[1])
        return NULL;
    if (owner)
        snprintf(owner, FB_MAX_PATH, "%.*s", (int)(original - name), name);
    return original;
}

bool fb_path_make_private(const char *owner, const char *original, char path[FB_MAX_PATH])
{
    char resolved[FB_MAX_PATH];
    if (!*owner || strchr(owner, '/') || !fb_path_resolve("/", original, resolved) || !resolved[1])
        return false;
    const char *inner = fb_path_split_private(resolved, NULL);
    return snprintf(path, FB_MAX_PATH, "/~%s%s", owner, inner ? inner : resolved) < FB_MAX_PATH;
}

bool fbi_path_is_under(const char *path, const char *prefix)
{
    size_t length = strcmp(prefix, "/") == 0 ? 0 : strlen(prefix);
    return strncmp(prefix, path, length) == 0 && (path[length] == '/' || !path[length]);
}

bool fbi_resolve_map_path(const char *path, char resolved[FB_MAX_PATH], struct fb_error *error)
{
    return fb_path_resolve("/", path, resolved) ||
           fb_fail(error, FB_INVALID, "the map path is longer than %d bytes", FB_MAX_PATH - 1);
}

/* -------------------------------------------------------------------------------------------------
 * Making and freeing a map, and its marks. */

static struct fb_layout column_layout(const struct fb_map *map)
{
    return (struct fb_layout){(uint32_t)((size_t)map->height * sizeof(void *)), sizeof(void *)};
}

static struct fb_layout notes_layout(const struct fb_map *map)
{
    return (struct fb_layout){(uint32_t)(map->width * map->height) * sizeof(uint16_t),
                              sizeof(uint16_t)};
}

static struct fb_layout map_layout(size_t size)
{
    return (struct fb_layout){(uint32_t)size, _Alignof(struct map)};
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static const char *copy_text(char **at, const char *text)
{
    if (!text)
        return NULL;
    char *copy = *at;
    *at = stpcpy(copy, text) + 1;
    return copy;
}

static size_t size_needed(const struct fb_map *like, const char *header)
{
    size_t size = sizeof(struct map) + (size_t)like->width * sizeof(void *) +
                  MARKS * mark_words(like) * sizeof(uint64_t) + text_size(header) +
                  text_size(like->path) + text_size(like->name);
    for (int edge = 0; edge < FB_EDGES; edge++)
        size += text_size(like->tiles[edge]);
    return size;
}

static void lay_out(struct map *map, const struct fb_map *like, const char *header)
{
    map->public = *like;
    map->public.columns = (void *)(map + 1);
    uint64_t *marks = (void *)(map->public.columns + like->width);
    for (int mark = 0; mark < MARKS; mark++, marks += mark_words(like))
        map->marks[mark] = marks;

    char *at = (char *)marks;
    map->header = copy_text(&at, header);
    map->public.path = copy_text(&at, like->path);
    map->public.name = copy_text(&at, like->name);
    for (int edge = 0; edge < FB_EDGES; edge++)
        map->public.tiles[edge] = copy_text(&at, like->tiles[edge]);
}

struct map *fbi_map_create(const struct origin *origin, const struct fb_map *like,
                           const char *header)
{
    struct fb_heap *heap = origin_heap(origin);
    struct origin own = *origin;
    if (!fb_group_open(heap, &own.group))
        return NULL;
    size_t size = size_needed(like, header);
    struct map *map = origin_alloc(&own, map_layout(size));
    if (map) {
        lay_out(map, like, header);
        map->size = size;
        map->origin = own;
        if (fb_heap_alloc_many(heap, own.group, column_layout(like), (void **)map->public.columns,
                               (size_t)like->width))
            return map;
    }
    fb_group_close(heap, own.group);
    free_uncached(heap, map, map_layout(size));
    return NULL;
}

void fbi_map_close_group(struct map *map)
{
    fb_group_close(origin_heap(&map->origin), map->origin.group);
    map->origin.group = NULL;
}

void fbi_map_free(struct map *map)
{
    if (!map)
        return;
    const struct fb_map *public = &map->public;
    struct free_batch batch;
    fbi_free_batch_begin(&batch, map->origin.table);
    for (int x = 0; x < public->width; x++)
        for (int y = 0; y < public->height; y++)
            fbi_free_batch_add(&batch, public->columns[x][y]);
    fbi_free_batch_flush(&batch);
    for (size_t i = 0; i < map->bases.count; i++)
        if (map->bases.items[i].kind)
            fbi_kind_release(map->origin.table, map->bases.items[i].kind);
    array_free(&map->bases);

    struct fb_heap *heap = origin_heap(&map->origin);
    fb_heap_free_many(heap, (void **)public->columns, (size_t) public->width,
                      column_layout(public));
    fbi_map_free_notes(map);
    HASH_FREE_ALL(map->pile_indexes, free);
    fbi_map_close_group(map);
    free_uncached(heap, map, map_layout(map->size));
}

uint16_t *fb_map_notes(struct fb_map *map)
{
    struct map *whole = map_of(map);
    if (!whole->notes)
        whole->notes = fb_heap_alloc(origin_heap(&whole->origin), NULL, notes_layout(map));
    return whole->notes;
}

void fbi_map_free_notes(struct map *map)
{
    if (map->notes)
        fb_heap_free(origin_heap(&map->origin), map->notes, notes_layout(&map->public));
    map->notes = NULL;
}

const char *fb_map_header(const struct fb_map *map)
{
    return map_of(map)->header;
}

size_t fb_map_bytes(const struct fb_map *map)
{
    return map_of(map)->size + map_of(map)->kind_bytes +
           map_of(map)->bases.capacity * sizeof(struct base_object) +
           (size_t)map->width * column_layout(map).size + map->objects * sizeof(struct fb_object);
}

bool fbi_map_next_marked(const struct map *map, enum mark mark, struct mark_cursor *cursor)
{
    for (size_t word = cursor->next / 64; word < mark_words(&map->public); word++) {
        uint64_t bits = map->marks[mark][word];
        if (word == cursor->next / 64)
            bits &= ~(bit(cursor->next) - 1);
        if (bits) {
            size_t index = word * 64 + lowest_bit(bits);
            size_t height = (size_t)map->public.height;
            *cursor = (struct mark_cursor){index + 1, (int)(index / height), (int)(index % height)};
            return true;
        }
    }
    return false;
}

void fbi_map_clear_marks(struct map *map, enum mark mark)
{
    memset(map->marks[mark], 0, mark_words(&map->public) * sizeof(uint64_t));
}

/* -------------------------------------------------------------------------------------------------
 * The index of a high pile.
 *
 * Players heap up hoards of plain items, and no search in this file wants those. So a pile with a
 * long run of them gets an index of its other objects, which makes a search cost the same however
 * high the pile is. */

static bool is_plain_item(const struct fb_object *object)
{
    const struct fb_traits *traits = fb_object_traits(object);
    return !fb_object_is(object, FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE |
                                     FB_TRAIT_BLOCKS_VIEW | FB_TRAIT_HAS_PARTS) &&
           !(object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT)) && !traits->move_block &&
           !traits->move_allow && !traits->move_on && !kind_is_marked(object->kind);
}

/* The index of the square that `object` is on, or NULL if that square has none. */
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

/* Makes an index for the square that `object` is on. Returns NULL if memory ran out, or if no world
 * has adopted the map yet: a load rearranges piles directly, and would leave an index stale. */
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

/* How many of the index's objects lie at `object` or above it. That is 0 if `object` is NULL. */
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

/* Call this just after `object` has been linked into its square. */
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

/* -------------------------------------------------------------------------------------------------
 * Changing and searching a square's pile. */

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

/* -------------------------------------------------------------------------------------------------
 * The tails of multi-part objects. */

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

static bool build_tails_of(struct map *map, struct fb_object *head)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = head->x + part->x, y = head->y + part->y;
        if (!fb_map_contains(&map->public, x, y))
            map->overhangs = true;
        else if (!fbi_map_add_tail(map, &map->origin, head, part, x, y))
            return false;
    }
    return true;
}

bool fbi_map_build_tails(struct map *map)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (struct fb_object *object = fb_map_top(&map->public, at.x, at.y); object;
             object = object->below)
            if (fb_object_is(object, FB_TRAIT_HAS_PARTS) && !build_tails_of(map, object))
                return false;
    return true;
}
