#include "common/edit/reclaim.h"

#include "common/site/pieces.h"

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
