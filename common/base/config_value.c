#include "common/base/config_value.h"

#include <firebreak/clock.h>

#include "common/base/text.h"
#include "common/base/util.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    double size;
};

/* Each list begins with the units that messages use, from the smallest up. */
enum { USUAL_UNITS = 4 };

static const struct unit durations[] = {
    {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}, {"min", 6e4}, {"sec", 1e3}, {"d", 864e5}, {0},
};
static const struct unit sizes[] = {
    {"B", 1},      {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"M", 0x1p20}, {"K", 0x1p10},
    {"G", 0x1p30}, {"MB", 1e6},     {"kB", 1e3},     {"GB", 1e9},     {"", 1},       {0},
};
static const struct unit counts[] = {{"", 1}, {0}};

/* Other names for the same units. The nearest by spelling may be a thousand times too large. */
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

/* Exactly, and as a config may have it. */
static struct short_text show(const struct unit *units, int64_t number)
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
        return fb_fail(error, FB_INVALID, "`%s` is too %s; the nearest valid value is %s%s", text,
                       value < (double)rule->least ? "small" : "large",
                       show(units, value < (double)rule->least ? rule->least : rule->most).text,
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

bool fbi_config_parse_backend(const char *text, backend_lister *backend_at,
                              const struct fb_registry *registry, const struct fb_backend **value,
                              struct fb_error *error)
{
    struct suggestion suggestion = {.wanted = text};
    struct fb_buffer choices = {0};
    const struct fb_backend *backend;
    *value = NULL;
    for (size_t i = 0; (backend = backend_at(registry, i)); i++) {
        /* A host's backend may differ from another only in case, and then the case decides. */
        if (*value ? strcmp(backend->name, text) == 0 : strcasecmp(backend->name, text) == 0)
            *value = backend;
        fbi_suggestion_consider(&suggestion, backend->name);
        fb_buffer_printf(&choices, "%s%s", i > 0 ? ", " : "", backend->name);
    }
    if (!*value && strcasecmp(text, "jemalloc") == 0)
        fb_fail(error, FB_INVALID, "this program was built without jemalloc. The choices are %s",
                fb_buffer_text(&choices));
    else if (!*value && suggestion.distance > 1)
        fb_fail(error, FB_INVALID, "unknown backend `%s`. The choices are %s", text,
                fb_buffer_text(&choices));
    else if (!*value)
        fb_fail(error, FB_INVALID, "unknown backend `%s`; did you mean `%s`? The choices are %s",
                text, suggestion.best, fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return *value != NULL;
}
