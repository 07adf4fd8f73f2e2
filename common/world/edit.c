/* Making, changing, moving and destroying objects; see firebreak/edit.h. */
#include <firebreak/edit.h>
#include <firebreak/lifetime.h>
#include <firebreak/treasure.h>

#include "common/load/bases.h"
#include "common/load/treasure.h"
#include "common/source/source.h"
#include "common/world/world.h"

#include <assert.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Changing an object where it is. */

static bool set_key(struct fb_world *world, struct fb_object *object, enum fb_key key,
                    const char *value)
{
    assert(key != FB_KEY_X && key != FB_KEY_Y && fbi_key_type(key) != VALUE_TEXT);
    assert(*value && !strchr(value, '\n'));
    struct setting setting = {.key = key, .value = {value, strlen(value)}};
    fbi_setting_parse(&setting);
    struct origin origin = world_origin(world);
    if (!fbi_object_set(&origin, object, &setting))
        return false;
    if (!(object->flags & FB_OBJECT_HELD) && object->map)
        fbi_map_note_new_kind(object);
    return true;
}

bool fb_object_set(struct fb_world *world, struct fb_object *object, enum fb_key key,
                   const char *value)
{
    fbi_object_note_change(world, object);
    return set_key(world, object, key, value);
}

bool fb_object_set_unsaved(struct fb_world *world, struct fb_object *object, enum fb_key key,
                           const char *value)
{
    assert(!(object->flags & FB_OBJECT_HELD) && object->map);
    map_note_base(map_of(object->map), object->x, object->y);
    map_forget_note(map_of(object->map), object->x, object->y);
    return set_key(world, object, key, value);
}

/* -------------------------------------------------------------------------------------------------
 * Making objects: from an archetype, from another object, or from packed text. */

void fb_object_pack(const struct fb_object *holder, struct fb_buffer *out)
{
    fbi_write_objects(out, fb_object_contents(holder));
}

bool fb_object_unpack(struct fb_world *world, struct fb_object *holder, const char *text,
                      struct fb_error *error)
{
    struct read_context context = world_read_context(world, error);
    context.name = "inventory";
    struct fb_object *list;
    if (!fbi_read_objects(&context, (struct span){text, strlen(text)}, &list))
        return false;
    for (struct fb_object *item = fb_object_bottom(list), *next; item; item = next) {
        next = item->above;
        fb_object_give(world, item, holder);
    }
    return true;
}

static struct fb_object *create(struct fb_world *world, const struct fb_archetype *archetype,
                                unsigned flags)
{
    struct origin origin = world_origin(world);
    struct fb_object *object = fbi_object_new(&origin, archetype);
    if (!object)
        return NULL;
    object->flags = flags & FB_OBJECT_TRANSIENT;

    struct fb_error ignored;
    if (!archetype->inventory || fb_object_unpack(world, object, archetype->inventory, &ignored))
        return object;
    fb_object_destroy(world, object);
    return NULL;
}

struct fb_object *fb_object_create(struct fb_world *world, const struct fb_archetype *archetype,
                                   unsigned flags)
{
    /* A player's body is made even when memory is short. */
    if (!(flags & FB_OBJECT_TRANSIENT) && !fbi_headroom_allows_objects(world))
        return NULL;
    struct fb_object *object = create(world, archetype, flags);
    if (!object)
        fbi_headroom_stop_objects(world);
    return object;
}

struct fb_object *fb_object_copy(struct fb_world *world, const struct fb_object *original)
{
    struct origin origin = world_origin(world);
    struct fb_object *copy = fbi_object_new(&origin, original->kind->archetype);
    if (!copy)
        return NULL;
    if (!kind_is_plain(original->kind))
        kind_of(original->kind)->users++;
    copy->kind = original->kind;
    copy->elevation = original->elevation;
    return copy;
}

/* -------------------------------------------------------------------------------------------------
 * Moving and destroying objects. Each move is a depart() from one place and an arrive() at another.
 * Those two keep the maps' counts, the handles' scopes and the marks for the next checkpoint. */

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

/* Notes the square's base. Call it before `root` comes to the square, or is given something there.
 * A player needs none, because players are not stored with their squares. */
static void expect_arrival(struct map *map, const struct fb_object *root, int x, int y)
{
    if (map && !(root->flags & FB_OBJECT_TRANSIENT))
        map_note_base(map, x, y);
}

