/* dungeon.h - the generator of random dungeons.
 *
 * A level is a pure function of its parameters, its seed and its palettes, which are the objects
 * that its parts are picked from. Nothing here reads a file or keeps state, so any thread may call
 * it. Arguments are borrowed for the call. common/source/dungeon.c reads the palettes from a
 * world's styles. */
#ifndef COMMON_DUNGEON_DUNGEON_H
#define COMMON_DUNGEON_DUNGEON_H

#include <firebreak/dungeon.h>

#include "common/base/array.h"
#include "common/base/dice.h"
#include "common/format/format.h"

/* -------------------------------------------------------------------------------------------------
 * parameters.c: what decides a level beside its seed, as a struct and as text. */

/* A store keeps only a level's parameters and the squares that players changed, so every released
 * version of the generator must go on building exactly the same levels. A change that would alter a
 * level needs a new version beside the old one. Adding a key does not, because levels that were
 * stored earlier lack that key. */
enum { GENERATOR_VERSION = 1 };

/* Each part of a level has dice of its own, so that editing the monsters' style, say, does not move
 * the walls. */
enum dice_use {
    DICE_LAYOUT,
    DICE_FLOOR,
    DICE_WALLS,
    DICE_DOORS,
    DICE_EXITS,
    DICE_MONSTERS,
    DICE_CHESTS,
    DICE_DECOR,
    DICE_ORIENTATION,
    DICE_STYLES, /* Each palette uses this plus its enum palette_use. */
};

enum { MAX_DUNGEON_SIDE = 256, MAX_STYLE_NAME = 128, MAX_DIFFICULTY = 100 };

enum layout_style {
    LAYOUT_ANY,
    LAYOUT_ROGUE,
    LAYOUT_MAZE,
    LAYOUT_ONION,
    LAYOUT_SPIRAL,
    LAYOUT_SNAKE,
    LAYOUT_SQUARE_SPIRAL,
    LAYOUT_STYLES
};

enum symmetry { SYMMETRY_ANY, SYMMETRY_NONE, SYMMETRY_X, SYMMETRY_Y, SYMMETRY_BOTH };

/* Where the way on leads. Crossfire's values from 3 to 6 all mean neither up nor down. */
enum orientation { LEADS_ANY_WAY, LEADS_DOWN, LEADS_UP, LEADS_LEVEL, LAST_ORIENTATION = 6 };

enum treasure_option { TREASURE_IN_ONE_PLACE = 1, TREASURE_HALVED = 32, TREASURE_DOUBLED = 64 };

enum style_part {
    STYLE_FLOOR,
    STYLE_WALL,
    STYLE_DOOR,
    STYLE_EXIT,
    STYLE_MONSTER,
    STYLE_CHEST,
    STYLE_TREASURE,
    STYLE_DECOR,
    STYLE_PARTS
};

struct map_square {
    char path[FB_MAX_PATH];
    int64_t x, y;
};

/* A parameter that the text does not give is 0 or empty. */
struct parameters {
    int64_t version;
    struct map_square origin;   /* Of the exit that leads to this level. */
    struct map_square entrance; /* Of the exit that leads to the dungeon's first level. */
    char name[128];
    int64_t level, depth;
    int64_t difficulty;
    int64_t difficulty_increase; /* In thousandths. */
    int64_t seed;
    int64_t darkness;

    int64_t layout, width, height, is_expanded, symmetry, orientation, treasure_options;
    char styles[STYLE_PARTS][MAX_STYLE_NAME];

    char final_map[FB_MAX_PATH];
    char final_exit[MAX_STYLE_NAME]; /* An archetype. */
    char exit_on_final_map[8];
};

/* Parses `text`. If a key comes twice, its last value counts. Unknown keys, and keys with no value,
 * are skipped. Fails with FB_INVALID at the first value that no level can be made with. */
bool fbi_parameters_read(const char *text, struct parameters *parameters, struct fb_error *error);

/* Like fbi_parameters_read(), but warns of every faulty line and never stops. The text begins after
 * line `line` of `file`. `parameters` may then hold bad values, so use only the names in it. */
