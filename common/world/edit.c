/* Changing objects. Each change is a departure from one place and an arrival at another, and those
 * two functions keep the counts, the handles' scopes and the marks for the next checkpoint. */
#include <firebreak/edit.h>

#include "common/world/world.h"

#include <assert.h>
#include <string.h>

/* The map that an object is on or inside something on, or NULL if it is nowhere yet. */
static struct map *map_under(struct fb_object *object)
{
    return map_of(fb_object_root(object)->map);
}

/* Notes that the object is about to change, or just has. */
static void touch(struct fb_object *object)
{
    const struct fb_object *root = fb_object_root(object);
    if (!root->map)
        return;
    struct map *map = map_of(root->map);
    map_forget_note(map, root->x, root->y);
    if (root->flags & FB_OBJECT_TRANSIENT)
        return;
    map_mark(map, MARK_CHANGED, root->x, root->y);
    fbi_site_note_unsaved(map->owner, UNSAVED_SQUARES);

    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        if (fb_object_is(each, FB_TRAIT_UNIQUE))
            map_mark(map, MARK_LASTING, root->x, root->y);
}

/* Unlinks the object, and returns the map whose books it is still on. */
static struct map *depart(struct fb_world *world, struct fb_object *object)
{
    assert(!(object->flags & (FB_OBJECT_FREED | FB_OBJECT_TAIL)));
    struct map *map = map_under(object);
    touch(object);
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

/* Moves the object and its contents from one map's books to another's. Either may be NULL. */
static void rebook(struct fb_world *world, struct fb_object *object, struct map *from,
                   struct map *to)
{
    if (from == to)
        return;
    size_t count = 0;
    for (struct fb_object *each = object; each; each = fb_object_walk(object, each), count++)
        if (each->flags & FB_OBJECT_HAS_HANDLE)
            fb_handle_move(world->handles, each, to ? &to->handles : NULL);
    if (from) {
        from->public.objects -= count;
        fbi_site_recount(from->owner);
    }
    if (to) {
        to->public.objects += count;
        fbi_site_recount(to->owner);
    }
}

static void arrive(struct fb_world *world, struct fb_object *object, struct map *from)
{
    rebook(world, object, from, map_under(object));

    /* A unique object keeps its square from resetting only while it is there, or if it may have
     * been published there. Marking both cases alike costs at most a row that need not be kept. */
    touch(object);
}

static bool hovers(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_NO_PICK) &&
           fb_object_traits(object)->move_type & (FB_MOVE_FLY_LOW | FB_MOVE_FLY_HIGH);
}

bool fb_object_put(struct fb_world *world, struct fb_object *object, struct fb_map *map, int x,
                   int y)
{
    assert(fb_map_contains(map, x, y) && fb_site_map(fb_map_site(map)) == map);
    if (!fbi_stray_leaves(world, object, map))
        return false;
    struct map *from = depart(world, object);
    struct fb_object *below = fb_map_top(map, x, y);
    while (below && hovers(below) && !fb_object_is(below, FB_TRAIT_FLOOR))
        below = below->below;
    fbi_map_insert(map_of(map), object, x, y, below);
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
    object->flags = (uint8_t)((object->flags & ~FB_OBJECT_PLACED) | FB_OBJECT_HELD);
    object->holder = holder;
    object_push(&holder->inventory, object);
    arrive(world, object, from);
}

void fb_object_stow(struct fb_world *world, struct fb_object *object, struct fb_object *container)
{
    fb_object_give(world, object, container);
    object->flags |= FB_OBJECT_PLACED;
}

void fbi_world_bury(struct fb_world *world, struct fb_object *object)
{
    for (struct fb_object *each = object; each; each = fb_object_walk(object, each)) {
        if (each->flags & FB_OBJECT_HAS_HANDLE)
            fb_handle_revoke(world->handles, each);
        each->flags = (uint8_t)((each->flags & ~FB_OBJECT_HAS_HANDLE) | FB_OBJECT_FREED);
    }
    object_push(&world->destroyed, object);
}

void fb_object_destroy(struct fb_world *world, struct fb_object *object)
{
    if (object->flags & FB_OBJECT_FREED)
        return;
    object = fb_object_head(object);
    rebook(world, object, depart(world, object), NULL);
    fbi_world_bury(world, object);
}

void fbi_world_reclaim(struct fb_world *world)
{
    fbi_objects_free(&world->heaps.table, world->destroyed);
    world->destroyed = NULL;
}

bool fb_object_set(struct fb_world *world, struct fb_object *object, enum fb_key key,
                   const char *value)
{
    assert(key != FB_KEY_X && key != FB_KEY_Y && fbi_key_type(key) != VALUE_TEXT);
    assert(*value && !strchr(value, '\n'));
    struct setting setting = {.key = key, .value = {value, strlen(value)}};
    fbi_setting_parse(&setting);
    struct origin origin = fbi_world_origin(world);
    touch(object);
    if (!fbi_object_set(&origin, object, &setting))
        return false;
    if (fb_object_is_actor(object) && object->map)
        map_mark(map_of(object->map), MARK_ACTOR, object->x, object->y);
    return true;
}

struct fb_handle fb_object_handle(struct fb_world *world, struct fb_object *object)
{
    if (object->flags & FB_OBJECT_FREED)
        return (struct fb_handle){0};
    struct map *map = map_under(object);
    object->flags |= FB_OBJECT_HAS_HANDLE;
    return fb_handle_make(world->handles, object, map ? &map->handles : NULL);
}

struct fb_object *fb_object_resolve(const struct fb_world *world, struct fb_handle handle)
{
    return fb_handle_resolve(world->handles, handle);
}

void fb_object_pack(const struct fb_object *holder, struct fb_buffer *out)
{
    fbi_write_objects(out, fb_object_contents(holder));
}

bool fb_object_unpack(struct fb_world *world, struct fb_object *holder, const char *text,
                      struct fb_error *error)
{
    struct read_context context = {
        .reader = world->reader,
        .name = "inventory",
        .error = error,
        .archetypes = fb_world_archetypes(world),
        .origin = fbi_world_origin(world),
    };
    struct fb_object *list;
    if (!fbi_read_objects(&context, (struct span){text, strlen(text)}, &list))
        return false;
    for (struct fb_object *item = fb_object_bottom(list), *next; item; item = next) {
        next = item->above;
        fb_object_give(world, item, holder);
    }
    return true;
}

struct fb_object *fb_object_create(struct fb_world *world, const struct fb_archetype *archetype,
                                   unsigned flags)
{
    struct origin origin = fbi_world_origin(world);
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

struct fb_object *fb_object_copy(struct fb_world *world, const struct fb_object *original)
{
    struct origin origin = fbi_world_origin(world);
    struct fb_object *copy = fbi_object_new(&origin, original->kind->archetype);
    if (!copy)
        return NULL;
    if (!kind_is_plain(original->kind))
        kind_of(original->kind)->users++;
    copy->kind = original->kind;
    copy->elevation = original->elevation;
    return copy;
}
