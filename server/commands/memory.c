#include "server/commands/memory.h"

#include <firebreak/backend.h>

#include "server/base/system.h"
#include "server/base/text.h"

#include <inttypes.h>
#include <stdio.h>

static struct short_text percentage(double part, double whole)
{
    struct short_text text = {"-"};
    if (whole > 0)
        snprintf(text.text, sizeof text.text, "%.1f%%", 100 * MAX(part, 0) / whole);
    return text;
}

static void list_heaps(struct player *player)
{
    player_say(player, TONE_TITLE, "%-9s %-9s %11s %10s %10s %10s %13s", "heap", "state",
               "allocations", "live", "peak", "held", "fragmentation");
    struct fb_heap *heap;
    for (size_t i = 0; (heap = fb_world_heap(player->game->world, i)); i++) {
        struct fb_heap_stats stats = fb_heap_inspect(heap, NULL);
        player_say(
            player, TONE_PLAIN, "%-9s %-9s %11zu %10s %10s %10s %13s", fb_heap_backend(heap)->name,
            i == 0 ? "in use" : "draining", stats.live_count, text_bytes(stats.live_bytes).text,
            text_bytes(stats.peak_bytes).text, text_bytes(stats.held_bytes).text,
            percentage((double)stats.wasted_bytes, (double)(stats.wasted_bytes + stats.live_bytes))
                .text);
    }
}

static void list_classes(struct player *player, struct fb_heap *heap)
{
    struct fb_class_stats classes[FB_SIZE_CLASSES];
    fb_heap_classes(heap, classes);
    player_say(player, TONE_TITLE, "  %10s %9s %11s %7s %9s %8s %8s", "size class", "live",
               "allocated", "blocks", "hit rate", "refills", "flushes");
    for (const struct fb_class_stats *each = classes; each < classes + FB_SIZE_CLASSES; each++) {
        char size[24] = "larger";
        if (each->size > 0)
            snprintf(size, sizeof size, "%zu", each->size);
        if (each->allocations > 0 || each->blocks > 0)
            player_say(player, TONE_PLAIN,
                       "  %10s %9zu %11" PRIu64 " %7zu %9s %8" PRIu64 " %8" PRIu64, size,
                       each->live_count, each->allocations, each->blocks,
                       percentage((double)each->cache_hits,
                                  (double)(each->cache_hits + each->cache_refills))
                           .text,
                       each->cache_refills, each->cache_flushes);
    }
}

void do_memory(struct player *player, char *arguments UNUSED)
{
    struct fb_world *world = player->game->world;
    const struct fb_world_stats *stats = fb_world_stats(world);
    size_t resident = system_resident_bytes();
    list_heaps(player);
    player_say(
        player, TONE_PLAIN,
        "%zu objects on %zu maps; the whole process has %s resident, and had %s at its peak.",
        stats->objects, stats->maps_resident, text_bytes(resident).text,
        text_bytes(MAX(resident, system_peak_resident_bytes())).text);

    struct fb_heap *heap;
    for (size_t i = 0; (heap = fb_world_heap(world, i)); i++) {
        struct fb_buffer details = {0};
        fb_heap_inspect(heap, &details);
        player_say(player, TONE_PLAIN,
                   "Within the %s heap that is %s:", fb_heap_backend(heap)->name,
                   i == 0 ? "in use" : "draining");
        list_classes(player, heap);
        if (details.length > 0)
            player_say(player, TONE_PLAIN, "%s", details.data);
        fb_buffer_free(&details);
    }
}