static void arrive(struct fb_world *world, struct fb_object *object, struct map *from)
{
    transfer_counts(world, object, from, map_under(object));

    /* Marks the new square for the next checkpoint. If the object is unique, that also marks the
     * square as lasting. Only the square that it left needs that, but the cost here is at most one
     * row that a reset could have deleted. */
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

/* -------------------------------------------------------------------------------------------------
 * Freeing destroyed objects at the end of the tick. */

void fbi_reclaim_later(struct fb_world *world, struct fb_object *object)
{
    object_push(&world->destroyed, object);
    for (struct fb_object *each = object; each; each = fb_object_walk(object, each)) {
        struct piece *piece = piece_from(world, each);
        if (piece)
            fbi_piece_retire(world, piece);
        if (each->flags & FB_OBJECT_HAS_HANDLE)
            fb_handle_revoke(world->handles, each);
        each->flags = (uint8_t)((each->flags & ~FB_OBJECT_HAS_HANDLE) | FB_OBJECT_FREED);
    }
}

void fbi_reclaim_now(struct fb_world *world)
{
    fbi_objects_free(&world->heaps.table, world->destroyed);
    world->destroyed = NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Rolling the treasure inside an object, when it is first needed. */

/* A chest may give a chest, without end. One that lies this deep is not rolled until it has been
 * taken out, so the store can always read the whole. */
enum { DEEPEST_ROLL = 8 };

/* Rolls the treasure of `object` and puts it in `into`. If those are the same object, it is also
 * marked as rolled. If memory runs out, neither happens. */
static bool roll_one(struct fb_world *world, struct roller *roller, struct fb_object *object,
                     const struct holder *holder, struct fb_object *into)
{
    struct fb_object *products;
    if (!fbi_headroom_allows_objects(world))
        return false;
    if (!fbi_roller_roll(roller, holder, &products)) {
        fbi_headroom_stop_objects(world);
        return false;
    }
    if (object == into && !fb_object_set(world, object, FB_KEY_RANDOMITEMS, NO_TREASURE)) {
        fbi_objects_free(roller->context.origin.table, products);
        return false;
    }
    for (struct fb_object *item = fb_object_bottom(products), *next; item; item = next) {
        next = item->above;
        item->above = item->below = NULL;
        fb_object_give(world, item, into);
    }
    return true;
}

static bool replace_marker(struct fb_world *world, struct roller *roller, struct fb_object *marker,
                           const struct holder *holder)
{
    struct fb_object *into = marker->holder;
    if (!roll_one(world, roller, marker, holder, into))
        return false;
    while (marker->inventory)
        fb_object_give(world, marker->inventory, into);
    fb_object_destroy(world, marker);
    return true;
}

/* What a player put in is left alone: it was rolled when it was taken, if ever. */
static bool is_unrolled_content(const struct fb_object *item)
{
    return kind_is_container(item->kind) && !(item->flags & FB_OBJECT_PLACED);
}

static bool roll_tree(struct fb_world *world, struct roller *roller, struct fb_object *object,
                      int depth)
{
    if (depth >= DEEPEST_ROLL || !draw_has_steps(&roller->draw))
        return true;
    struct holder own = roller_describe(roller, object->kind);
    if (own.role != HOLDS_TREASURE)
        return true;
    if (own.list && !roll_one(world, roller, object, &own, object))
        return false;

    /* The markers go first, because they may give chests. */
    for (struct fb_object *item = object->inventory, *next; item; item = next) {
        next = item->below;
        if (!is_unrolled_content(item) || !draw_has_steps(&roller->draw))
            continue;
        struct holder inner = roller_describe(roller, item->kind);
        if (inner.role == MARKS_TREASURE && !replace_marker(world, roller, item, &inner))
            return false;
    }
    for (struct fb_object *item = object->inventory; item; item = item->below)
        if (is_unrolled_content(item) && !roll_tree(world, roller, item, depth + 1))
            return false;
    return true;
}

/* Chests on one square must get different treasure, in whatever order they are opened or taken
 * away. So a chest's dice depend on how many chests there are still to be rolled. */
static unsigned count_unrolled(const struct roller *roller, const struct fb_object *object)
{
    enum { MOST_LOOKED_AT = 256 };
    const struct fb_object *each = object->flags & FB_OBJECT_HELD
                                       ? object->holder->inventory
                                       : fb_map_top(object->map, object->x, object->y);
    unsigned count = 0;
    for (int looked = 0; each && looked < MOST_LOOKED_AT; looked++, each = each->below) {
        if (!kind_is_container(each->kind) || each->flags & FB_OBJECT_TAIL)
            continue;
        count += roller_describe(roller, each->kind).list != NULL;
        for (const struct fb_object *item = each->inventory; item && looked < MOST_LOOKED_AT;
             looked++, item = item->below)
            count +=
                kind_is_container(item->kind) && roller_describe(roller, item->kind).list != NULL;
    }
    return count;
}

static struct dice dice_of(const struct fb_world *world, const struct roller *roller,
                           struct fb_object *object)
{
    const struct fb_object *root = fb_object_root(object);
    uint64_t seed = fb_site_seed(fb_map_site(root->map));

    /* A monster's dice use the time, or all that die on one square would drop the same things. */
    if (!kind_is_container(object->kind))
        return dice_for(seed + (uint64_t)world->now.wall, square_use(root->x, root->y, 0));
    return dice_for(seed, square_use(root->x, root->y, 1 + count_unrolled(roller, object)));
}

/* Most calls are for containers with nothing to roll, and end here. */
static bool is_unrolled(const struct treasures *treasures, const struct fb_object *object)
{
    struct holder holder = fbi_holder_describe(treasures, object->kind, 0);
    if (holder.list || holder.role == MARKS_TREASURE)
        return true;
    const struct fb_object *item = object->inventory;
    while (item && !(is_unrolled_content(item) && is_unrolled(treasures, item)))
        item = item->below;
    return item != NULL;
}

bool fb_object_roll_treasure(struct fb_world *world, struct fb_object *object)
{
    object = fb_object_head(object);
    const struct map *map = map_of(fb_object_root(object)->map);
    if (!world->folder->treasures || !map || object->flags & FB_OBJECT_TRANSIENT ||
        !is_unrolled(world->folder->treasures, object))
        return true;
    int depth = 0;
    for (const struct fb_object *each = object; each->flags & FB_OBJECT_HELD; each = each->holder)
        depth++;

    struct fb_error ignored;
    struct read_context context = world_read_context(world, &ignored);
    struct roller roller;
    fbi_roller_begin(&roller, world->folder->treasures, &context, map->difficulty);
    roller.draw.dice = dice_of(world, &roller, object);
    bool ok = roll_tree(world, &roller, object, depth);
    fbi_roller_end(&roller);
    return ok;
}
