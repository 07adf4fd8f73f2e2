/* origins.h - a list of web origins, such as `https://mud.example.org`. Any thread.
 * The list is text: each origin as a browser would send it, with a space after it. */
#ifndef SERVER_CONFIG_ORIGINS_H
#define SERVER_CONFIG_ORIGINS_H

#include <firebreak/error.h>

enum { ORIGINS_SIZE = 2048 };

/* `text` is `off`, or origins with spaces or commas between them, perhaps in square brackets. */
bool origins_parse(const char *text, char list[ORIGINS_SIZE], struct fb_error *error);

bool origins_include(const char *list, const char *origin);

/* Whether a `Host` header names the host of one of them, on any port. */
bool origins_include_host(const char *list, const char *host);

#endif
