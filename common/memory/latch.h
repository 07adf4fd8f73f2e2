/* latch.h - a lock for sections of a few dozen instructions that are almost never contended.
 *
 * It costs one locked instruction where a mutex costs two. No holder makes a system call. A waiter
 * sleeps and does not spin on, because the holder may be a worker of lower priority that needs this
 * very core in order to finish. */
#ifndef COMMON_MEMORY_LATCH_H
#define COMMON_MEMORY_LATCH_H

#include "common/base/util.h"

#include <stdatomic.h>
#include <stdbool.h>

/* All zeroes is open. */
struct latch {
    atomic_bool held;
};

__attribute__((cold, noinline, unused)) static void latch_wait(struct latch *latch)
{
    for (unsigned looks = 0; atomic_load_explicit(&latch->held, memory_order_relaxed); looks++)
        if (looks > 2000)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static inline void latch_lock(struct latch *latch)
{
    while (UNLIKELY(atomic_exchange_explicit(&latch->held, true, memory_order_acquire)))
        latch_wait(latch);
}

static inline void latch_unlock(struct latch *latch)
{
    atomic_store_explicit(&latch->held, false, memory_order_release);
}

#endif
