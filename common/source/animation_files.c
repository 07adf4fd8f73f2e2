/* Reading the animations that come with a world's archetypes. */
#include <firebreak/assets.h>

#include "common/base/util.h"
#include "common/format/read_animations.h"

struct reading {
    struct read_context context;
    struct fb_animations *animations;
};

static bool read_archetypes(void *context, const char *name, int file,
                            struct fb_error *error UNUSED)
{
    struct reading *reading = context;
    reading->context.name = name;
    return fbi_read_archetype_animations(&reading->context, file, reading->animations);
}

static bool read_animations(void *context, const char *name, int file,
                            struct fb_error *error UNUSED)
{
    struct reading *reading = context;
    reading->context.name = name;
    return fbi_read_animations(&reading->context, file, reading->animations);
}

struct fb_animations *fb_animations_read(const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error)
{
    struct reading reading = {{.reader = fbi_reader_create(), .warnings = warnings, .error = error},
                              fbi_animations_create()};
    bool ok = (reading.context.reader && reading.animations) || fb_fail_memory(error);
    ok = ok &&
         fb_folder_read_assets(folder, FB_ASSET_ARCHETYPES, read_archetypes, &reading, error) &&
         fb_folder_read_assets(folder, FB_ASSET_ANIMATIONS, read_animations, &reading, error);
    fbi_reader_destroy(reading.context.reader);
    if (ok)
        return reading.animations;
    fb_animations_free(reading.animations);
    return NULL;
}
