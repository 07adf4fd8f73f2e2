#include "server/web/history.h"

#include "common/base/util.h"
#include "server/base/system.h"

static void summarise_ticks(struct history_sample *sample, const struct lag *lag, uint64_t since)
{
    uint64_t count = MIN(lag->ticks - since, LAG_HISTORY);
    for (uint64_t tick = lag->ticks - count; tick < lag->ticks; tick++) {
        double cost = lag->costs_ms[tick % LAG_HISTORY];
        sample->tick_mean_ms += cost / (double)count;
        sample->tick_max_ms = MAX(sample->tick_max_ms, cost);
    }
}

void history_observe(struct history *history, const struct snapshot *snapshot)
{
    int64_t time = snapshot->taken.monotonic;
    if (history->taken > 0 &&
        history->ring[(history->taken - 1) % HISTORY_SAMPLES].time / 1000 == time / 1000)
        return;

    uint64_t swaps = 0;
    for (int cause = 0; cause < FB_SWAP_CAUSES; cause++)
        swaps += snapshot->world.swaps[cause];
    struct history_sample *sample = &history->ring[history->taken++ % HISTORY_SAMPLES];
    *sample = (struct history_sample){.time = time,
                                      .resident_bytes = system_resident_bytes(),
                                      .heaps = snapshot->heaps,
                                      .loads = snapshot->world.loads - history->loads,
                                      .swaps = swaps - history->swaps};
    summarise_ticks(sample, &snapshot->lag, history->ticks);
    history->ticks = snapshot->lag.ticks;
    history->loads = snapshot->world.loads;
    history->swaps = swaps;
}

const struct history_sample *history_sample(const struct history *history, size_t index)
{
    size_t kept = MIN(history->taken, HISTORY_SAMPLES);
    return index < kept ? &history->ring[(history->taken - kept + index) % HISTORY_SAMPLES] : NULL;
}
