#include "common/dungeon/parameters.h"

#include "common/base/util.h"
#include "common/object/key.h"

#include <inttypes.h>
#include <string.h>

#define BLANKS " \t\r"

/* Deeper than anybody walks, and small enough that no sum or product of these overflows. */
enum { MAX_LEVEL = 1000000000, MAX_INCREASE = 1000 };

enum syntax { WHOLE, THOUSANDTHS, LAYOUT, TEXT, STYLE };

struct key {
    char name[24];
    enum syntax syntax;
    size_t offset, size;
    int64_t least, most;
};

#define FIELD(member) offsetof(struct parameters, member), sizeof((struct parameters *)0)->member

/* The styles come first, in the order of enum style_part. */
static const struct key keys[] = {
    {"floorstyle", STYLE, FIELD(styles[STYLE_FLOOR]), 0, 0},
    {"wallstyle", STYLE, FIELD(styles[STYLE_WALL]), 0, 0},
    {"doorstyle", STYLE, FIELD(styles[STYLE_DOOR]), 0, 0},
    {"exitstyle", STYLE, FIELD(styles[STYLE_EXIT]), 0, 0},
    {"monsterstyle", STYLE, FIELD(styles[STYLE_MONSTER]), 0, 0},
    {"cheststyle", STYLE, FIELD(styles[STYLE_CHEST]), 0, 0},
    {"treasurestyle", STYLE, FIELD(styles[STYLE_TREASURE]), 0, 0},
    {"decorstyle", STYLE, FIELD(styles[STYLE_DECOR]), 0, 0},
    {"layoutstyle", LAYOUT, FIELD(layout), 0, 0},
    {"xsize", WHOLE, FIELD(width), -1, MAX_DUNGEON_SIDE},
    {"ysize", WHOLE, FIELD(height), -1, MAX_DUNGEON_SIDE},
    {"expand2x", WHOLE, FIELD(is_expanded), 0, INT32_MAX},
    {"symmetry", WHOLE, FIELD(symmetry), 0, SYMMETRY_BOTH},
    {"orientation", WHOLE, FIELD(orientation), 0, LAST_ORIENTATION},
    {"treasureoptions", WHOLE, FIELD(treasure_options), 0, INT32_MAX},
    {"dungeon_name", TEXT, FIELD(name), 0, 0},
    {"dungeon_level", WHOLE, FIELD(level), 0, MAX_LEVEL},
    {"dungeon_depth", WHOLE, FIELD(depth), 0, MAX_LEVEL},
    {"difficulty", WHOLE, FIELD(difficulty), 0, MAX_LEVEL},
    {"difficulty_increase", THOUSANDTHS, FIELD(difficulty_increase), 0, MAX_INCREASE},
    {"random_seed", WHOLE, FIELD(seed), INT32_MIN, UINT32_MAX},
    {"final_map", TEXT, FIELD(final_map), 0, 0},
    {"final_exit_archetype", TEXT, FIELD(final_exit), 0, 0},
    {"exit_on_final_map", TEXT, FIELD(exit_on_final_map), 0, 0},
    {"generator_version", WHOLE, FIELD(version), 0, INT32_MAX},
    {"origin_map", TEXT, FIELD(origin.path), 0, 0},
    {"origin_x", WHOLE, FIELD(origin.x), 0, FB_MAX_MAP_SIDE},
    {"origin_y", WHOLE, FIELD(origin.y), 0, FB_MAX_MAP_SIDE},
    {"entrance_map", TEXT, FIELD(entrance.path), 0, 0},
    {"entrance_x", WHOLE, FIELD(entrance.x), 0, FB_MAX_MAP_SIDE},
    {"entrance_y", WHOLE, FIELD(entrance.y), 0, FB_MAX_MAP_SIDE},
};

static const char layout_names[LAYOUT_STYLES][sizeof "squarespiral"] = {
    [LAYOUT_ROGUE] = "rogue",   [LAYOUT_MAZE] = "maze",   [LAYOUT_ONION] = "onion",
    [LAYOUT_SPIRAL] = "spiral", [LAYOUT_SNAKE] = "snake", [LAYOUT_SQUARE_SPIRAL] = "squarespiral",
};

const char *fbi_style_key(enum style_part part)
{
    return keys[part].name;
}

int fbi_parameters_difficulty(const struct parameters *parameters)
{
    int64_t increase = parameters->difficulty_increase ? parameters->difficulty_increase : 1000;
    int64_t difficulty =
        parameters->difficulty ? parameters->difficulty : parameters->level * increase / 1000;
    return (int)MAX(1, MIN(difficulty, MAX_DIFFICULTY));
}

static bool read_whole(const struct key *key, struct span value, int64_t *number,
                       struct fb_error *error)
{
    /* Any longer, and it could wrap round into the range. */
    return (value.length <= 18 && fbi_parse_integer(value, number) && *number >= key->least &&
            *number <= key->most) ||
           fb_fail(error, FB_INVALID, "is not a whole number from %" PRId64 " to %" PRId64,
                   key->least, key->most);
}

