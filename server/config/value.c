#include "server/config/value.h"

#include <firebreak/backend.h>

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/config/config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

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

static bool is_off(const char *text)
{
    return !strcasecmp(text, "off") || !strcasecmp(text, "no") || !strcasecmp(text, "false");
}

static bool is_on(const char *text)
{
    return !strcasecmp(text, "on") || !strcasecmp(text, "yes") || !strcasecmp(text, "true");
}

static struct short_text show(enum config_type type, int64_t number)
{
    if (type == CONFIG_DURATION)
        return text_duration(number);
    if (type == CONFIG_BYTES)
        return text_bytes((size_t)number);
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%lld", (long long)number);
    return text;
}

static bool refuse_number(const struct config_rule *rule, const char *text, struct fb_error *error)
{
    const char *expected = rule->type == CONFIG_DURATION ? "a duration such as 120ms, 60s or 5m"
                           : rule->type == CONFIG_BYTES  ? "a size such as 16KiB or 256MiB"
                                                         : "a whole number";
    struct suggestion off = {.wanted = text};
    suggestion_consider(&off, "off");
    return fb_fail(error, FB_INVALID, "`%s` is not %s%s", text, expected,
                   !rule->may_be_off           ? ""
                   : suggestion_is_close(&off) ? "; did you mean `off`?"
                                               : ", or `off`");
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
    double value = strtod(digits, &rest);
    const char *name = text + end + strspn(text + end, " ");
    if (rest == digits || *rest || (units == counts && *name))
        return refuse_number(rule, text, error);

    struct suggestion suggestion = {.wanted = name};
    const struct unit *unit = units;
    for (; unit->name && strcasecmp(unit->name, name) != 0; unit++)
        suggestion_consider(&suggestion, *unit->name ? unit->name : "B");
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

static bool store_number(const struct config_rule *rule, const char *text, void *value,
                         struct fb_error *error)
{
    bool off = rule->may_be_off && is_off(text);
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

static bool parse_switch(const char *text, bool *value, struct fb_error *error)
{
    *value = is_on(text);
    if (*value || is_off(text))
        return true;
    struct suggestion suggestion = {.wanted = text};
    suggestion_consider(&suggestion, "off");
    suggestion_consider(&suggestion, "on");
    return fb_fail(error, FB_INVALID, "`%s` is neither on nor off; did you mean `%s`?", text,
                   suggestion.best);
}

static bool parse_backend(const char *text, const struct fb_backend **value, struct fb_error *error)
{
    struct suggestion suggestion = {.wanted = text};
    struct fb_buffer choices = {0};
    for (size_t i = 0; (*value = fb_backend_at(i)) && strcasecmp((*value)->name, text) != 0; i++) {
        suggestion_consider(&suggestion, (*value)->name);
        fb_buffer_printf(&choices, "%s%s", i > 0 ? ", " : "", (*value)->name);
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

/* HOST:PORT, [IPv6]:PORT, or a port alone, which is on loopback. No name is looked up. */
static bool parse_address(const char *text, listen_address *value, struct fb_error *error)
{
    memset(value, 0, sizeof *value);
    if (is_off(text))
        return true;

    char host[64] = "127.0.0.1";
    const char *colon = strrchr(text, ':');
    bool is_v6 = colon && text[0] == '[' && colon[-1] == ']';
    if (colon && strncmp(text, "localhost:", strlen("localhost:")) != 0)
        snprintf(host, sizeof host, "%.*s", (int)(colon - text) - 2 * is_v6, text + is_v6);
    long port;
    if (!text_to_long(colon ? colon + 1 : text, 0, UINT16_MAX, &port))
        return fb_fail(error, FB_INVALID,
                       "`%s` has no port from 0 to 65535; give one as in 127.0.0.1:4000, or `off`",
                       text);
    if ((is_v6 ? uv_ip6_addr(host, (int)port, (struct sockaddr_in6 *)value)
               : uv_ip4_addr(host, (int)port, (struct sockaddr_in *)value)) != 0)
        return fb_fail(error, FB_INVALID,
                       "`%s` is not an IP address; did you mean `127.0.0.1:%ld`?", host, port);
    return true;
}

static bool parse_path(const char *text, const char *file, char *value, struct fb_error *error)
{
    const char *slash = file && text[0] != '/' ? strrchr(file, '/') : NULL;
    const char *base = file;
    int base_length = slash ? (int)(slash - file) + 1 : 0;
    const char *home = getenv("HOME");
    if (text[0] == '~' && text[1] == '/' && home) {
        base = home;
        base_length = (int)strlen(base);
        text++;
    }
    memset(value, 0, PATH_MAX);
    return snprintf(value, PATH_MAX, "%.*s%s", base_length, base ? base : "", text) < PATH_MAX ||
           fb_fail(error, FB_INVALID, "the path is too long");
}

bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error)
{
    if (!*text)
        return fb_fail(error, FB_INVALID, "the value is missing");
    switch (rule->type) {
    case CONFIG_PATH:
        return parse_path(text, file, value, error);
    case CONFIG_MAP:
        memset(value, 0, FB_MAX_PATH);
        return fb_path_resolve("/", text, value) ||
               fb_fail(error, FB_INVALID, "the map path is too long");
    case CONFIG_SWITCH:
        return parse_switch(text, value, error);
    case CONFIG_ADDRESS:
        return parse_address(text, value, error);
    case CONFIG_BACKEND:
        return parse_backend(text, value, error);
    default:
        return store_number(rule, text, value, error);
    }
}
