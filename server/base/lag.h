/* lag.h - what recent ticks cost the loop, what the slow ones spent it on, and histograms of other
 * waits.
 *
 * The loop reports each stretch of work as it ends. The record is plain data, so a copy of it can
 * be read on another thread. */
#ifndef SERVER_BASE_LAG_H
#define SERVER_BASE_LAG_H

#include <stddef.h>
#include <stdint.h>

enum lag_phase {
    LAG_COMMANDS, /* Includes steps, and drawing and sending a view in text. */
    LAG_MONSTERS,
    LAG_ADOPTING,
    LAG_RESETTING,
    LAG_SWAPPING,
    LAG_RECLAIMING,
    LAG_CHECKPOINT,
    LAG_SENDING,
    LAG_OTHER, /* Unreported time: reading sockets, or waiting for a processor. */
    LAG_PHASES
};

enum {
    LAG_HISTORY = 1000, /* Two minutes of ticks. */
    LAG_SLOW_TICKS = 16,
};

/* A longer map path is cut short. */
enum { LAG_PATH_SIZE = 128 };

struct slow_tick {
    uint64_t number;
    int64_t ended_at; /* Milliseconds of Unix time. */
    int64_t cost_ns;
    enum lag_phase phase; /* The phase that cost the most. */
    int64_t phase_ns;
    char map[LAG_PATH_SIZE]; /* The map of that phase's longest stretch, or empty. */
};

/* Start from all zeroes. Both histories are rings: entry N is at N modulo their size. */
struct lag {
    uint64_t ticks, overruns;
    int64_t total_ns;
    float costs_ms[LAG_HISTORY];
    uint64_t slow_count;
    struct slow_tick slow[LAG_SLOW_TICKS];

    double usual_ns; /* A running mean of the ticks' costs. */
    struct lag_share {
        int64_t total_ns, longest_ns;
        char map[LAG_PATH_SIZE];
    } current[LAG_PHASES];
};

/* `map` may be NULL. It is copied, because a level's path may not outlast the tick. */
void lag_note(struct lag *lag, enum lag_phase phase, const char *map, int64_t nanoseconds);

/* `cost_ns` is all the time for which the loop was not waiting. A tick is slow if that is a quarter
 * of its length, or is over 2 ms and four times the usual. */
void lag_end_tick(struct lag *lag, int64_t cost_ns, int64_t length_ms, int64_t wall_ms);

struct lag_summary {
    size_t ticks; /* How many of the latest ticks this covers, up to LAG_HISTORY. */
    double median_ms, p90_ms, p99_ms, max_ms;
};

struct lag_summary lag_summary(const struct lag *lag);

/* Index 0 is the latest slow tick. Returns NULL past the oldest that is kept. */
const struct slow_tick *lag_slow_tick(const struct lag *lag, size_t index);

const char *lag_phase_name(enum lag_phase phase);

/* Counts of times. A bucket has those above the bound before it, up to its own bound. The last has
 * no bound. Start from all zeroes. */
enum { HISTOGRAM_BUCKETS = 17 };

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS];
    int64_t total_ns;
};

void histogram_add(struct histogram *histogram, int64_t nanoseconds);
int64_t histogram_bound_ns(size_t bucket);

#endif