/* Floating point could round differently on another machine. */
static bool read_thousandths(const struct key *key, struct span value, int64_t *number,
                             struct fb_error *error)
{
    int64_t most = key->most * 1000, unit = 1000;
    bool is_fraction = false, has_digits = false;
    size_t i = 0;
    for (*number = 0; i < value.length && *number <= most; i++) {
        int digit = value.text[i] - '0';
        if (value.text[i] == '.' && !is_fraction) {
            is_fraction = true;
        } else if (digit >= 0 && digit <= 9) {
            unit /= is_fraction ? 10 : 1;
            *number = *number * (is_fraction ? 1 : 10) + digit * unit;
            has_digits = true;
        } else {
            break;
        }
    }
    return (has_digits && i == value.length && *number <= most) ||
           fb_fail(error, FB_INVALID, "is not a number from 0 to %" PRId64, key->most);
}

static bool read_layout(struct span value, int64_t *layout, struct fb_error *error)
{
    for (*layout = LAYOUT_ROGUE; *layout < LAYOUT_STYLES; ++*layout)
        if (fbi_span_is(value, layout_names[*layout]))
            return true;
    return fb_fail(error, FB_INVALID,
                   "is not one of rogue, maze, onion, spiral, squarespiral and snake");
}

static bool read_text(const struct key *key, struct span value, char *text, struct fb_error *error)
{
    if (value.length >= key->size)
        return fb_fail(error, FB_INVALID, "is longer than %zu bytes", key->size - 1);
    memcpy(text, value.text, value.length);
    text[value.length] = '\0';
    return key->syntax != STYLE || !strstr(text, "..") ||
           fb_fail(error, FB_INVALID, "leads out of its folder of styles");
}

static bool read_value(const struct key *key, struct span value, struct parameters *parameters,
                       struct fb_error *error)
{
    void *field = (char *)parameters + key->offset;
    switch (key->syntax) {
    case WHOLE:
        return read_whole(key, value, field, error);
    case THOUSANDTHS:
        return read_thousandths(key, value, field, error);
    case LAYOUT:
        return read_layout(value, field, error);
    default:
        return read_text(key, value, field, error);
    }
}

static const struct key *find_key(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (fbi_span_is(name, keys[i].name))
            return &keys[i];
    return NULL;
}

/* Steps past one line. Returns its key, or NULL if that is unknown or has no value. */
static const struct key *take_line(const char **text, struct span *value)
{
    const char *at = *text + strspn(*text, BLANKS);
    struct span name = {at, strcspn(at, BLANKS "\n")};
    at += name.length;
    at += strspn(at, BLANKS);
    *value = (struct span){at, strcspn(at, "\n")};
    *text = at + value->length + (at[value->length] == '\n');
    while (value->length > 0 && strchr(BLANKS, at[value->length - 1]))
        value->length--;
    return value->length > 0 ? find_key(name) : NULL;
}

unsigned fbi_parameters_read(const char *text, struct parameters *parameters,
                             struct fb_error *error)
{
    *parameters = (struct parameters){0};
    for (unsigned line = 1; *text; line++) {
        struct span value;
        const struct key *key = take_line(&text, &value);
        struct fb_error cause;
        if (key && !read_value(key, value, parameters, &cause)) {
            fb_fail(error, FB_INVALID, "`%s %.*s` %s", key->name, SPAN_ARGS(value), cause.message);
            return line;
        }
    }
    return 0;
}

unsigned fbi_parameters_line_of(const char *text, const char *name)
{
    unsigned found = 0;
    for (unsigned line = 1; *text; line++) {
        struct span value;
        const struct key *key = take_line(&text, &value);
        if (key && strcmp(key->name, name) == 0)
            found = line;
    }
    return found;
}

static void write_number(const struct key *key, int64_t number, struct fb_buffer *out)
{
    if (number == 0)
        return;
    if (key->syntax == LAYOUT)
        fb_buffer_printf(out, "%s %s\n", key->name, layout_names[number]);
    else if (key->syntax == THOUSANDTHS)
        fb_buffer_printf(out, "%s %d.%03d\n", key->name, (int)(number / 1000),
                         (int)(number % 1000));
    else
        fb_buffer_printf(out, "%s %" PRId64 "\n", key->name, number);
}

void fbi_parameters_write(const struct parameters *parameters, struct fb_buffer *out)
{
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++) {
        const void *field = (const char *)parameters + key->offset;
        if (key->syntax != TEXT && key->syntax != STYLE)
            write_number(key, *(const int64_t *)field, out);
        else if (*(const char *)field)
            fb_buffer_printf(out, "%s %s\n", key->name, (const char *)field);
    }
}
