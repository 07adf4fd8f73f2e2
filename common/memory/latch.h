/* latch.h - a lock for sections of a few dozen instructions that are almost never contended.
 *
 * It costs one locked instruction where a mutex costs two. No holder makes a system call. A waiter
 * sleeps and does not spin on, because the holder may be a worker of lower priority that needs this
 * very core in order to finish. */
#ifndef COMMON_MEMORY_LATCH_H
#define COMMON_MEMORY_LATCH_H

#include "common/base/util.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

/* All zeroes is open. */
struct latch {
    atomic_bool held;
    atomic_bool wanted; /* Somebody has had to wait; see latch_give_way(). */
};

__attribute__((cold, noinline, unused)) static void latch_wait(struct latch *latch)
{
    for (unsigned looks = 0; atomic_load_explicit(&latch->held, memory_order_relaxed); looks++) {
        if (!atomic_load_explicit(&latch->wanted, memory_order_relaxed))
            atomic_store_explicit(&latch->wanted, true, memory_order_relaxed);
        if (looks > 2000)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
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

/* For a thread that takes the latch over and over, to call in between. A waiter looks only now and
 * then, and could otherwise find it held every time. */
static inline void latch_give_way(struct latch *latch)
{
    if (atomic_exchange_explicit(&latch->wanted, false, memory_order_relaxed))
        sched_yield();
}

#endif
