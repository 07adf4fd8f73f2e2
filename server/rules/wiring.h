/* wiring.h - the mechanisms of one map: by group, and those that are having turns.
 *
 * It is part of the map's actor list, and comes and goes with that. All that must last is in the
 * objects. It is made from the map's marks, so neither a load nor a signal searches the map.
 * All zeroes is an empty one. Loop thread only. */
#ifndef SERVER_RULES_WIRING_H
#define SERVER_RULES_WIRING_H

#include <firebreak/handle.h>

#include "common/base/array.h"

struct behaviour;

struct wired {
    const struct behaviour *row;
    struct fb_handle self;
    int32_t group;  /* Its `connected`. */
    uint32_t order; /* In which it was added. */
    float energy;
    bool runs;

    /* Kept in a group's first member: the signals that it has had in the chain of that number. */
    uint8_t signals;
    uint64_t chain;
};

struct wiring {
    ARRAY(struct wired) members; /* Sorted by group, and then by order. */
    ARRAY(uint32_t) running;     /* The index of each member that runs. */
    bool is_made, loop_was_logged;
};

/* Borrowed until a member is next added. It is empty if `first` is `end`. */
struct group {
    struct wired *first, *end;
};

/* Adds a member. Call wiring_sort() after the last, and before any other call. */
void wiring_add(struct wiring *wiring, const struct behaviour *row, struct fb_handle self,
                int32_t group);
void wiring_sort(struct wiring *wiring);

struct group wiring_group(const struct wiring *wiring, int32_t group);

/* Returns NULL if it is not a member of that group. */
struct wired *wiring_find(const struct wiring *wiring, int32_t group, struct fb_handle self);

/* Gives a member turns, unless it has them. */
void wiring_start(struct wiring *wiring, struct wired *member);

/* Takes the member at this index of `running` out of it, and puts the last in its place. */
void wiring_stop(struct wiring *wiring, size_t index);

/* One act sets off one chain of effects, in which a group hears only so many signals. That is what
 * ends a loop. The second call counts a signal, and returns false if the group has had its fill. */
bool group_can_hear(struct group group, uint64_t chain);
bool group_count_signal(struct group group, uint64_t chain);

void wiring_free(struct wiring *wiring);

#endif
