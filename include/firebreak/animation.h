/* animation.h - a world's animations: the lists of faces that the key `animation` names.
 * A set never changes once it has been read, so any thread may use it. */
#ifndef FIREBREAK_ANIMATION_H
#define FIREBREAK_ANIMATION_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_animations;

/* An animation and its strings last as long as its set. */
struct fb_animation {
    const char *name;
    const char *const *frames; /* The names of faces. There is at least one. */
    size_t count;
    size_t facings; /* The frames are this many equal runs, one for each direction. At least 1. */
    struct fb_file_line origin;
};

/* Reads the animations that come with the archetypes; see assets.h. A world may have none. An
 * `anim` block within an archetype has that archetype's name. Returns a set that the caller frees,
 * or NULL on failure. `warnings` may be NULL. */
struct fb_animations *fb_animations_read(const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error);
void fb_animations_free(struct fb_animations *animations); /* Accepts NULL. */

/* Returns NULL if none has that name. */
const struct fb_animation *fb_animation_find(const struct fb_animations *animations,
                                             const char *name);

/* Steps through the set, starting from NULL. Returns NULL after the last. */
const struct fb_animation *fb_animation_next(const struct fb_animations *animations,
                                             const struct fb_animation *current);

#ifdef __cplusplus
}
#endif

#endif
