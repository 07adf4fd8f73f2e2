#include "server/base/budget.h"

#include "common/base/util.h"

/* If one kind takes the common half and the other four their own shares, a quarter of the tick is
 * left for reading sockets and for the piece of work that is under way when time runs out. */
enum { COMMON_SHARE = 2, OWN_SHARE = 16 };

bool budget_is_limited(const struct budget *budget)
{
    return budget->tick.length_ns > 0;
}

bool budget_allows(const struct budget *budget, enum budget_kind kind)
{
    const struct budget_tick *tick = &budget->tick;
    return !budget_is_limited(budget) || budget->spent_ns[kind] < tick->length_ns / OWN_SHARE ||
           (tick->busy_ns(tick->context) < tick->length_ns / COMMON_SHARE &&
            clock_ns(CLOCK_MONOTONIC) < tick->next_due_ns);
}

void budget_charge(struct budget *budget, enum budget_kind kind, int64_t nanoseconds)
{
    budget->spent_ns[kind] += nanoseconds;
}
