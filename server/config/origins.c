#include "server/config/origins.h"

#include "common/base/config_value.h"
#include "server/base/text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define SEPARATORS " \t\n,'\""
#define EXAMPLE "as in https://mud.example.org or http://localhost:8080"

/* How much of the text is a name or an address. What follows may be a port. */
static size_t host_length(const char *text)
{
    if (*text == '[') {
        size_t length = 1 + strspn(text + 1, "0123456789abcdefABCDEF:.");
        return length > 1 && text[length] == ']' ? length + 1 : 0;
    }
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("-._", text[length])))
        length++;
    return length;
}

/* A browser sends an origin in lower case, with no final slash and no default port. */
static bool append_origin(char *list, char *origin, struct fb_error *error)
{
    if (strchr(origin, '*'))
        return fb_fail(error, FB_INVALID, "`%s` has a wildcard; name each site, " EXAMPLE, origin);
    for (char *letter = origin; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool is_secure = strncmp(origin, "https://", strlen("https://")) == 0;
    if (!is_secure && strncmp(origin, "http://", strlen("http://")) != 0)
        return fb_fail(error, FB_INVALID,
                       "`%s` does not begin with http:// or https://; write it " EXAMPLE, origin);

    char *host = strchr(origin, '/') + 2, *path = strchr(host, '/');
    if (path && path[1])
        return fb_fail(error, FB_INVALID, "`%s` has a path; did you mean `%.*s`?", origin,
                       (int)(path - origin), origin);
    if (path)
        *path = '\0';
    char *end = host + host_length(host);
    long usual = is_secure ? 443 : 80, port = usual;
    if (end == host || (*end && (*end != ':' || !text_to_long(end + 1, 1, UINT16_MAX, &port))))
        return fb_fail(error, FB_INVALID, "`%s` has a bad host or port; write it " EXAMPLE, origin);
    *end = '\0';

    size_t used = strlen(list), room = ORIGINS_SIZE - used;
    int length = port == usual ? snprintf(list + used, room, "%s ", origin)
                               : snprintf(list + used, room, "%s:%ld ", origin, port);
    return (size_t)length < room || fb_fail(error, FB_INVALID, "the list is too long");
}

bool origins_parse(const char *text, char list[ORIGINS_SIZE], struct fb_error *error)
{
    memset(list, 0, ORIGINS_SIZE);
    if (fbi_config_is_off(text))
        return true;
    size_t length = strlen(text), brackets = *text == '[' && text[length - 1] == ']';
    char words[ORIGINS_SIZE], *rest;
    if (length >= sizeof words)
        return fb_fail(error, FB_INVALID, "the list is too long");
    snprintf(words, sizeof words, "%.*s", (int)(length - 2 * brackets), text + brackets);
    for (char *word = strtok_r(words, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest))
        if (!append_origin(list, word, error))
            return false;
    return true;
}

bool origins_include(const char *list, const char *origin)
{
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        if (length == strlen(origin) && strncasecmp(list, origin, length) == 0)
            return true;
    }
    return false;
}

bool origins_include_host(const char *list, const char *host)
{
    size_t length = host_length(host);
    if (host[length] &&
        (host[length] != ':' || !text_to_long(host + length + 1, 0, UINT16_MAX, &(long){0})))
        return false;
    while ((list = strstr(list, "://"))) {
        list += strlen("://");
        if (host_length(list) == length && strncasecmp(list, host, length) == 0)
            return true;
    }
    return false;
}
