#include "server/rules/destination.h"

#include <string.h>

const char *destination_unsupported_kind(const struct fb_object *exit)
{
    const char *path = fb_object_text(exit, FB_KEY_SLAYING);
    if (!path)
        return NULL;
    if (strncmp(path, "/!", 2) == 0)
        return "random";
    if (strncmp(path, "/@", 2) == 0)
        return "template";
    return fb_object_is(exit, FB_TRAIT_UNIQUE) ? "per-player" : NULL;
}

struct fb_site *destination_site(struct fb_world *world, const struct fb_object *exit)
{
    const char *path = fb_object_text(exit, FB_KEY_SLAYING);
    if (!path || destination_unsupported_kind(exit))
        return NULL;
    return fb_world_site(world, fb_map_site(exit->map), path);
}
