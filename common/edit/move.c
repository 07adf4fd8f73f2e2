/* Moving and destroying objects. Each move is a depart() from one place and an arrive() at another.
 * Those two keep the maps' counts, the handles' scopes and the marks for the next checkpoint. */
#include <firebreak/edit.h>

#include "common/edit/change.h"
#include "common/edit/overhang.h"
#include "common/edit/reclaim.h"
#include "common/edit/strays.h"
#include "common/load/bases.h"
#include "common/site/pieces.h"
#include "common/site/site.h"

#include <assert.h>

/* The map that the object, or its outermost holder, is on. NULL if there is none. */
static struct map *map_under(struct fb_object *object)
{
    return map_of(fb_object_root(object)->map);
}

/* Unlinks the object, and returns the map that still counts it, or NULL. */
static struct map *depart(struct fb_world *world, struct fb_object *object)
{
    assert(!(object->flags & (FB_OBJECT_FREED | FB_OBJECT_TAIL)));
    struct map *map = map_under(object);
    fbi_object_note_change(world, object);
    if (object->flags & FB_OBJECT_HELD) {
        fbi_object_unlink(&object->holder->inventory, object);
    } else if (map) {
        if (fb_object_is(object, FB_TRAIT_HAS_PARTS))
            fbi_tails_remove(world, object);
        fbi_map_unlink(object);
    }
    object->x = object->y = 0;
    return map;
}

/* Moves the handles and the pieces in an object to `to`, and counts it with its contents. Passing
 * over whole pieces is what lets a laden player change maps as fast as anyone. */
static size_t transfer_tree(struct fb_world *world, struct fb_object *object, struct map *to)
{
    if (object->flags & FB_OBJECT_HAS_HANDLE)
        fb_handle_move(world->handles, object, to ? &to->handles : NULL);
    size_t count = 1;
    for (struct fb_object *item = object->inventory; item; item = item->below) {
        struct piece *piece = piece_from(world, item);
        if (piece)
            fbi_piece_move(piece, to ? to->owner : NULL);
        if (piece && !piece->summary.must_be_walked) {
            count += piece->summary.objects;
            item = piece->bottom;
        } else {
            count += transfer_tree(world, item, to);
        }
    }
    return count;
}

/* Moves the object and its contents from one map's count and handle scope to another's. Either map
 * may be NULL. */
static void transfer_counts(struct fb_world *world, struct fb_object *object, struct map *from,
                            struct map *to)
{
    if (from == to)
        return;
    size_t count = transfer_tree(world, object, to);
    if (from) {
        from->public.objects -= count;
        fbi_site_recount(from->owner);
    }
    if (to) {
        to->public.objects += count;
        fbi_site_recount(to->owner);
    }
}

/* Call it before `root` comes to the square, or is given something there. Players are not stored
 * with their squares. */
static void expect_arrival(struct map *map, const struct fb_object *root, int x, int y)
{
    if (map && !(root->flags & FB_OBJECT_TRANSIENT))
        map_note_base(map, x, y);
}

static void arrive(struct fb_world *world, struct fb_object *object, struct map *from)
{
    transfer_counts(world, object, from, map_under(object));

    /* This marks the square as lasting if a unique object has arrived. The mark is needed only
     * where one was taken, but setting it here too costs at most a stored row that could have been
     * deleted. */
    fbi_object_note_change(world, object);
}

bool fb_object_put(struct fb_world *world, struct fb_object *object, struct fb_map *map, int x,
                   int y)
{
    assert(fb_map_contains(map, x, y) && fb_site_map(fb_map_site(map)) == map);
    if (!fbi_stray_tag_if_leaving(world, object, map))
        return false;
    struct map *from = depart(world, object);
    expect_arrival(map_of(map), object, x, y);
    struct fb_object *below = fb_map_top(map, x, y);
    while (below && object_hovers(below))
        below = below->below;
    fbi_map_insert(map_of(map), object, x, y, below);
    fbi_pieces_note_insertion(world, object);
    arrive(world, object, from);
    return !fb_object_is(object, FB_TRAIT_HAS_PARTS) || fbi_tails_attach(world, object);
}

void fb_object_drop(struct fb_world *world, struct fb_object *object, struct fb_map *map, int x,
                    int y)
{
    object->flags |= FB_OBJECT_PLACED;
    fb_object_put(world, object, map, x, y);
}

void fb_object_give(struct fb_world *world, struct fb_object *object, struct fb_object *holder)
{
    assert(!(holder->flags & (FB_OBJECT_FREED | FB_OBJECT_TAIL)));
    struct map *from = depart(world, object);
    const struct fb_object *root = fb_object_root(holder);
    expect_arrival(map_of(root->map), root, root->x, root->y);
    object->flags &= (uint8_t)~FB_OBJECT_PLACED;
    object_hold(holder, object);
    arrive(world, object, from);
}

void fb_object_stow(struct fb_world *world, struct fb_object *object, struct fb_object *container)
{
    fb_object_give(world, object, container);
    object->flags |= FB_OBJECT_PLACED;
}

void fb_object_destroy(struct fb_world *world, struct fb_object *object)
{
    if (object->flags & FB_OBJECT_FREED)
        return;
    object = fb_object_head(object);
    transfer_counts(world, object, depart(world, object), NULL);
    fbi_reclaim_later(world, object);
}

struct fb_handle fb_object_handle(struct fb_world *world, struct fb_object *object)
{
    if (object->flags & FB_OBJECT_FREED)
        return (struct fb_handle){0};
    struct map *map = map_under(object);
    if (!(object->flags & FB_OBJECT_HAS_HANDLE))
        fbi_pieces_note_handle(world, object);
    object->flags |= FB_OBJECT_HAS_HANDLE;
    return fb_handle_make(world->handles, object, map ? &map->handles : NULL);
}

struct fb_object *fb_object_resolve(const struct fb_world *world, struct fb_handle handle)
{
    return fb_handle_resolve(world->handles, handle);
}
