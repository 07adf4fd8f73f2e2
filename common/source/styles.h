/* styles.h - the palettes of one level, read from the maps under /styles. Any thread.
 *
 * A style that is named but missing is warned of, and another is used. Where a world has no styles
 * at all, archetypes stand in for the floor, the walls and the exits, and the rest is left out. */
#ifndef COMMON_SOURCE_STYLES_H
#define COMMON_SOURCE_STYLES_H

#include "common/dungeon/palette.h"
#include "common/dungeon/parameters.h"
#include "common/source/files.h"

struct styles {
    palette palettes[PALETTES];
    struct map *maps[PALETTES]; /* What each borrows from, or NULL. */
};

/* The parameters' orientation is not LEADS_ANY_WAY. The caller frees the styles even on failure. */
bool fbi_styles_read(struct styles *styles, const struct file_source *files,
                     const struct parameters *parameters, uint64_t seed,
                     const struct read_context *context);
void fbi_styles_free(struct styles *styles);

/* Whether `name`, which is from a struct parameters, asks for a style that the world lacks. */
bool fbi_style_is_missing(const struct file_source *files, enum style_part part, const char *name);

#endif
