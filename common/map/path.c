/* Map paths. They are resolved as text, without asking the file system. */
#include "common/map/map.h"

#include <firebreak/lifetime.h>

#include <stdio.h>
#include <string.h>

static size_t without_last(const char *path, size_t length)
{
    while (length > 0 && path[--length] != '/')
        continue;
    return length;
}

static bool append_steps(char path[FB_MAX_PATH], size_t *length, const char *steps)
{
    while (*steps) {
        size_t size = strcspn(steps, "/");
        if (size == 2 && steps[0] == '.' && steps[1] == '.') {
            *length = without_last(path, *length);
        } else if (size > 1 || (size == 1 && steps[0] != '.')) {
            if (*length + 1 + size >= FB_MAX_PATH)
                return false;
            path[(*length)++] = '/';
            memcpy(path + *length, steps, size);
            *length += size;
        }
        steps += size + (steps[size] == '/');
    }
    return true;
}

bool fb_path_resolve(const char *from, const char *target, char path[FB_MAX_PATH])
{
    size_t length = 0;
    if (target[0] != '/') {
        if (!append_steps(path, &length, from))
            return false;
        length = without_last(path, length);
    }
    if (!append_steps(path, &length, target))
        return false;
    if (length == 0)
        path[length++] = '/';
    path[length] = '\0';
    return true;
}

const char *fb_path_split_private(const char *path, char owner[FB_MAX_PATH])
{
    if (strncmp(path, "/~", 2) != 0)
        return NULL;
    const char *name = path + 2, *original = strchr(name, '/');
    if (!original || original == name || !original[1])
        return NULL;
    if (owner)
        snprintf(owner, FB_MAX_PATH, "%.*s", (int)(original - name), name);
    return original;
}

bool fb_path_make_private(const char *owner, const char *original, char path[FB_MAX_PATH])
{
    char resolved[FB_MAX_PATH];
    if (!*owner || strchr(owner, '/') || !fb_path_resolve("/", original, resolved) || !resolved[1])
        return false;
    const char *inner = fb_path_split_private(resolved, NULL);
    return snprintf(path, FB_MAX_PATH, "/~%s%s", owner, inner ? inner : resolved) < FB_MAX_PATH;
}

bool fbi_path_is_under(const char *path, const char *prefix)
{
    size_t length = strcmp(prefix, "/") == 0 ? 0 : strlen(prefix);
    return strncmp(prefix, path, length) == 0 && (path[length] == '/' || !path[length]);
}
