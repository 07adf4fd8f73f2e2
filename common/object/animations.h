/* animations.h - building a set of animations. */
#ifndef COMMON_OBJECT_ANIMATIONS_H
#define COMMON_OBJECT_ANIMATIONS_H

#include <firebreak/animation.h>

#include "common/object/key.h"

/* These fail only if memory ran out. `strings` is the animation's name and then its `count` frames,
 * each with its NUL. The animation is copied, and replaces any other of the same name. */
struct fb_animations *fbi_animations_create(void);
bool fbi_animations_add(struct fb_animations *animations, struct span strings, size_t count,
                        size_t facings, struct fb_file_line origin);

#endif
