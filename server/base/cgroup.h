/* cgroup.h - the memory limit of the process's control group, and how much of it maps may take. Any
 * thread. */
#ifndef SERVER_BASE_CGROUP_H
#define SERVER_BASE_CGROUP_H

#include <stddef.h>

/* The lowest limit of a cgroup and of those above it, or 0 if there is none. `membership` is the
 * text of /proc/self/cgroup, and `mount` is where the cgroups are mounted. */
size_t cgroup_limit_in(const char *membership, const char *mount);

/* The same for this process. $FIREBREAK_CGROUPS names the mount, if that is not /sys/fs/cgroup. */
size_t cgroup_memory_limit(void);

/* What fb_policy.max_bytes should be, for maps to fit in `limit` beside `others` bytes. It is never
 * under CGROUP_LEAST_FOR_MAPS. */
size_t cgroup_room_for_maps(size_t limit, size_t others);

#define CGROUP_LEAST_FOR_MAPS ((size_t)1 << 20)

/* What a server takes as it runs, beyond what it had at its start: the store's page cache, the
 * dashboard's atlas and a map that is being compiled; and for each player, buffers here and in the
 * kernel. */
#define RUNNING_BYTES ((size_t)16 << 20)
#define PLAYER_BYTES ((size_t)64 << 10)

#endif
