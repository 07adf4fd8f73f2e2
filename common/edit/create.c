/* Making objects: from an archetype, from another object, or from packed text. */
#include <firebreak/edit.h>

#include "common/site/records.h"
#include "common/site/reserve.h"

#include <string.h>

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
        .archetypes = fb_folder_archetypes(world->folder),
        .origin = world_origin(world),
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
    /* Players may come in however many objects there are. */
    if (!(flags & FB_OBJECT_TRANSIENT) && !fbi_reserve_allows_objects(world))
        return NULL;
    struct fb_object *object = create(world, archetype, flags);
    if (!object)
        fbi_reserve_stop_objects(world);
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
