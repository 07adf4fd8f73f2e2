/* The operator's commands that tell how the server is doing: maps, memory and status. */
#include "server/game/internal.h"

#include <firebreak/backend.h>

#include "server/base/system.h"
#include "server/base/text.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static const char *state_name(const struct fb_site *site)
{
    if (fb_site_state(site) == FB_SITE_LEAVING)
        return "leaving";
    return fb_site_describe(site).holds > 0 ? "in use" : "idle";
}

static int by_path(const void *left, const void *right)
{
    return strcmp(fb_site_path(*(struct fb_site *const *)left),
                  fb_site_path(*(struct fb_site *const *)right));
}

void do_maps(struct player *player, char *arguments UNUSED)
{
    struct fb_world *world = player->game->world;
    struct fb_buffer list = {0};
    int width = 3;
    size_t away = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));) {
        if (fb_site_map(site)) {
            fb_buffer_append(&list, &site, sizeof(void *));
            width = MAX(width, (int)strnlen(fb_site_path(site), 48));
        } else {
            away += fb_site_describe(site).changed;
        }
    }
    struct fb_site **sites = (void *)list.data;
    size_t count = list.length / sizeof(void *);
    if (count > 0)
        qsort(sites, count, sizeof(void *), by_path);

    player_say(player, TONE_TITLE, "%-*s %-7s %7s %9s %8s %8s", width, "map", "state", "objects",
               "bytes", "load", "swap in");
    for (size_t i = 0; i < count; i++) {
        const struct fb_map *map = fb_site_map(sites[i]);
        struct fb_site_info info = fb_site_describe(sites[i]);
        player_say(player, TONE_PLAIN, "%-*s %-7s %7zu %9s %8s %8s", width, map->path,
                   state_name(sites[i]), map->objects, text_bytes(fb_map_bytes(map)).text,
                   text_nanoseconds((double)info.load_ns).text, text_duration(info.leaves_in).text);
    }
    player_say(player, TONE_PLAIN, "%zu in memory; %zu more with changes in the store.", count,
               away);
    fb_buffer_free(&list);
}

void do_memory(struct player *player, char *arguments UNUSED)
{
    struct fb_world *world = player->game->world;
    player_say(player, TONE_TITLE, "%-9s %-9s %11s %10s %10s %8s %8s %8s", "heap", "state",
               "allocations", "live", "held", "hits", "refills", "flushes");
    struct fb_heap *heap;
    for (size_t i = 0; (heap = fb_world_heap(world, i)); i++) {
        struct fb_heap_stats stats = fb_heap_measure(heap);
        player_say(player, TONE_PLAIN,
                   "%-9s %-9s %11zu %10s %10s %8" PRIu64 " %8" PRIu64 " %8" PRIu64,
                   fb_heap_backend(heap)->name, i == 0 ? "in use" : "draining", stats.live_count,
                   text_bytes(stats.live_bytes).text, text_bytes(stats.held_bytes).text,
                   stats.cache_hits, stats.cache_refills, stats.cache_flushes);
    }
    const struct fb_world_stats *stats = fb_world_stats(world);
    player_say(player, TONE_PLAIN, "%zu objects on %zu maps; the whole process has %s resident.",
               stats->objects, stats->maps_resident, text_bytes(system_resident_bytes()).text);
}

static json_t *gather_status(const struct game *game)
{
    const struct fb_world_stats *world = fb_world_stats(game->world);
    size_t heaps = 0;
    while (fb_world_heap(game->world, heaps))
        heaps++;
    const struct {
        const char *name;
        uint64_t value;
    } figures[] = {
        {"heaps", heaps},
        {"uptime_s", (uint64_t)(game->now.monotonic - game->started) / 1000},
        {"ticks", game->stats.ticks},
        {"players", game->stats.players},
        {"objects", world->objects},
        {"map_bytes", world->bytes},
        {"rss_bytes", system_resident_bytes()},
        {"maps_resident", world->maps_resident},
        {"loads", world->loads},
        {"loads_failed", world->loads_failed},
        {"swaps_timeout", world->swaps[FB_SWAP_TIMEOUT]},
        {"swaps_forced", world->swaps[FB_SWAP_LIMIT]},
        {"swaps_requested", world->swaps[FB_SWAP_REQUEST]},
        {"resets", world->resets},
        {"prefetches", world->prefetches},
        {"prefetch_hits", world->prefetch_hits},
        {"prefetch_misses", world->prefetch_misses},
        {"prefetch_wasted", world->prefetch_wasted},
        {"steps", game->stats.steps},
        {"crossings", game->stats.crossings},
        {"crossings_delayed", game->stats.crossings_delayed},
        {"checkpoints", world->checkpoints},
        {"checkpoints_failed", world->checkpoints_failed},
        {"releases", world->releases},
    };
    json_t *status =
        json_pack("{s:s, s:s}", "backend", fb_heap_backend(fb_world_heap(game->world, 0))->name,
                  "store", world->store_failing ? "failing" : "ok");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        json_object_set_new(status, figures[i].name, json_integer((json_int_t)figures[i].value));
    return status;
}

void do_status(struct player *player, char *arguments)
{
    if (*arguments && strcasecmp(arguments, "json") != 0) {
        player_say(player, TONE_REFUSAL, "Usage: status [json]");
        return;
    }
    json_t *status = gather_status(player->game), *value;
    const char *name;
    if (*arguments) {
        char *line = json_dumps(status, 0);
        player_say(player, TONE_PLAIN, "%s", line ? line : "{}");
        free(line);
    } else {
        json_object_foreach (status, name, value) {
            if (json_is_string(value))
                player_say(player, TONE_PLAIN, "%-19s %s", name, json_string_value(value));
            else
                player_say(player, TONE_PLAIN, "%-19s %lld", name, json_integer_value(value));
        }
    }
    json_decref(status);
}
