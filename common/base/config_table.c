/* Filling a struct from YAML by a table of keys. Most of the code is for mistakes: each is reported
 * with its line, its cause and, where possible, what was probably meant. */
#include "common/base/config_table.h"

#include <firebreak/clock.h>

#include "common/base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Reading one value: a number with its unit, a path, or the name of a backend. */

struct unit {
    const char *name;
    double size;
};

/* Each list of units begins with this many that messages may use, from the smallest up. */
enum { USUAL_UNITS = 4 };

static const struct unit durations[] = {
    {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"min", 6e4}, {"sec", 1e3}, {"d", 864e5}, {0},
};
static const struct unit sizes[] = {
    {"B", 1},      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"M", 0x1p20}, {"K", 0x1p10},
    {"G", 0x1p30}, {"MB", 1e6},     {"kB", 1e3},     {"GB", 1e9},     {"", 1},       {0},
};
static const struct unit counts[] = {{"", 1}, {0}};

/* Spellings that are refused, each with the unit to suggest. Suggesting the unit that is spelt most
 * alike could be wrong by a factor of a thousand. */
static const char *const synonyms[][2] = {
    {"msec", "ms"}, {"milli", "ms"}, {"millisecond", "ms"}, {"sec", "s"},  {"second", "s"},
    {"min", "m"},   {"minute", "m"}, {"hr", "h"},           {"hour", "h"}, {"day", "d"},
    {"byte", "B"},  {"Ki", "KiB"},   {"KiB", "KiB"},        {"Mi", "MiB"}, {"MiB", "MiB"},
    {"Gi", "GiB"},  {"GiB", "GiB"},  {"kB", "kB"},          {"MB", "MB"},  {"GB", "GB"},
};

static const struct unit *find_unit(const struct unit *units, const char *name)
{
    while (units->name && strcasecmp(units->name, name) != 0)
        units++;
    return units->name ? units : NULL;
}

bool fbi_config_is_off(const char *text)
{
    return !strcasecmp(text, "off") || !strcasecmp(text, "no") || !strcasecmp(text, "false");
}

/* Writes `number` as a config file would, in the largest usual unit that divides it exactly. */
static struct short_text spell_number(const struct unit *units, int64_t number)
{
    const struct unit *unit = units == counts || number == 0 ? units : units + USUAL_UNITS - 1;
    while (number % (int64_t)unit->size != 0)
        unit--;
    return fbi_short_text("%lld%s", (long long)(number / (int64_t)unit->size), unit->name);
}

static bool refuse_unit(const struct unit *units, const char *text, const char *digits,
                        const char *name, struct fb_error *error)
{
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        size_t length = strlen(synonyms[i][0]);
        if (strncasecmp(name, synonyms[i][0], length) == 0 && find_unit(units, synonyms[i][1]) &&
            (!name[length] || strcasecmp(name + length, "s") == 0))
            return fb_fail(error, FB_INVALID, "`%s` has an unknown unit; did you mean `%s%s`?",
                           text, digits, synonyms[i][1]);
    }
    if (*name)
        return fb_fail(
            error, FB_INVALID,
            "`%s` has an unknown unit; give one number, such as 1.5, and then %s, %s, %s or %s",
            text, units[0].name, units[1].name, units[2].name, units[3].name);
    return fb_fail(error, FB_INVALID, "`%s` has no unit; write `%sms`, `%ss`, `%sm` or `%sh`", text,
                   digits, digits, digits, digits);
}

static bool refuse_number(const struct config_rule *rule, const char *text, struct fb_error *error)
{
    const char *expected = rule->type == CONFIG_DURATION ? "a duration such as 120ms, 60s or 5m"
                           : rule->type == CONFIG_BYTES  ? "a size such as 16KiB or 256MiB"
                                                         : "a whole number";
    struct suggestion off = {.wanted = text};
    fbi_suggestion_consider(&off, "off");
    return fb_fail(error, FB_INVALID, "`%s` is not %s%s", text, expected,
                   !rule->may_be_off               ? ""
                   : fbi_suggestion_is_close(&off) ? "; did you mean `off`?"
                                                   : ", or `off`");
}

