#include "common/base/config_value.h"

#include <firebreak/clock.h>

#include "common/base/text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

struct unit {
    const char *name;
    double size;
};

/* The first of each list is the one that a message suggests. */
static const struct unit durations[] = {
    {"s", 1e3}, {"ms", 1}, {"m", 6e4}, {"h", 36e5}, {"min", 6e4}, {"sec", 1e3}, {"d", 864e5}, {0},
};
static const struct unit sizes[] = {
    {"MiB", 0x1p20}, {"KiB", 0x1p10}, {"GiB", 0x1p30}, {"M", 0x1p20}, {"K", 0x1p10}, {"G", 0x1p30},
    {"MB", 1e6},     {"kB", 1e3},     {"GB", 1e9},     {"B", 1},      {"", 1},       {0},
};
static const struct unit counts[] = {{"", 1}, {0}};

bool fbi_config_is_off(const char *text)
{
    return !strcasecmp(text, "off") || !strcasecmp(text, "no") || !strcasecmp(text, "false");
}

static struct short_text show(enum config_type type, int64_t number)
{
    if (type == CONFIG_DURATION)
        return fbi_text_duration(number);
    if (type == CONFIG_BYTES)
        return fbi_text_bytes((size_t)number);
    return fbi_short_text("%lld", (long long)number);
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

    struct suggestion suggestion = {.wanted = name};
    const struct unit *unit = units;
    for (; unit->name && strcasecmp(unit->name, name) != 0; unit++)
        fbi_suggestion_consider(&suggestion, *unit->name ? unit->name : "B");
    if (!unit->name && (*name || value != 0))
        return fb_fail(error, FB_INVALID, "`%s` has %s unit; did you mean `%s%s`?", text,
                       *name ? "an unknown" : "no", digits, suggestion.best);

    value *= unit->size;
    if (value < (double)rule->least || value > (double)rule->most)
        return fb_fail(
            error, FB_INVALID, "`%s` is too %s; the nearest valid value is %s%s", text,
            value < (double)rule->least ? "small" : "large",
            show(rule->type, value < (double)rule->least ? rule->least : rule->most).text,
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
    else if (!*value)
        fb_fail(error, FB_INVALID, "unknown backend `%s`; did you mean `%s`? The choices are %s",
                text, suggestion.best, fb_buffer_text(&choices));
    fb_buffer_free(&choices);
    return *value != NULL;
}
