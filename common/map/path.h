/* path.h - comparing paths. fb_path_resolve() is in firebreak/map.h. */
#ifndef COMMON_MAP_PATH_H
#define COMMON_MAP_PATH_H

#include <stdbool.h>

/* Whether `path` is `prefix` or lies below it. Both are absolute, and hold no `.` or `..`. */
bool fbi_path_is_under(const char *path, const char *prefix);

#endif