/* The host's locale may have a decimal comma. glibc allocates nothing for the "C" locale. */
static double read_decimal(const char *digits, char **rest)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    double value = strtod_l(digits, rest, plain);
    freelocale(plain);
    return value;
}

static bool parse_number(const struct config_rule *rule, const char *text, int64_t *number,
                         struct fb_error *error)
{
    const struct unit *units = rule->type == CONFIG_DURATION ? durations
                               : rule->type == CONFIG_BYTES  ? sizes
                                                             : counts;
    /* YAML lets underscores group the digits. */
    char digits[32];
    size_t length = 0, end = strspn(text, units == counts ? "+-0123456789_" : "+-0123456789_.");
    for (size_t i = 0; i < end && length + 1 < sizeof digits; i++)
        if (text[i] != '_')
            digits[length++] = text[i];
    digits[length] = '\0';
    char *rest;
    double value = read_decimal(digits, &rest);
    const char *name = text + end + strspn(text + end, " ");
    if (rest == digits || *rest || (units == counts && *name))
        return refuse_number(rule, text, error);

    const struct unit *unit = find_unit(units, name);
    if (!unit && (*name || value != 0))
        return refuse_unit(units, text, digits, name, error);

    value *= unit ? unit->size : 0;
    if (value < (double)rule->least || value > (double)rule->most)
        return fb_fail(
            error, FB_INVALID, "`%s` is too %s; the nearest valid value is %s%s", text,
            value < (double)rule->least ? "small" : "large",
            spell_number(units, value < (double)rule->least ? rule->least : rule->most).text,
            rule->may_be_off ? ", or use `off`" : "");
    *number = (int64_t)(value + 0.5);
    return true;
}

bool fbi_config_parse_number(const struct config_rule *rule, const char *text, void *value,
                             struct fb_error *error)
{
    bool off = rule->may_be_off && fbi_config_is_off(text);
    int64_t number = 0;
    if (!off && !parse_number(rule, text, &number, error))
        return false;
    if (rule->type == CONFIG_DURATION)
        *(int64_t *)value = off ? FB_NEVER : number;
    else if (rule->type == CONFIG_SQUARE)
        *(int *)value = off ? -1 : (int)number;
    else if (rule->type == CONFIG_BLOCKS)
        *(unsigned *)value = (unsigned)number;
    else
        *(size_t *)value = (size_t)number;
    return true;
}

bool fbi_config_resolve_path(const char *text, const char *file, char path[PATH_MAX],
                             struct fb_error *error)
{
    const char *slash = file && text[0] != '/' ? strrchr(file, '/') : NULL;
    memset(path, 0, PATH_MAX);
    return snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash - file) + 1 : 0,
                    slash ? file : "", text) < PATH_MAX ||
           fb_fail(error, FB_INVALID, "the path is too long");
}

bool fbi_config_resolve_backend(const char *text, const char *file, char name[PATH_MAX],
                                struct fb_error *error)
{
    char path[PATH_MAX];
    if (!fbi_config_resolve_path(text, file, path, error))
        return false;
    bool is_file = fbi_config_names_library(text) && (strchr(text, '/') || access(path, F_OK) == 0);
    return fbi_config_resolve_path(is_file ? path : text,
                                   is_file && !strchr(path, '/') ? "./" : NULL, name, error);
}

/* -------------------------------------------------------------------------------------------------
 * Finding an entry's key, and storing or refusing the entry. */

const struct config_key *fbi_config_find_key(const struct config_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->keys[i].name, name) == 0)
            return &table->keys[i];
    return NULL;
}

const struct config_key *fbi_config_find_section(const struct config_table *table, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < table->count; i++)
        if (strncmp(table->keys[i].name, name, length) == 0 && table->keys[i].name[length] == '.')
            return &table->keys[i];
    return NULL;
}

