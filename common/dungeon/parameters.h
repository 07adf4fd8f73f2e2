/* parameters.h - what decides a level beside its seed, as a struct and as text. Any thread. */
#ifndef COMMON_DUNGEON_PARAMETERS_H
#define COMMON_DUNGEON_PARAMETERS_H

#include <firebreak/buffer.h>
#include <firebreak/map.h>

#include <stdint.h>

/* Stores hold levels of every version that was ever released, and a player's things lie on their
 * squares. So whatever would change a level needs a new version, and must leave the old as it is.
 * A new key needs none, because a stored level has only the keys that its release knew. */
enum { GENERATOR_VERSION = 1 };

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

/* The values from 3 to 6 all mean level. */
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

/* What the text does not give is 0 or empty. */
struct parameters {
    int64_t version;
    struct map_square origin;   /* Of the exit that leads to this level. */
    struct map_square entrance; /* Of the exit that leads to the first. */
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

/* Of a key that comes twice, the last counts. Unknown keys, and keys with no value, are skipped.
 * Fails with FB_INVALID at the first value that no level can be made with. */
bool fbi_parameters_read(const char *text, struct parameters *parameters, struct fb_error *error);

/* Reads on to the end, and warns of every line that is at fault. The text begins after line `line`
 * of `file`. The result is fit only for looking up the names in it. */
void fbi_parameters_check(const char *text, struct parameters *parameters,
                          const struct fb_warning_sink *warnings, const char *file, unsigned line);
void fbi_parameters_write(const struct parameters *parameters, struct fb_buffer *out);

/* The number of the last line that gives this key, or 0. */
unsigned fbi_parameters_line_of(const char *text, const char *name);

/* The key that names this part's style, such as "wallstyle". */
const char *fbi_style_key(enum style_part part);

/* From 1 to MAX_DIFFICULTY. */
int fbi_parameters_difficulty(const struct parameters *parameters);

static inline bool parameters_are_of_last_level(const struct parameters *parameters)
{
    return parameters->level + 1 >= parameters->depth;
}

#endif