void fbi_parameters_check(const char *text, struct parameters *parameters,
                          const struct fb_warning_sink *warnings, const char *file, unsigned line);

/* Appends the parameters that are not 0 or empty, as text that fbi_parameters_read() accepts. */
void fbi_parameters_write(const struct parameters *parameters, struct fb_buffer *out);

/* The number of the last line that gives this key, or 0. */
unsigned fbi_parameters_line_of(const char *text, const char *name);

/* The key that names this part's style, such as "wallstyle". */
const char *fbi_style_key(enum style_part part);

/* The level's difficulty, from 1 to MAX_DIFFICULTY. */
int fbi_parameters_difficulty(const struct parameters *parameters);

static inline bool parameters_are_of_last_level(const struct parameters *parameters)
{
    return parameters->level + 1 >= parameters->depth;
}

/* -------------------------------------------------------------------------------------------------
 * layout.c: which squares are walls, doors and open floor, and the way through them. */

enum cell { CELL_WALL, CELL_OPEN, CELL_DOOR };

struct point {
    int x, y;
};

struct grid {
    int width, height;
    uint8_t *cells; /* Of enum cell, by grid_index(). Its owner frees it with free(). */
};

/* Sides are numbered from 0: west, east, north and south. */
enum { SIDES = 4 };

static inline struct point point_beside(struct point point, int side, int distance)
{
    return (struct point){point.x + ((side == 1) - (side == 0)) * distance,
                          point.y + ((side == 3) - (side == 2)) * distance};
}

static inline int grid_area(const struct grid *grid)
{
    return grid->width * grid->height;
}

static inline bool grid_contains(const struct grid *grid, struct point point)
{
    return point.x >= 0 && point.x < grid->width && point.y >= 0 && point.y < grid->height;
}

static inline int grid_index(const struct grid *grid, struct point point)
{
    return point.x * grid->height + point.y;
}

static inline struct point grid_point(const struct grid *grid, int index)
{
    return (struct point){index / grid->height, index % grid->height};
}

/* grid_get() and grid_set() take a point that the grid contains. */
static inline enum cell grid_get(const struct grid *grid, struct point point)
{
    return grid->cells[grid_index(grid, point)];
}

static inline void grid_set(struct grid *grid, struct point point, enum cell cell)
{
    grid->cells[grid_index(grid, point)] = (uint8_t)cell;
}

struct layout {
    struct grid grid;

    /* The squares of the two exits, which are open and far apart. Every square that is not a wall
     * can be reached from `way_back` without crossing `way_on`. That matters because some exits act
     * when they are stepped on. */
    struct point way_back, way_on;
    bool *is_on_route; /* By grid_index(): the squares of a shortest walk between the two. */
};

/* Returns false if memory ran out. Either way the caller frees the layout. */
bool fbi_layout_make(struct layout *layout, const struct parameters *parameters, uint64_t seed);
void fbi_layout_free(struct layout *layout);

/* -------------------------------------------------------------------------------------------------
 * generate.c: filling a layout with objects from palettes. */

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

/* One object of a palette. Its kind and contents are borrowed from a style's map or an
 * archetype. */
struct pick {
    const struct fb_kind *kind;
    struct fb_object *contents; /* The top of its inventory, or NULL. */
};

typedef ARRAY(struct pick) palette;

/* Whether the object may be used for `use`. It may not if it could block the route between the
 * exits, carry a player off the level, or be unique and so outlast the level. */
bool fbi_palette_suits(enum palette_use use, const struct fb_object *object);

/* Whether the object is plainly a floor, a wall or an exit, as `use` asks, so that it can stand in
 * for a missing style. */
bool fbi_palette_can_stand_in(enum palette_use use, const struct fb_object *object);

/* Makes one level. The palettes of the floor and of both exits must not be empty. Returns the map
 * with its `source_hash` set but no tails yet, or NULL with nothing left allocated. */
struct map *fbi_dungeon_generate(const char *path, const struct parameters *parameters,
                                 uint64_t seed, const palette palettes[PALETTES],
                                 const struct read_context *context);

#endif
