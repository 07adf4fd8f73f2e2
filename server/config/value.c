#include "server/config/value.h"

#include <firebreak/backend.h>

#include "server/base/text.h"
#include "server/config/config.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static bool is_on(const char *text)
{
    return !strcasecmp(text, "on") || !strcasecmp(text, "yes") || !strcasecmp(text, "true");
}

static bool parse_switch(const char *text, bool *value, struct fb_error *error)
{
    *value = is_on(text);
    if (*value || fbi_config_is_off(text))
        return true;
    struct suggestion suggestion = {.wanted = text};
    fbi_suggestion_consider(&suggestion, "off");
    fbi_suggestion_consider(&suggestion, "on");
    return fb_fail(error, FB_INVALID, "`%s` is neither on nor off; did you mean `%s`?", text,
                   suggestion.best);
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
        return fbi_config_parse_backend(text, fb_registry_at, &(struct fb_registry){0}, value,
                                        error);
    default:
        return fbi_config_parse_number(rule, text, value, error);
    }
}
