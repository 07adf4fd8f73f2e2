/* Heaps, as text for an operator. */
#include <firebreak/backend.h>

#include "common/base/text.h"
#include "common/base/util.h"
#include "common/memory/heap_totals.h"

#include <inttypes.h>
#include <stdio.h>

struct output {
    void (*write)(void *context, const char *text, bool is_title);
    void *context;
};

enum style { PLAIN, TITLE };

static void FB_PRINTF(3, 4) say(const struct output *out, enum style style, const char *format, ...)
{
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    if (!text.failed)
        out->write(out->context, fb_buffer_text(&text), style == TITLE);
    fb_buffer_free(&text);
}

static const char *state_of(size_t index)
{
    return index == 0 ? "in use" : "draining";
}

static struct short_text percentage(double part, double whole)
{
    return whole > 0 ? fbi_short_text("%.1f%%", 100 * MAX(part, 0) / whole) : fbi_short_text("-");
}

static void list_heaps(const struct output *out, struct fb_heap *const *heaps, size_t count)
{
    say(out, TITLE, "%-9s %-9s %11s %10s %10s %10s %13s", "heap", "state", "allocations", "live",
        "peak", "held", "fragmentation");
    for (size_t i = 0; i < count; i++) {
        struct fb_heap *heap = heaps[i];
        struct fb_heap_stats stats = fb_heap_inspect(heap, NULL);
        size_t live;
        struct short_text held = fbi_short_text("shared"), fragmentation = fbi_short_text("-");
        if (fbi_heap_share_figures(heaps, count, i, &stats, &live)) {
            held = fbi_text_bytes(stats.held_bytes);
            fragmentation =
                percentage((double)stats.wasted_bytes, (double)(stats.wasted_bytes + live));
        }
        say(out, PLAIN, "%-9s %-9s %11zu %10s %10s %10s %13s", fb_heap_backend(heap)->name,
            state_of(i), stats.live_count, fbi_text_bytes(stats.live_bytes).text,
            fbi_text_bytes(stats.peak_bytes).text, held.text, fragmentation.text);
    }
}

static void list_classes(const struct output *out, struct fb_heap *heap)
{
    struct fb_class_stats classes[FB_SIZE_CLASSES];
    fb_heap_classes(heap, classes);
    say(out, TITLE, "  %10s %9s %11s %7s %9s %8s %8s", "size class", "live", "allocated", "blocks",
        "hit rate", "refills", "flushes");
    for (const struct fb_class_stats *each = classes; each < classes + FB_SIZE_CLASSES; each++) {
        char size[24] = "larger";
        if (each->size > 0)
            snprintf(size, sizeof size, "%zu", each->size);
        if (each->allocations > 0 || each->blocks > 0)
            say(out, PLAIN, "  %10s %9zu %11" PRIu64 " %7zu %9s %8" PRIu64 " %8" PRIu64, size,
                each->live_count, each->allocations, each->blocks,
                percentage((double)each->cache_hits,
                           (double)(each->cache_hits + each->cache_refills))
                    .text,
                each->cache_refills, each->cache_flushes);
    }
}

static void describe(const struct output *out, struct fb_heap *heap, const char *state)
{
    struct fb_buffer details = {0};
    fb_heap_inspect(heap, &details);
    while (details.length > 0 && details.data[details.length - 1] == '\n')
        fb_buffer_truncate(&details, details.length - 1);

    say(out, PLAIN, "Within the %s heap that is %s:", fb_heap_backend(heap)->name, state);
    list_classes(out, heap);
    if (details.length > 0)
        say(out, PLAIN, "%s", details.data);
    fb_buffer_free(&details);
}

void fb_heap_report(struct fb_heap *const *heaps, size_t count, const char *summary,
                    void (*write)(void *context, const char *text, bool is_title), void *context)
{
    const struct output out = {write, context};
    list_heaps(&out, heaps, count);
    if (summary)
        write(context, summary, false);
    for (size_t i = 0; i < count; i++)
        describe(&out, heaps[i], state_of(i));
}