bool fbi_config_fail_at(struct config_origin origin, const char *key, const char *cause,
                        struct fb_error *error)
{
    if (origin.line > 0)
        return fb_fail(error, FB_INVALID, "%s:%u: %s: %s", origin.where, origin.line, key, cause);
    if (origin.where)
        return fb_fail(error, FB_INVALID, "%s: %s: %s", origin.where, key, cause);
    return fb_fail(error, FB_INVALID, "%s: %s", key, cause);
}

static const char *leaf_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Whether the best candidate is only a typo away. Two edits can turn `max` into `min`, so a word
 * that is two edits away counts only if its first two letters match. */
static bool is_typo(const struct suggestion *suggestion)
{
    return suggestion->distance <= 1 ||
           (suggestion->distance == 2 &&
            strncasecmp(leaf_of(suggestion->wanted), leaf_of(suggestion->best), 2) == 0);
}

/* Lists the keys and sections that lie directly in the section of `name`. */
static void list_siblings(const struct config_table *table, const char *name, struct fb_buffer *out)
{
    size_t start = (size_t)(leaf_of(name) - name);
    const char *last = "";
    for (size_t i = 0; i < table->count; i++) {
        const char *key = table->keys[i].name;
        if (strncmp(key, name, start) != 0)
            continue;
        size_t length = strcspn(key + start, ".");
        if (strncmp(key + start, last, length + 1) != 0)
            fb_buffer_printf(out, "%s%.*s", *last ? ", " : "; the keys here are ", (int)length,
                             key + start);
        last = key + start;
    }
}

/* Fails with "unknown key", and suggests the first of these that exists: a key of the same section
 * that ends in the given word (`limits.login_timeout` for `limits.timeout`), a key or section of
 * that name elsewhere, or one that is a typo away. */
static void refuse_unknown(const struct config_table *table, const char *name,
                           struct fb_error *cause)
{
    char sections[CONFIG_MAX_KEYS][32];
    const char *leaf = leaf_of(name), *misplaced = NULL, *longer = NULL;
    struct suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < table->count; i++) {
        const char *key = table->keys[i].name, *word = strrchr(key, '_');
        int start = (int)(leaf_of(key) - key);
        snprintf(sections[i], sizeof sections[i], "%.*s", start - (start > 0), key);
        fbi_suggestion_consider(&nearest, key);
        if (start > 0)
            fbi_suggestion_consider(&nearest, sections[i]);
        if (strcmp(leaf_of(key), leaf) == 0)
            misplaced = key;
        else if (start > 0 && strcmp(leaf_of(sections[i]), leaf) == 0)
            misplaced = sections[i];
        else if (word && strcmp(word + 1, leaf) == 0 && strncmp(key, name, (size_t)start) == 0)
            longer = key;
    }

    const char *meant = longer              ? longer
                        : misplaced         ? misplaced
                        : is_typo(&nearest) ? nearest.best
                                            : NULL;
    struct fb_buffer hint = {0};
    if (meant)
        fb_buffer_printf(&hint, "; did you mean `%s`?", meant);
    else
        list_siblings(table, name, &hint);
    fb_fail(cause, FB_INVALID, "unknown key%s", fb_buffer_text(&hint));
    fb_buffer_free(&hint);
}

/* A YAML null is refused, because the writer might have meant the default, `off`, or by `~` the
 * home folder. */
static void refuse_null(const struct config_rule *rule, const char *value, struct fb_error *cause)
{
    const char *hint =
        rule->may_be_off || rule->type == CONFIG_ADDRESS || rule->type == CONFIG_SWITCH
            ? ", or write `off` to turn it off"
        : rule->type != CONFIG_PATH || !*value ? ""
        : *value == '~'                        ? ", or write `~/` for the home folder"
                        : ", or put `./` before it for a folder of that name";
    if (*value)
        fb_fail(
            cause, FB_INVALID,
            "the value is missing, as `%s` means none in YAML; leave the key out for its default%s",
            value, hint);
    else
        fb_fail(cause, FB_INVALID, "the value is missing; leave the key out for its default%s",
                hint);
}

