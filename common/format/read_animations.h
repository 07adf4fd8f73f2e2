/* read_animations.h - the frames of animations, between `anim` or `animation` and `mina`. */
#ifndef COMMON_FORMAT_READ_ANIMATIONS_H
#define COMMON_FORMAT_READ_ANIMATIONS_H

#include "common/format/format.h"
#include "common/object/animations.h"

/* Both add to `animations`, and leave `file` open. The first reads the collected file or a tree's
 * *.face, and the second the blocks within a file of archetypes. */
bool fbi_read_animations(const struct read_context *context, int file,
                         struct fb_animations *animations);
bool fbi_read_archetype_animations(const struct read_context *context, int file,
                                   struct fb_animations *animations);

#endif
