/* Sharing out a tick's CPU time among the kinds of work. */
#include "server/base/budget.h"

#include "common/base/util.h"

enum {
    /* Shares are in sixteenths of a tick. Commands have the largest because a player who keeps to
     * the game's pace and is put off for a tick never catches up. The rest of the tick is for the
     * other kinds' own shares, and for the piece of work that is under way when time runs out. */
    WHOLE_TICK = 16,
    COMMANDS_SHARE = 13,
    COMMON_SHARE = 8,
    OWN_SHARE = 1,
    /* A thread cannot use more CPU time than passes on the wall clock, which is far cheaper to
     * read. So for a stretch this short, the wall time is taken as the CPU time. */
    SHORT_NS = 1000 * 1000,
};

static void read_cpu_clock(struct budget *budget, int64_t now)
{
    budget->checked = (struct clocks){now, clock_ns(CLOCK_THREAD_CPUTIME_ID)};
}

struct budget budget_for_tick(int64_t length_ns)
{
    struct budget budget = {.length_ns = length_ns};
    read_cpu_clock(&budget, clock_ns(CLOCK_MONOTONIC));
    budget.began = budget.checked;
    return budget;
}

bool budget_is_limited(const struct budget *budget)
{
    return budget->length_ns > 0;
}

static int64_t share_ns(const struct budget *budget, int share)
{
    return budget->length_ns / WHOLE_TICK * share;
}

/* Whether the loop has worked for less than `share` of this tick, and the next is not yet due. */
static bool has_time(struct budget *budget, int share)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t cpu_limit = budget->began.cpu + share_ns(budget, share);
    if (now >= budget->began.wall + budget->length_ns || budget->checked.cpu >= cpu_limit)
        return false;
    if (budget->checked.cpu + (now - budget->checked.wall) >= cpu_limit)
        read_cpu_clock(budget, now);
    return budget->checked.cpu < cpu_limit;
}

bool budget_allows(struct budget *budget, enum budget_kind kind)
{
    return !budget_is_limited(budget) || budget->spent_ns[kind] < share_ns(budget, OWN_SHARE) ||
           has_time(budget, kind == BUDGET_COMMANDS ? COMMANDS_SHARE : COMMON_SHARE);
}

struct clocks budget_begin(struct budget *budget)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now - budget->checked.wall > SHORT_NS)
        read_cpu_clock(budget, now);
    return (struct clocks){now, budget->checked.cpu};
}

struct clocks budget_end(struct budget *budget, enum budget_kind kind, struct clocks began)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct clocks took = {now - began.wall, now - began.wall};
    if (took.wall > SHORT_NS) {
        read_cpu_clock(budget, now);
        took.cpu = MIN(took.wall, budget->checked.cpu - began.cpu);
    }
    budget->spent_ns[kind] += took.cpu;
    return took;
}
