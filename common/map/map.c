#include "common/map/map.h"

#include <string.h>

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

    struct fb_heap *heap = origin_heap(&map->origin);
    fb_heap_free_many(heap, (void **)public->columns, (size_t) public->width,
                      column_layout(public));
    if (map->notes)
        fb_heap_free(heap, map->notes, notes_layout(public));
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

size_t fb_map_bytes(const struct fb_map *map)
{
    return map_of(map)->size + map_of(map)->kind_bytes +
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
}

void fbi_map_push(struct map *map, struct fb_object *object, int x, int y)
{
    fbi_map_insert(map, object, x, y, map->public.columns[x][y]);
}

void fbi_map_unlink(struct fb_object *object)
{
    map_forget_note(map_of(object->map), object->x, object->y);
    fbi_object_unlink(&object->map->columns[object->x][object->y], object);
}

static struct fb_object *find_obstacle(const struct fb_map *map, int x, int y, unsigned move_type,
                                       const struct fb_object *mover)
{
    struct fb_object *obstacle = NULL;
    unsigned blocked = 0, allowed = 0;
    for (struct fb_object *object = fb_map_top(map, x, y); object; object = object->below) {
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
        object = object->below;
    return object != NULL;
}

size_t fb_map_each_actor(struct fb_map *map, size_t from,
                         bool (*visit)(void *context, struct fb_object *actor), void *context)
{
    for (struct mark_cursor at = {.next = from};
         fbi_map_next_marked(map_of(map), MARK_ACTOR, &at);) {
        bool found = false, goes_on = true;
        for (struct fb_object *object = fb_map_top(map, at.x, at.y); object;
             object = object->below) {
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
        for (struct fb_object *object = fb_map_top(map, at.x, at.y); object; object = object->below)
            if (fb_kind_is_mechanism(object->kind) && !(object->flags & FB_OBJECT_TAIL))
                visit(context, object);
}

bool fb_map_has_mechanism(const struct fb_map *map, int x, int y)
{
    if (!map_is_marked(map_of(map), MARK_ACTOR, x, y))
        return false;
    const struct fb_object *object = fb_map_top(map, x, y);
    while (object && !fb_kind_is_mechanism(object->kind))
        object = object->below;
    return object != NULL;
}
