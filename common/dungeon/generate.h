/* generate.h - one level of a dungeon, as a pure function of its arguments. Any thread. */
#ifndef COMMON_DUNGEON_GENERATE_H
#define COMMON_DUNGEON_GENERATE_H

#include <firebreak/object.h>

#include "common/base/array.h"
#include "common/dungeon/parameters.h"
#include "common/format/format.h"

/* -------------------------------------------------------------------------------------------------
 * The objects that one part of a level is picked from. Any thread. */

enum palette_use {
    PALETTE_FLOOR,
    PALETTE_WALL,
    PALETTE_WAY_BACK,
    PALETTE_WAY_ON,
    PALETTE_DOOR_IN_ROW, /* With walls to its west and east. */
    PALETTE_DOOR_IN_COLUMN,
    PALETTE_MONSTER,
    PALETTE_CHEST,
    PALETTE_DECOR,
    PALETTES
};

/* Both are borrowed, from a style's map or from an archetype. */
struct pick {
    const struct fb_kind *kind;
    struct fb_object *contents; /* The top of its inventory, or NULL. */
};

typedef ARRAY(struct pick) palette;

/* Whether the object can serve. One cannot if it might close the route between the exits, lead off
 * the level, or outlast it. */
bool fbi_palette_suits(enum palette_use use, const struct fb_object *object);

/* Whether the object is plainly a floor, a wall or an exit, as `use` asks, so that it can stand in
 * for a missing style. */
bool fbi_palette_can_stand_in(enum palette_use use, const struct fb_object *object);

/* -------------------------------------------------------------------------------------------------
 * One level of a dungeon, as a pure function of its arguments. Any thread. */

/* The palettes of the floor and of both exits are not empty. Returns the map with its `source_hash`
 * set but no tails yet, or NULL with nothing left allocated. */
struct map *fbi_dungeon_generate(const char *path, const struct parameters *parameters,
                                 uint64_t seed, const palette palettes[PALETTES],
                                 const struct read_context *context);

#endif
