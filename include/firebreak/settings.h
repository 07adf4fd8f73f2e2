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

#ifdef __cplusplus
}
#endif

#endif
