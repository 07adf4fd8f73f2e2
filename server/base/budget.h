/* budget.h - how much of a tick the work that clients cause may take. Loop thread only.
 *
 * Any kind of work may go on until the loop has been busy for half of the tick, and commands for
 * about four fifths of it, or until the next tick is due. After that, a kind goes on only until it
 * has had a sixteenth of the tick, so that no kind starves another. What is left waits for the next
 * tick, and none of it is lost.
 *
 * Work is counted in the thread's CPU time. By the wall clock, a loop that had been kept off the
 * processor would turn players away, and then sit idle for the rest of the tick. */
#ifndef SERVER_BASE_BUDGET_H
#define SERVER_BASE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

enum budget_kind {
    BUDGET_COMMANDS,
    BUDGET_BACKLOG, /* The commands of players who have sent more than one turn can run. */
    BUDGET_SCREENS,
    BUDGET_SENDING,
    BUDGET_ACCEPTING,
    BUDGET_KINDS
};

/* Nanoseconds by the monotonic clock, and by the thread's CPU clock. */
struct clocks {
    int64_t wall, cpu;
};

/* A budget of all zeroes allows everything. */
struct budget {
    int64_t length_ns;
    struct clocks began;   /* When the tick began. */
    struct clocks checked; /* When the CPU clock was last read, which takes a system call. */
    int64_t spent_ns[BUDGET_KINDS];
};

/* The budget of a tick that begins now. */
struct budget budget_for_tick(int64_t length_ns);

bool budget_is_limited(const struct budget *budget);

/* Ask before each piece of work. The first piece of each kind in a tick is always allowed. */
bool budget_allows(struct budget *budget, enum budget_kind kind);

/* Call these around each piece of work, passing budget_end() the result of budget_begin().
 * budget_end() charges the work to `kind` and returns how long it took. The CPU time may be up to a
 * millisecond too high. */
struct clocks budget_begin(struct budget *budget);
struct clocks budget_end(struct budget *budget, enum budget_kind kind, struct clocks began);

#endif
