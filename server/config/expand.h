/* expand.h - the folder that a path in the config means. */
#ifndef SERVER_CONFIG_EXPAND_H
#define SERVER_CONFIG_EXPAND_H

#include <firebreak/error.h>

#include <limits.h>

/* Replaces a leading `~` or `~USER`, and each `$NAME` or `${NAME}`, as a shell would. A path that
 * is then relative is taken from the folder of `file`, unless that is NULL. Fails with FB_INVALID
 * if a user or a variable is unknown. All of `path` is written, so that two can be compared as
 * bytes. */
bool expand_path(const char *text, const char *file, char path[PATH_MAX], struct fb_error *error);

#endif
