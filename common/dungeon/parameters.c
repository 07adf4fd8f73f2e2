/* The parameters of a level: reading them, writing them, and finding them on an exit. */
#include "common/dungeon/dungeon.h"

#include "common/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"

/* Limits that no real dungeon reaches, and that keep a level times its increase from
 * overflowing. */
enum { MAX_LEVEL = 1000000000, MAX_INCREASE = 1000 };

enum syntax { WHOLE, CLAMPED, THOUSANDTHS, LAYOUT, TEXT, STYLE, IGNORED };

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
    {"darkness", CLAMPED, FIELD(darkness), 0, FB_MAX_DARKNESS},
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

    /* Crossfire has these, and they make no difference here. */
    {.name = "layoutoptions1", .syntax = IGNORED},
    {.name = "layoutoptions2", .syntax = IGNORED},
    {.name = "decoroptions", .syntax = IGNORED},
    {.name = "multiple_floors", .syntax = IGNORED},
    {.name = "outdoor", .syntax = IGNORED},
    {.name = "link_source_map", .syntax = IGNORED},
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

/* -------------------------------------------------------------------------------------------------
 * Reading one value. */

static bool read_whole(const struct key *key, struct span value, int64_t *number,
                       struct fb_error *error)
{
    /* A number with more digits could overflow, and wrap round into the valid range. */
    return (value.length <= 18 && fbi_parse_integer(value, number) && *number >= key->least &&
            *number <= key->most) ||
           fb_fail(error, FB_INVALID, "is not a whole number from %" PRId64 " to %" PRId64,
                   key->least, key->most);
}

/* Fails on a bad value, but still sets `*number` to the valid number nearest to the value's leading
 * digits. A map's header treats its `darkness` in the same way. */
static bool read_clamped(const struct key *key, struct span value, int64_t *number,
                         struct fb_error *error)
{
    struct fb_error cause;
    if (read_whole(key, value, number, &cause))
        return true;
    int64_t leading = strtoll(value.text, NULL, 10);
    *number = MAX(key->least, MIN(leading, key->most));
    return fb_fail(error, FB_INVALID, "%s; %" PRId64 " is used", cause.message, *number);
}

/* Reads a decimal fraction as thousandths. Floating point is avoided, because it could round
 * differently on another machine and so give a different level. */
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
    if (key->syntax == STYLE && memmem(value.text, value.length, "..", 2))
        return fb_fail(error, FB_INVALID, "leads out of its folder of styles");
    memcpy(text, value.text, value.length);
    text[value.length] = '\0';
    return true;
}

