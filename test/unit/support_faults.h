/* support_faults.h - making allocations and disk writes fail on a countdown.
 *
 * As in SQLite's own tests, a test moves the fault one step further on each run, until a run meets
 * none. The countdown is shared by all threads. */
#ifndef TEST_UNIT_SUPPORT_FAULTS_H
#define TEST_UNIT_SUPPORT_FAULTS_H

#include <firebreak/backend.h>

enum fault {
    FAULT_NONE,
    FAULT_MALLOC,     /* Each malloc() or its like that is linked into this program. */
    FAULT_HEAP,       /* Each allocation and each new group of faulty_backend(). */
    FAULT_HEAP_BATCH, /* The same, but a batch is one step and fails half way through. */
    FAULT_DISK,       /* Each write, truncation and sync that SQLite makes. */
};

enum persistence { ONCE, FROM_THEN_ON };

/* Lets `after` steps of that kind succeed, and fails the next. */
void faults_start(enum fault kind, long after, enum persistence persistence);

/* Returns whether anything was made to fail since the start. */
bool faults_stop(void);

/* Takes one step, and returns whether it is to fail. */
bool fault_strikes(enum fault kind);

/* The pool, with faults. */
const struct fb_backend *faulty_backend(void);

/* Calls of malloc() and its like, less calls of free(), so that leaks show without a sanitizer.
 * Only the difference between two readings means anything. */
long live_mallocs(void);

/* Puts a layer with faults under every SQLite connection that is opened from now on. */
void faulty_disk_install(void);

#endif
