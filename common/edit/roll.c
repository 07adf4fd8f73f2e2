/* Rolling the treasure inside an object, when it is first needed. */
#include <firebreak/edit.h>
#include <firebreak/lifetime.h>
#include <firebreak/treasure.h>

#include "common/load/roller.h"
#include "common/site/records.h"
#include "common/site/reserve.h"
#include "common/source/folder.h"

/* A chest may give a chest, without end. One that lies this deep is not rolled until it has been
 * taken out, so the store can always read the whole. */
enum { DEEPEST_ROLL = 8 };

/* Moves the products into `into`. The roll and what notes it are both done, or neither is. */
static bool roll_one(struct fb_world *world, struct roller *roller, struct fb_object *object,
                     const struct holder *holder, struct fb_object *into)
{
    struct fb_object *products;
    if (!fbi_reserve_allows_objects(world))
        return false;
    if (!fbi_roller_roll(roller, holder, &products)) {
        fbi_reserve_stop_objects(world);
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

/* Chests on one square must differ, in whatever order they are opened or taken away. So each is
 * numbered by how many are still to be rolled there. */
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

    /* Monsters come to a square one after another, so there it is the time that must differ. */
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
    struct read_context context = {.reader = world->reader,
                                   .error = &ignored,
                                   .archetypes = fb_folder_archetypes(world->folder),
                                   .origin = world_origin(world)};
    struct roller roller;
    fbi_roller_begin(&roller, world->folder->treasures, &context, map->difficulty);
    roller.draw.dice = dice_of(world, &roller, object);
    bool ok = roll_tree(world, &roller, object, depth);
    fbi_roller_end(&roller);
    return ok;
}