static bool read_value(const struct key *key, struct span value, struct parameters *parameters,
                       struct fb_error *error)
{
    void *field = (char *)parameters + key->offset;
    switch (key->syntax) {
    case WHOLE:
        return read_whole(key, value, field, error);
    case CLAMPED:
        return read_clamped(key, value, field, error);
    case THOUSANDTHS:
        return read_thousandths(key, value, field, error);
    case LAYOUT:
        return read_layout(value, field, error);
    case IGNORED:
        return true;
    default:
        return read_text(key, value, field, error);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Reading and writing the whole text. */

static const struct key *find_key(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (fbi_span_is(name, keys[i].name))
            return &keys[i];
    return NULL;
}

struct entry {
    unsigned line;
    struct span name, value; /* The value may be empty. */
    const struct key *key;   /* NULL if the name is unknown. */
};

/* Steps to the next line that is neither blank nor a comment. Start from an entry of all zeroes. */
static bool next_entry(const char **text, struct entry *entry)
{
    while (**text) {
        const char *at = *text + strspn(*text, BLANKS);
        struct span name = {at, strcspn(at, BLANKS "\n")};
        at += name.length;
        at += strspn(at, BLANKS);
        struct span value = {at, strcspn(at, "\n")};
        *text = at + value.length + (at[value.length] == '\n');
        while (value.length > 0 && strchr(BLANKS, at[value.length - 1]))
            value.length--;
        *entry = (struct entry){entry->line + 1, name, value, find_key(name)};
        if (name.length > 0 && name.text[0] != '#')
            return true;
    }
    return false;
}

static bool gives_value(const struct entry *entry)
{
    return entry->key && entry->value.length > 0;
}

static bool read_entry(const struct entry *entry, struct parameters *parameters,
                       struct fb_error *error)
{
    struct fb_error cause;
    return read_value(entry->key, entry->value, parameters, &cause) ||
           fb_fail(error, FB_INVALID, "`%s %.*s` %s", entry->key->name, SPAN_ARGS(entry->value),
                   cause.message);
}

bool fbi_parameters_read(const char *text, struct parameters *parameters, struct fb_error *error)
{
    *parameters = (struct parameters){0};
    struct fb_error fault;
    for (struct entry entry = {0}; next_entry(&text, &entry);)
        if (gives_value(&entry) && !read_entry(&entry, parameters, &fault) &&
            entry.key->syntax != CLAMPED)
            return fb_fail(error, FB_INVALID, "%s", fault.message);
    return true;
}

static void warn_of_unknown(struct span name, const struct fb_warning_sink *warnings,
                            const char *file, unsigned line)
{
    char word[81];
    snprintf(word, sizeof word, "%.*s", SPAN_ARGS(name));
    struct suggestion suggestion = {.wanted = word};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        fbi_suggestion_consider(&suggestion, keys[i].name);
    if (fbi_suggestion_is_close(&suggestion))
        fb_warn(warnings, "unknown-parameter", file, line,
                "unknown dungeon parameter `%s` is ignored; did you mean `%s`?", word,
                suggestion.best);
    else
        fb_warn(warnings, "unknown-parameter", file, line,
                "unknown dungeon parameter `%s` is ignored", word);
}

void fbi_parameters_check(const char *text, struct parameters *parameters,
                          const struct fb_warning_sink *warnings, const char *file, unsigned line)
{
    *parameters = (struct parameters){0};
    struct fb_error fault;
    for (struct entry entry = {0}; next_entry(&text, &entry);) {
        if (!entry.key)
            warn_of_unknown(entry.name, warnings, file, line + entry.line);
        else if (entry.value.length == 0)
            fb_warn(warnings, "no-value", file, line + entry.line,
                    "the dungeon parameter `%s` has no value, and is ignored", entry.key->name);
        else if (!read_entry(&entry, parameters, &fault))
            fb_warn(warnings, "bad-dungeon", file, line + entry.line, "%s", fault.message);
    }
}

/* A line counts only if its value is valid, because a message for players may also begin with a
 * key, as "darkness falls" does. */
unsigned fb_dungeon_find_parameter(const char *message)
{
    const char *text = message ? message : "";
    struct parameters scratch;
    struct fb_error ignored;
    int64_t number;
    for (struct entry entry = {0}; next_entry(&text, &entry);)
        if (gives_value(&entry) &&
            (entry.key->syntax == IGNORED ? fbi_parse_integer(entry.value, &number)
                                          : read_entry(&entry, &scratch, &ignored)))
            return entry.line;
    return 0;
}

unsigned fbi_parameters_line_of(const char *text, const char *name)
{
    unsigned found = 0;
    for (struct entry entry = {0}; next_entry(&text, &entry);)
        if (gives_value(&entry) && strcmp(entry.key->name, name) == 0)
            found = entry.line;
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
        if (key->syntax == IGNORED)
            continue;
        const void *field = (const char *)parameters + key->offset;
        if (key->syntax != TEXT && key->syntax != STYLE)
            write_number(key, *(const int64_t *)field, out);
        else if (*(const char *)field)
            fb_buffer_printf(out, "%s %s\n", key->name, (const char *)field);
    }
}

/* -------------------------------------------------------------------------------------------------
 * From an exit to the parameters of the level behind it. */

/* The last step of a path, without the numbers at its end: "/scorn/mostrai2" gives "mostrai". */
static void name_after(const char *path, char *name, size_t size)
{
    size_t length = 0, kept = 0;
    for (const char *at = strrchr(path, '/') + 1; *at && length + 1 < size; at++) {
        bool is_letter = (*at >= 'a' && *at <= 'z') || (*at >= 'A' && *at <= 'Z');
        if (is_letter || (*at >= '0' && *at <= '9') || *at == '_')
            name[length++] = *at;
        kept = is_letter ? length : kept;
    }
    name[kept] = '\0';
    if (kept == 0)
        snprintf(name, size, "level");
}

/* Resolves `path` in place, as the map at `from` would mean it. */
static bool resolve(const char *from, char path[FB_MAX_PATH], struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (!fb_path_resolve(from, path, resolved))
        return fb_fail(error, FB_INVALID, "the path `%.80s` is too long", path);
    stpcpy(path, resolved);
    return true;
}

bool fb_dungeon_describe(const char *message, const char *path, int x, int y,
                         struct fb_dungeon_level *level, struct fb_error *error)
{
    *level = (struct fb_dungeon_level){0};
    struct parameters parameters;
    if (!fbi_parameters_read(message ? message : "", &parameters, error))
        return false;
    parameters.version = GENERATOR_VERSION;
    parameters.origin = (struct map_square){.x = x, .y = y};
    if (!fb_path_resolve("/", path, parameters.origin.path) || strchr(path, '\n'))
        return fb_fail(error, FB_INVALID, "no exit could lead back to a map with this path");
    if (!parameters.entrance.path[0])
        parameters.entrance = parameters.origin;

    /* The final map is shared, even if the dungeon is entered from a player's own map. */
    const char *original = fb_path_split_private(parameters.origin.path, NULL);
    if (!resolve(path, parameters.entrance.path, error) ||
        (parameters.final_map[0] &&
         !resolve(original ? original : path, parameters.final_map, error)))
        return false;

    name_after(parameters.final_map[0] ? parameters.final_map : parameters.entrance.path,
               level->name, sizeof level->name);
    fbi_parameters_write(&parameters, &level->parameters);
    if (!level->parameters.failed)
        return true;
    fb_buffer_free(&level->parameters);
    return fb_fail_memory(error);
}
