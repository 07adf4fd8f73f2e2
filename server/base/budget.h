/* budget.h - how much of a tick the work that clients cause may take. Loop thread only.
 *
 * Any kind of work may go on until the loop has been busy for half of the tick, or the next tick is
 * due. After that, a kind goes on only until it has had a sixteenth of the tick, so that no kind
 * starves another. What is left waits for the next tick, and none of it is lost. */
#ifndef SERVER_BASE_BUDGET_H
#define SERVER_BASE_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

enum budget_kind {
    BUDGET_COMMANDS,
    BUDGET_BACKLOG, /* The commands of players who send more than one turn can run. */
    BUDGET_SCREENS,
    BUDGET_SENDING,
    BUDGET_ACCEPTING,
    BUDGET_KINDS
};

struct budget_tick {
    int64_t length_ns;
    int64_t next_due_ns;               /* On the monotonic clock. */
    int64_t (*busy_ns)(void *context); /* How long the loop has worked since the tick began. */
    void *context;
};

/* All zeroes allows everything. Each tick starts by assigning a new one, with only `tick` set. */
struct budget {
    struct budget_tick tick;
    int64_t spent_ns[BUDGET_KINDS];
};

/* Ask before each piece of work, and charge for it afterwards. The first piece of each kind in a
 * tick is always allowed. */
bool budget_allows(const struct budget *budget, enum budget_kind kind);
void budget_charge(struct budget *budget, enum budget_kind kind, int64_t nanoseconds);

bool budget_is_limited(const struct budget *budget);

#endif
