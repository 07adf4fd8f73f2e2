/* Making and freeing maps, and the tails of their multi-part objects. */
#include "common/map/map.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The whole of a map, of which firebreak/map.h shows the first part. */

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
    if (map->notes)
        fb_heap_free(heap, map->notes, notes_layout(public));
    fbi_map_free_indexes(map);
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
 * The further parts of multi-part objects. */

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

bool fbi_map_build_tails_of(struct map *map, const struct origin *origin, struct fb_object *head)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = head->x + part->x, y = head->y + part->y;
        if (!fb_map_contains(&map->public, x, y))
            map->overhangs = true;
        else if (!fbi_map_add_tail(map, origin, head, part, x, y))
            return false;
    }
    return true;
}

bool fbi_map_build_tails(struct map *map)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (struct fb_object *object = fb_map_top(&map->public, at.x, at.y); object;
             object = object->below)
            if (fb_object_is(object, FB_TRAIT_HAS_PARTS) &&
                !fbi_map_build_tails_of(map, &map->origin, object))
                return false;
    return true;
}
