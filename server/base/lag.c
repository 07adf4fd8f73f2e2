/* Recording what ticks cost, and finding the cause of each slow one. */
#include "server/base/lag.h"

#include "common/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NEVER_SLOW_NS = 2000000, TIMES_THE_USUAL = 4, TICKS_IN_THE_MEAN = 32 };

void lag_note(struct lag *lag, enum lag_phase phase, const char *map, int64_t nanoseconds)
{
    struct lag_share *share = &lag->current[phase];
    share->total_ns += nanoseconds;
    if (nanoseconds > share->longest_ns) {
        share->longest_ns = nanoseconds;
        snprintf(share->map, sizeof share->map, "%s", map ? map : "");
    }
}

static void keep_as_slow(struct lag *lag, int64_t cost_ns, int64_t wall_ms)
{
    int64_t unreported = cost_ns;
    for (int phase = 0; phase < LAG_OTHER; phase++)
        unreported -= lag->current[phase].total_ns;
    lag->current[LAG_OTHER].total_ns = unreported;

    enum lag_phase worst = LAG_COMMANDS;
    for (enum lag_phase phase = worst; phase < LAG_PHASES; phase++)
        if (lag->current[phase].total_ns > lag->current[worst].total_ns)
            worst = phase;

    const struct lag_share *share = &lag->current[worst];
    struct slow_tick *slow = &lag->slow[lag->slow_count++ % LAG_SLOW_TICKS];
    *slow = (struct slow_tick){lag->ticks, wall_ms, cost_ns, worst, share->total_ns, ""};
    memcpy(slow->map, share->map, sizeof slow->map);
}

void lag_end_tick(struct lag *lag, int64_t cost_ns, int64_t length_ms, int64_t wall_ms)
{
    int64_t length_ns = length_ms * 1000000;
    lag->costs_ms[lag->ticks++ % LAG_HISTORY] = (float)cost_ns / 1e6F;
    lag->total_ns += cost_ns;
    lag->overruns += cost_ns > length_ns;
    if (cost_ns > length_ns / 4 ||
        (cost_ns > NEVER_SLOW_NS && (double)cost_ns > TIMES_THE_USUAL * lag->usual_ns))
        keep_as_slow(lag, cost_ns, wall_ms);
    lag->usual_ns += ((double)cost_ns - lag->usual_ns) / TICKS_IN_THE_MEAN;
    memset(lag->current, 0, sizeof lag->current);
}

static int ascending(const void *left, const void *right)
{
    float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

struct lag_summary lag_summary(const struct lag *lag)
{
    size_t count = MIN(lag->ticks, LAG_HISTORY);
    if (count == 0)
        return (struct lag_summary){0};
    float sorted[LAG_HISTORY];
    memcpy(sorted, lag->costs_ms, sizeof sorted);
    qsort(sorted, count, sizeof *sorted, ascending);
    return (struct lag_summary){count, sorted[(count * 50 - 1) / 100],
                                sorted[(count * 90 - 1) / 100], sorted[(count * 99 - 1) / 100],
                                sorted[count - 1]};
}

const struct slow_tick *lag_slow_tick(const struct lag *lag, size_t index)
{
    if (index >= MIN(lag->slow_count, LAG_SLOW_TICKS))
        return NULL;
    return &lag->slow[(lag->slow_count - 1 - index) % LAG_SLOW_TICKS];
}

const char *lag_phase_name(enum lag_phase phase)
{
    static const char *const names[LAG_PHASES] = {
        [LAG_COMMANDS] = "commands",     [LAG_MONSTERS] = "monsters",
        [LAG_ADOPTING] = "adopting",     [LAG_RESETTING] = "resetting",
        [LAG_SWAPPING] = "swapping",     [LAG_RECLAIMING] = "reclaiming",
        [LAG_CHECKPOINT] = "checkpoint", [LAG_SENDING] = "sending",
        [LAG_OTHER] = "other",
    };
    return names[phase];
}

/* From 50 us, which a small compiled map takes to load, up to 5 s, by Prometheus's usual steps. */
int64_t histogram_bound_ns(size_t bucket)
{
    static const int64_t steps[] = {50000, 100000, 250000};
    int64_t bound = steps[bucket % COUNT_OF(steps)];
    for (size_t i = 0; i < bucket / COUNT_OF(steps); i++)
        bound *= 10;
    return bound;
}

void histogram_add(struct histogram *histogram, int64_t nanoseconds)
{
    size_t bucket = 0;
    while (bucket + 1 < HISTOGRAM_BUCKETS && nanoseconds > histogram_bound_ns(bucket))
        bucket++;
    histogram->counts[bucket]++;
    histogram->total_ns += nanoseconds;
}
