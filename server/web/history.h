/* history.h - the last five minutes, a sample a second, so that the charts are full on opening.
 * One thread at a time. */
#ifndef SERVER_WEB_HISTORY_H
#define SERVER_WEB_HISTORY_H

#include "server/web/snapshot.h"

enum { HISTORY_SAMPLES = 300 };

struct history_sample {
    int64_t time; /* Milliseconds on the monotonic clock. */
    size_t resident_bytes;
    struct heap_usage heaps;

    /* Since the sample before. */
    double tick_mean_ms, tick_max_ms;
    uint64_t loads, swaps;
};

/* Start from all zeroes. */
struct history {
    struct history_sample ring[HISTORY_SAMPLES];
    size_t taken;
    uint64_t ticks, loads, swaps; /* The totals at the latest sample. */
};

/* Takes a sample, unless there is one of this snapshot's second already. */
void history_observe(struct history *history, const struct snapshot *snapshot);

/* The oldest is at index 0. Returns NULL past the latest. */
const struct history_sample *history_sample(const struct history *history, size_t index);

#endif
