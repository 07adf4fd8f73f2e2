/* The best that a swap policy could do if it knew the future.
 *
 * Between a release and the next hold, a map is either kept all the while or dropped at once.
 * Keeping it saves one load, and costs its bytes for that time. So the fewest loads for a mean of
 * memory come from keeping it across the cheapest of those gaps. This is Prieve and Fabry's VMIN.
 */
#include "server/lab/traces/traces.h"

#include "common/base/util.h"

bool foresight_find(struct foresight *foresight, struct trace *trace, struct fb_error *error)
{
    *foresight = (struct foresight){0};
    for (struct trace_map *map = trace->maps; map; map = map->hh.next) {
        map->holds = 0;
        map->since = FB_NEVER;
    }

    double duration = (double)MAX(1, trace_duration(trace));
    size_t held_bytes = 0;
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct trace_event *event = &trace->events.items[i];
        struct trace_map *map = event->map;
        if (i > 0)
            foresight->held_mean_bytes +=
                (double)held_bytes * (double)(event->time - event[-1].time) / duration;
        if (event->request == FB_REQUEST_RELEASE && --map->holds == 0) {
            held_bytes -= map->bytes;
            map->since = event->time;
        } else if (event->request == FB_REQUEST_HOLD && map->holds++ == 0) {
            held_bytes += map->bytes;
            foresight->held_peak_bytes = MAX(foresight->held_peak_bytes, held_bytes);
            foresight->most_loads++;
            if (map->since != FB_NEVER)
                array_push(&foresight->mean_bytes,
                           (double)map->bytes * (double)(event->time - map->since) / duration);
        }
    }

    array_sort(&foresight->mean_bytes, stats_ascending);
    double sum = foresight->held_mean_bytes;
    for (size_t i = 0; i < foresight->mean_bytes.count; i++)
        foresight->mean_bytes.items[i] = sum += foresight->mean_bytes.items[i];
    return !foresight->mean_bytes.failed || fb_fail_memory(error);
}

size_t foresight_loads(const struct foresight *foresight, double mean_bytes)
{
    size_t saved = 0;
    while (saved < foresight->mean_bytes.count && foresight->mean_bytes.items[saved] <= mean_bytes)
        saved++;
    return foresight->most_loads - saved;
}
