#include "server/config/value.h"

#include <firebreak/backend.h>

#include "server/base/text.h"
#include "server/config/config.h"
#include "server/config/expand.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

static bool is_on(const char *text)
{
    return !strcasecmp(text, "on") || !strcasecmp(text, "yes") || !strcasecmp(text, "true");
}

static bool is_near(const char *text, const char *word)
{
    struct suggestion suggestion = {.wanted = text};
    fbi_suggestion_consider(&suggestion, word);
    return suggestion.distance <= 1;
}

static bool parse_switch(const char *text, bool *value, struct fb_error *error)
{
    *value = is_on(text);
    if (*value || fbi_config_is_off(text))
        return true;
    /* A word such as `of` is as near to one as to the other, and gets no suggestion. */
    bool near_on = is_near(text, "on") || is_near(text, "yes") || is_near(text, "true");
    bool near_off = is_near(text, "off") || is_near(text, "no") || is_near(text, "false");
    return fb_fail(error, FB_INVALID, "`%s` is neither on nor off%s", text,
                   near_on == near_off ? ""
                   : near_on           ? "; did you mean `on`?"
                                       : "; did you mean `off`?");
}

static bool parse_auto(const char *text, enum config_auto *value, struct fb_error *error)
{
    *value = is_on(text) ? CONFIG_IS_ON : fbi_config_is_off(text) ? CONFIG_IS_OFF : CONFIG_IS_AUTO;
    return *value != CONFIG_IS_AUTO || strcasecmp(text, "auto") == 0 ||
           fb_fail(error, FB_INVALID, "`%s` is none of `auto`, `on` and `off`%s", text,
                   is_near(text, "auto") ? "; did you mean `auto`?" : "");
}

static bool parse_gates(const char *text, bool *need_signals, struct fb_error *error)
{
    *need_signals = strcasecmp(text, "signal") == 0;
    if (*need_signals || strcasecmp(text, "walk") == 0)
        return true;
    return fb_fail(error, FB_INVALID, "`%s` is neither `walk` nor `signal`%s", text,
                   is_near(text, "walk")     ? "; did you mean `walk`?"
                   : is_near(text, "signal") ? "; did you mean `signal`?"
                                             : "");
}

static bool is_ipv6(const char *text)
{
    return uv_ip6_addr(text, 0, &(struct sockaddr_in6){0}) == 0;
}

/* No one address is suggested, as that would decide who can connect. */
static bool refuse_host(const char *text, const char *host, long port, struct fb_error *error)
{
    if (is_ipv6(host))
        return fb_fail(error, FB_INVALID,
                       "an IPv6 address goes in brackets and quotes: write '[%s]:%ld'", host, port);
    if (is_ipv6(text))
        return fb_fail(error, FB_INVALID, "`%s` has no port; give one as in '[%s]:4000'", text,
                       text);
    return fb_fail(error, FB_INVALID,
                   "`%s` is not an IP address, and names are not looked up; `127.0.0.1:%ld` is for "
                   "this machine only, and `0.0.0.0:%ld` for anyone",
                   *host ? host : text, port, port);
}

/* HOST:PORT, [IPv6]:PORT, or a port alone, which is on loopback. No name is looked up. */
static bool parse_address(const char *text, listen_address *value, struct fb_error *error)
{
    memset(value, 0, sizeof *value);
    if (fbi_config_is_off(text))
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
        return refuse_host(text, host, port, error);
    return true;
}

/* Other keys take `off`, but here it would quietly make a folder of that name. */
static bool parse_path(const char *text, const char *file, char *value, struct fb_error *error)
{
    if (!expand_path(text, file, value, error))
        return false;
    bool means_none = fbi_config_is_off(text) || strcasecmp(text, "none") == 0;
    return !means_none || access(value, F_OK) == 0 ||
           fb_fail(error, FB_INVALID,
                   "this cannot be turned off; for a folder of that name, write `./%s`", text);
}

static bool parse_cache(const char *text, const char *file, struct cache_setting *value,
                        struct fb_error *error)
{
    memset(value, 0, sizeof *value);
    value->place = is_on(text)                                                ? CACHE_IN_STATE
                   : fbi_config_is_off(text) || strcasecmp(text, "none") == 0 ? CACHE_OFF
                                                                              : CACHE_AT_PATH;
    return value->place != CACHE_AT_PATH || expand_path(text, file, value->path, error);
}

bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error)
{
    if (!*text)
        return fb_fail(error, FB_INVALID, "the value is missing");
    switch (rule->type) {
    case CONFIG_PATH:
        memset(value, 0, PATH_MAX);
        return (rule->may_be_off && fbi_config_is_off(text)) ||
               parse_path(text, file, value, error);
    case CONFIG_MAP:
        memset(value, 0, FB_MAX_PATH);
        return fb_path_resolve("/", text, value) ||
               fb_fail(error, FB_INVALID, "the map path is too long");
    case CONFIG_SWITCH:
        return parse_switch(text, value, error);
    case CONFIG_AUTO:
        return parse_auto(text, value, error);
    case CONFIG_ORIGINS:
        return origins_parse(text, value, error);
    case CONFIG_GATES:
        return parse_gates(text, value, error);
    case CONFIG_CACHE:
        return parse_cache(text, file, value, error);
    case CONFIG_ADDRESS:
        return parse_address(text, value, error);
    case CONFIG_BACKEND:
        return fbi_config_parse_backend(text, fb_registry_at, &(struct fb_registry){0}, value,
                                        error);
    default:
        return fbi_config_parse_number(rule, text, value, error);
    }
}
