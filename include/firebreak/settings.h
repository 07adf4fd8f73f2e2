/* settings.h - the allocator's settings, which a host's operators choose. Any thread. */
#ifndef FIREBREAK_SETTINGS_H
#define FIREBREAK_SETTINGS_H

#include <firebreak/backend.h>
#include <firebreak/clock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The `allocator:` section of a config file. It owns nothing, and may be copied. */
struct fb_allocator_settings {
    const struct fb_backend *backend;
    struct fb_heap_options heap;
    int64_t release_after; /* How many milliseconds freed memory is kept, or FB_NEVER. */
};

struct fb_allocator_settings fb_allocator_defaults(void);

/* Reads the `allocator:` section of a YAML file over the defaults. To reload, read the file again
 * and call fb_slab_configure(). `registry` offers the host's own backends, and may be NULL.
 *
 * The rest of the file is the host's, and may be any YAML. But a misspelt `allocator`, or one of
 * its keys with a value at the top level, is an error.
 *
 * On failure `*settings` is unchanged. A missing file is FB_NOT_FOUND. A mistake in it is
 * FB_INVALID, with the file, the line, the cause and the nearest valid choice.
 *
 * This is the only function that needs libyaml and utf8proc when the library is linked
 * statically. */
bool fb_allocator_settings_read(struct fb_allocator_settings *settings, const char *file,
                                const struct fb_registry *registry, struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
