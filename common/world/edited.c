/* Stored squares of a map whose file has been edited since. The file wins, but for two things: what
 * players put down goes on the nearest open square, and a unique item that they took stays taken.
 */
#include "common/world/restore.h"

#include "common/base/hash.h"

#include <string.h>

static bool is_placed(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_PLACED;
}

static bool is_unique_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_UNIQUE) && fb_object_is(object, FB_TRAIT_HAS_WEIGHT) &&
           !fb_object_is(object,
                         FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE | FB_TRAIT_HAS_PARTS);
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

static void put_back(struct edit *edit, struct map *map, struct fb_object *list,
                     const struct stored_square *square)
{
    /* What lay on a unique floor goes to one, or the edit would leave it to the next reset. On a
     * map with no open square at all, the nearest square of any sort must do. */
    int x = MAX(0, MIN(square->x, map->public.width - 1));
    int y = MAX(0, MIN(square->y, map->public.height - 1));
    bool seeks_floor = square->lasting == LASTS_WHOLE && !edit->lacks_unique_floor;
    if (!seeks_floor || !find_nearest(&map->public, is_open_and_lasting, &x, &y)) {
        edit->lacks_unique_floor |= seeks_floor;
        find_nearest(&map->public, is_open, &x, &y);
    }
    fbi_restore_lay_down(map, list, x, y);
    map_mark(map, MARK_CHANGED, x, y);
}

/* A unique item, which may have been freed since. */
struct item {
    const struct fb_archetype *archetype;
    uint64_t name;            /* A hash of it. */
    struct fb_object *object; /* NULL once it has been paired off. */
};

static void list_items(struct fb_buffer *items, struct fb_object *top)
{
    for (struct fb_object *object = top; object; object = object->below) {
        if (is_placed(object))
            continue;
        list_items(items, fb_object_contents(object));
        const char *name = is_unique_item(object) ? fb_object_name(object) : NULL;
        if (name)
            fb_buffer_append(
                items,
                &(struct item){object->kind->archetype, XXH3_64bits(name, strlen(name)), object},
                sizeof(struct item));
    }
}

void fbi_edit_restore(struct edit *edit, struct map *map, struct fb_object *list,
                      const struct stored_square *square)
{
    struct fb_object *placed = NULL;
    fbi_restore_extract(&list, is_placed, &placed);
    if (placed)
        put_back(edit, map, placed, square);

    /* They are counted over the whole map, because a monster may have carried one about. */
    list_items(&edit->untaken, list);
    fbi_objects_free(map->origin.table, list);
    if (square->lasting != LASTS_NOT && fb_map_contains(&map->public, square->x, square->y))
        map_mark(map, MARK_LASTING, square->x, square->y);
}

static struct item *end_of(const struct fb_buffer *items)
{
    return items->length > 0 ? (void *)(items->data + items->length) : (void *)items->data;
}

static void pair_off(struct fb_buffer *published, struct fb_buffer *untaken, bool by_name)
{
    /* The two are mostly in the same order, so passing over those that are done keeps this linear.
     */
    struct item *first = (void *)untaken->data, *end = end_of(untaken);
    for (struct item *ours = (void *)published->data; ours != end_of(published); ours++) {
        while (first != end && !first->object)
            first++;
        for (struct item *old = first; ours->object && old != end; old++)
            if (old->object && old->archetype == ours->archetype &&
                (!by_name || old->name == ours->name))
                ours->object = old->object = NULL;
    }
}

static void remove_taken(struct map *map, struct fb_object *item)
{
    const struct fb_object *root = fb_object_root(item);
    map_mark(map, MARK_LASTING, root->x, root->y);
    map_mark(map, MARK_CHANGED, root->x, root->y);
    fbi_object_unlink(
        item == root ? &map->public.columns[root->x][root->y] : &item->holder->inventory, item);
    fbi_restore_discard(map, item);
}

/* The old file is gone, so what was taken is known only as what the new one has on those squares
 * and the store has not. The second pairing is for items that the edit has renamed. */
bool fbi_edit_finish(struct edit *edit, struct map *map)
{
    struct fb_buffer published = {0};
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_LASTING, &at);)
        list_items(&published, fb_map_top(&map->public, at.x, at.y));
    fbi_map_clear_marks(map, MARK_LASTING);
    pair_off(&published, &edit->untaken, true);
    pair_off(&published, &edit->untaken, false);

    /* Contents are listed before their holders, so none is freed twice. */
    bool ok = !published.failed && !edit->untaken.failed;
    for (struct item *item = (void *)published.data; ok && item != end_of(&published); item++) {
        if (item->object) {
            remove_taken(map, item->object);
            edit->left_out++;
        }
    }
    fb_buffer_free(&published);
    fb_buffer_free(&edit->untaken);
    return ok;
}
