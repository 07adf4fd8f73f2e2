/* A snapshot in Prometheus's text format. */
#include "server/web/snapshot.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Each label is another series for Prometheus to keep, so only the largest maps are listed. */
enum { MAPS_LISTED = 10 };

static void declare(struct fb_buffer *out, const char *name, const char *type, const char *help)
{
    fb_buffer_printf(out, "# HELP firebreak_%s %s\n# TYPE firebreak_%s %s\n", name, help, name,
                     type);
}

/* By Prometheus's convention a counter's name ends in `_total`, and a unit is spelt out. */
static void write_figure(struct fb_buffer *out, struct figure figure)
{
    char name[64];
    const char *last_word = strrchr(figure.name, '_');
    bool is_seconds = last_word && strcmp(last_word, "_s") == 0;
    int stem = (int)(is_seconds ? (size_t)(last_word - figure.name) : strlen(figure.name));
    snprintf(name, sizeof name, "%.*s%s%s", stem, figure.name, is_seconds ? "_seconds" : "",
             figure.is_counter ? "_total" : "");
    declare(out, name, figure.is_counter ? "counter" : "gauge", figure.help);
    if (figure.value == FB_UNKNOWN_BYTES)
        fb_buffer_printf(out, "firebreak_%s NaN\n", name);
    else
        fb_buffer_printf(out, "firebreak_%s %" PRIu64 "\n", name, figure.value);
}

static void write_figures(struct fb_buffer *out, const struct snapshot *snapshot,
                          struct fb_time now)
{
    const struct figure figures[] = {
        {"healthy", "1 if /healthz answers 200.", false, !snapshot_trouble(snapshot, now)},
        {"store_failing", "1 while changes cannot be saved.", false,
         snapshot->status.store_failing},
        {"rss_bytes", "Resident memory of the process.", false, system_resident_bytes()},
        {"heap_live_bytes", "Bytes allocated from the heaps.", false, snapshot->heaps.live_bytes},
        {"heap_held_bytes", "Bytes that the heaps took from the system, or NaN if unknown.", false,
         snapshot->heaps.held_bytes},
        {"slow_ticks", "Ticks that were slow.", true, snapshot->lag.slow_count},
        {"tick_overruns", "Ticks that cost more than their length.", true, snapshot->lag.overruns},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        write_figure(out, figures[i]);
    for (size_t i = 0; i < snapshot->status.count; i++)
        write_figure(out, snapshot->status.figures[i]);
}

static void write_ticks(struct fb_buffer *out, const struct lag *lag)
{
    struct lag_summary summary = lag_summary(lag);
    const double quantiles[][2] = {{0.5, summary.median_ms},
                                   {0.9, summary.p90_ms},
                                   {0.99, summary.p99_ms},
                                   {1, summary.max_ms}};
    declare(out, "tick_seconds", "summary", "What a tick costs the loop.");
    for (size_t i = 0; i < COUNT_OF(quantiles); i++)
        fb_buffer_printf(out, "firebreak_tick_seconds{quantile=\"%g\"} %g\n", quantiles[i][0],
                         quantiles[i][1] / 1e3);
    fb_buffer_printf(out,
                     "firebreak_tick_seconds_sum %.9f\nfirebreak_tick_seconds_count %" PRIu64 "\n",
                     (double)lag->total_ns / 1e9, lag->ticks);
}

static void write_histogram(struct fb_buffer *out, const char *name, const char *help,
                            const struct histogram *histogram)
{
    declare(out, name, "histogram", help);
    uint64_t count = 0;
    for (size_t i = 0; i < HISTOGRAM_BUCKETS; i++) {
        count += histogram->counts[i];
        struct short_text bound = i + 1 < HISTOGRAM_BUCKETS
                                      ? fbi_short_text("%g", (double)histogram_bound_ns(i) / 1e9)
                                      : fbi_short_text("+Inf");
        fb_buffer_printf(out, "firebreak_%s_bucket{le=\"%s\"} %" PRIu64 "\n", name, bound.text,
                         count);
    }
    fb_buffer_printf(out, "firebreak_%s_sum %.9f\nfirebreak_%s_count %" PRIu64 "\n", name,
                     (double)histogram->total_ns / 1e9, name, count);
}

static void write_label_value(struct fb_buffer *out, const char *text)
{
    while (*text) {
        size_t plain = strcspn(text, "\\\"\n");
        fbi_utf8_append(out, text, plain);
        text += plain;
        if (*text) {
            fb_buffer_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
            text++;
        }
    }
}

static void write_largest_maps(struct fb_buffer *out, const struct snapshot *snapshot)
{
    /* Largest first. The extra element receives the map that falls off the end. */
    const struct snapshot_map *largest[MAPS_LISTED + 1];
    size_t count = 0;
    for (size_t i = 0; i < snapshot->maps.count; i++) {
        const struct snapshot_map *map = &snapshot->maps.items[i];
        if (map->bytes == 0)
            continue;
        size_t at = count;
        for (; at > 0 && largest[at - 1]->bytes < map->bytes; at--)
            largest[at] = largest[at - 1];
        largest[at] = map;
        count = MIN(count + 1, MAPS_LISTED);
    }

    declare(out, "largest_map_bytes", "gauge", "Bytes that the largest maps in memory asked for.");
    for (size_t i = 0; i < count; i++) {
        fb_buffer_puts(out, "firebreak_largest_map_bytes{map=\"");
        write_label_value(out, snapshot->text.data + largest[i]->path);
        fb_buffer_printf(out, "\"} %zu\n", largest[i]->bytes);
    }
}

void metrics_write(const struct snapshot *snapshot, struct fb_time now, struct fb_buffer *out)
{
    declare(out, "info", "gauge", "The version, and the backend in use.");
    fb_buffer_printf(out, "firebreak_info{version=\"%s\",backend=\"", PACKAGE_VERSION);
    write_label_value(out, snapshot->status.backend);
    fb_buffer_puts(out, "\"} 1\n");
    write_figures(out, snapshot, now);
    write_ticks(out, &snapshot->lag);
    write_histogram(out, "load_seconds", "The work of loading a map.", &snapshot->status.loads);
    write_histogram(out, "player_wait_seconds", "How long a player stood waiting for a map.",
                    &snapshot->status.waits);
    write_largest_maps(out, snapshot);
}
