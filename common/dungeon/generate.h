/* generate.h - one level of a dungeon, as a pure function of its arguments. Any thread. */
#ifndef COMMON_DUNGEON_GENERATE_H
#define COMMON_DUNGEON_GENERATE_H

#include "common/dungeon/palette.h"
#include "common/dungeon/parameters.h"
#include "common/format/format.h"

/* The palettes of the floor and of both exits are not empty. Returns the map with its `source_hash`
 * set but no tails yet, or NULL with nothing left allocated. */
struct map *fbi_dungeon_generate(const char *path, const struct parameters *parameters,
                                 uint64_t seed, const palette palettes[PALETTES],
                                 const struct read_context *context);

#endif
