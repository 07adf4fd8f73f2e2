/* timers.h - deadlines in a binary heap, so that a tick looks only at the ones that are due. One
 * thread at a time. The caller owns each timer, which must not move or be freed while it is set. */
#ifndef COMMON_BASE_TIMERS_H
#define COMMON_BASE_TIMERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zeroes is a timer that is not set. */
struct timer {
    int64_t due;
    size_t position; /* Its index in the heap, which starts at 1, or 0 if it is not set. */
};

struct timers {
    struct timer **heap;
    size_t count, capacity;
};

/* Makes room for `count` timers in all, so that setting one never fails. */
bool fbi_timers_make_room(struct timers *timers, size_t count);
void fbi_timers_free(struct timers *timers);

/* Sets or moves a timer. A `due` of 0 clears it. */
void fbi_timers_set(struct timers *timers, struct timer *timer, int64_t due);

/* The earliest timer if it is due by `now`, or NULL. It stays set. */
struct timer *fbi_timers_due(const struct timers *timers, int64_t now);

#endif
