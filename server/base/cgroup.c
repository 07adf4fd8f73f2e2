/* Reading the memory limit of a cgroup, of version 1 or 2. libuv's own function does not look at
 * the groups above the process's, and before 1.45 it knows only version 1. */
#include "server/base/cgroup.h"

#include "common/base/file.h"
#include "common/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For no limit, version 2 says `max`, and version 1 gives a number that is larger than this. */
#define UNLIMITED ((size_t)1 << 60)

static size_t read_limit(const char *folder, const char *name)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    struct fb_buffer text = {0};
    fbi_read_file(path, &text, 64, &(struct fb_error){0});
    size_t limit = strtoull(fb_buffer_text(&text), NULL, 10);
    fb_buffer_free(&text);
    return limit > 0 ? limit : UNLIMITED;
}

/* A container may see its own group at the mount, and none of the folders on the way to it. */
static size_t lowest_from(const char *mount, const char *group, int group_length, bool is_version_2)
{
    char folder[PATH_MAX];
    size_t lowest = UNLIMITED;
    if (snprintf(folder, sizeof folder, "%s%s%.*s", mount, is_version_2 ? "" : "/memory",
                 group_length, group) >= PATH_MAX)
        return lowest;
    for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(mount);
         end = strrchr(folder, '/')) {
        *end = '\0';
        size_t hard = read_limit(folder, is_version_2 ? "memory.max" : "memory.limit_in_bytes");
        size_t throttled = is_version_2 ? read_limit(folder, "memory.high") : UNLIMITED;
        lowest = MIN(lowest, MIN(hard, throttled));
    }
    return lowest;
}

/* Each line is `NUMBER:CONTROLLERS:GROUP`, and version 2's has no controllers. */
size_t cgroup_limit_in(const char *membership, const char *mount)
{
    size_t lowest = UNLIMITED;
    for (const char *line = membership; *line; line += strspn(line, "\n")) {
        const char *controllers = line + strcspn(line, ":\n");
        line += strcspn(line, "\n");
        bool is_version_2 = strncmp(controllers, "::", strlen("::")) == 0;
        if (!is_version_2 && strncmp(controllers, ":memory:", strlen(":memory:")) != 0)
            continue;
        const char *group = strchr(controllers + 1, ':') + 1;
        size_t limit = lowest_from(mount, group, (int)(line - group), is_version_2);
        lowest = MIN(lowest, limit);
    }
    return lowest < UNLIMITED ? lowest : 0;
}

size_t cgroup_memory_limit(void)
{
    const char *mount = getenv("FIREBREAK_CGROUPS");
    struct fb_buffer membership = {0};
    fbi_read_file("/proc/self/cgroup", &membership, 64 * KIB, &(struct fb_error){0});
    size_t limit =
        cgroup_limit_in(fb_buffer_text(&membership), mount && *mount ? mount : "/sys/fs/cgroup");
    fb_buffer_free(&membership);
    return limit;
}

/* Maps take more than they ask for: a third more on calloc, and more again once swapping has left
 * gaps between them. */
size_t cgroup_room_for_maps(size_t limit, size_t others)
{
    return MAX((limit - MIN(limit, others)) / 3 * 2, CGROUP_LEAST_FOR_MAPS);
}