/* Refuses a plain value where a section belongs. That happens when a section's only line lacks its
 * `: `, so the value's first word may be the key that was meant. If it is no key, the section's
 * `first` key is suggested. */
static void refuse_value_of_section(const struct config_table *table,
                                    const struct yaml_entry *entry, const struct config_key *first,
                                    struct fb_error *cause)
{
    char name[128];
    snprintf(name, sizeof name, "%s.%.*s", entry->key, (int)strcspn(entry->value, ":= "),
             entry->value);
    if (fbi_config_find_key(table, name) || fbi_config_find_section(table, name))
        fb_fail(cause, FB_INVALID, "this is a section; for `%s`, " EXPECTED_KEY_AND_VALUE, name);
    else
        fb_fail(cause, FB_INVALID, "this is a section; did you mean `%s`?", first->name);
}

bool fbi_config_fill(void *context, const struct yaml_entry *entry)
{
    const struct config_reader *reader = context;
    const struct config_table *table = reader->table;
    struct config_origin origin = {reader->where, reader->is_file ? entry->line : 0};
    const struct config_key *key = fbi_config_find_key(table, entry->key);
    const struct config_key *member = fbi_config_find_section(table, entry->key);
    struct fb_error cause = {0};
    bool is_null = entry->shape == SHAPE_VALUE &&
                   (entry->is_literal ? !*entry->value : fbi_yaml_is_null(entry->value));
    if (member && (entry->shape == SHAPE_SECTION || is_null))
        return true;

    if (member) {
        refuse_value_of_section(table, entry, member, &cause);
    } else if (!key) {
        refuse_unknown(table, entry->key, &cause);
    } else if (entry->shape == SHAPE_LIST && key->rule.type == CONFIG_ADDRESS) {
        fb_fail(&cause, FB_INVALID,
                "expected a single value, not a list; an IPv6 address needs a "
                "port and quotes, as in '[::1]:4000'");
    } else if (entry->shape != SHAPE_VALUE && !entry->items && key->rule.type == CONFIG_ORIGINS) {
        fb_fail(&cause, FB_INVALID, "expected a list of values, as in [https://mud.example.org]");
    } else if (entry->shape != SHAPE_VALUE && key->rule.type != CONFIG_ORIGINS) {
        fb_fail(&cause, FB_INVALID, "expected a single value, not a %s",
                entry->shape == SHAPE_LIST ? "list" : "section");
    } else if (reader->is_file && reader->origins[key - table->keys].line > 0) {
        fb_fail(&cause, FB_INVALID, "already set on line %u",
                reader->origins[key - table->keys].line);
    } else if (is_null) {
        refuse_null(&key->rule, entry->value, &cause);
    } else if (entry->runs_on_to && reader->is_file) {
        origin.line = entry->runs_on_to;
        fb_fail(&cause, FB_INVALID,
                "this line's indentation makes it part of the value on line "
                "%u; " EXPECTED_KEY_AND_VALUE,
                entry->line);
    } else if (reader->parse(reader, &key->rule, entry->items ? entry->items : entry->value,
                             (char *)reader->values + key->offset, &cause)) {
        reader->origins[key - table->keys] = origin;
        return true;
    }
    return fbi_config_fail_at(origin, entry->key, cause.message, reader->error);
}

bool fbi_config_blame_heap(const struct config_table *table, const struct config_origin *origins,
                           const struct fb_heap_options *heap, const char *cause,
                           struct fb_error *error)
{
    const struct config_key *culprit = fbi_config_find_key(table, "allocator.batch");
    if (heap->batch <= heap->high)
        culprit = fbi_config_find_key(table, "allocator.block_size");
    else if (!origins[culprit - table->keys].where)
        culprit = fbi_config_find_key(table, "allocator.high");
    return fbi_config_fail_at(origins[culprit - table->keys], culprit->name, cause, error);
}
