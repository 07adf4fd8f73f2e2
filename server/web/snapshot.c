/* Snapshots of the server for the HTTP thread, and the history that is kept of them. */
#include "server/web/snapshot.h"

#include <firebreak/backend.h>
#include <firebreak/lifetime.h>

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/rules/base/move.h"

#include <stdio.h>
#include <string.h>

/* This bit is set in `spare`, beside the index, while the spare copy is newer than the reader's. */
enum { FRESH = 4 };

/* The heaps are measured only this often, because jemalloc takes some 100 us to measure itself. */
enum { MEASURE_HEAPS_EVERY_MS = 1000 };

/* Several times the gap between a dashboard's requests. */
enum { LISTS_WANTED_FOR_MS = 2000 };

/* Far longer than the gap between snapshots, and than any tick on a machine that is merely busy. */
enum { STALLED_AFTER_MS = 5000 };

void snapshots_init(struct snapshots *snapshots, struct snapshot_source source)
{
    *snapshots = (struct snapshots){.source = source, .filling = 0, .reading = 1, .spare = 2};
}

void snapshots_free(struct snapshots *snapshots)
{
    for (size_t i = 0; i < COUNT_OF(snapshots->copies); i++) {
        array_free(&snapshots->copies[i].maps);
        array_free(&snapshots->copies[i].players);
        array_free(&snapshots->copies[i].each_heap);
        fb_buffer_free(&snapshots->copies[i].text);
    }
    array_free(&snapshots->each_heap);
}

static size_t copy_text(struct snapshot *snapshot, const char *text)
{
    size_t offset = snapshot->text.length;
    fb_buffer_append(&snapshot->text, text, strlen(text) + 1);
    return offset;
}

static struct snapshot_square copy_entrance(struct snapshot *snapshot, const struct fb_map *level)
{
    int x, y;
    const char *path = travel_dungeon_entrance(level, &x, &y);
    return path ? (struct snapshot_square){copy_text(snapshot, path), x, y}
                : (struct snapshot_square){0};
}

static void copy_site(struct snapshot *snapshot, const struct fb_site *site)
{
    struct fb_site_info info = fb_site_describe(site);
    if (fb_site_state(site) == FB_SITE_ABSENT && !info.changed)
        return;
    const struct fb_map *map = fb_site_map(site);
    struct snapshot_map copy = {
        .path = copy_text(snapshot, fb_site_path(site)),
        .state = fb_site_state(site),
        .is_held = info.holds > 0,
        .is_changed = info.changed,
        .idle_for = info.idle_for,
        .leaves_in = info.leaves_in,
        .resets_in = info.resets_in,
        .load_ns = info.load_ns,
        .objects = map ? map->objects : 0,
        .bytes = map ? fb_map_bytes(map) : 0,
    };
    if (map)
        copy.name = copy_text(snapshot, map->name);
    if (map && fb_site_lifetime(site) == FB_LIFETIME_LEVEL)
        copy.entrance = copy_entrance(snapshot, map);
    if (info.failure)
        copy.failure = copy_text(snapshot, info.failure);
    array_push(&snapshot->maps, copy);
}

static struct snapshot_square copy_place(struct snapshot *snapshot, struct fb_place place)
{
    return (struct snapshot_square){copy_text(snapshot, fb_site_path(place.site)), place.x,
                                    place.y};
}

static void copy_player(void *context, const struct character *character)
{
    struct snapshot *snapshot = context;
    struct snapshot_player copy = {.name = copy_text(snapshot, character->name),
                                   .entrance_count = character->entrance_count};
    copy.square = copy_place(snapshot, character->place);
    for (size_t i = 0; i < copy.entrance_count; i++)
        copy.entrances[i] = copy_place(snapshot, character->entrances[i]);
    array_push(&snapshot->players, copy);
}

static void measure_heaps(struct snapshots *snapshots, bool list_each)
{
    struct fb_heap *heaps[FB_MAX_HEAPS];
    size_t count = fb_world_heaps(snapshots->source.world, heaps);
    struct fb_heap_stats total = fb_heap_measure_all(heaps, count);
    size_t in_use = count > 1 ? fb_heap_measure(heaps[0]).live_bytes : total.live_bytes;
    snapshots->heaps = (struct heap_usage){
        .live_bytes = total.live_bytes,
        .held_bytes = total.held_bytes,
        .draining_bytes = total.live_bytes - MIN(in_use, total.live_bytes),
    };
    array_truncate(&snapshots->each_heap, 0);
    for (size_t i = 0; list_each && i < count; i++)
        array_push(&snapshots->each_heap,
                   (struct snapshot_heap){fb_heap_backend(heaps[i])->name,
                                          i > 0 ? fb_heap_measure(heaps[i]).live_bytes : in_use});
}

/* The buffers keep their memory, so once they have grown this allocates nothing. */
static bool fill_snapshot(struct snapshot *snapshot, const struct snapshots *snapshots)
{
    const struct snapshot_source *source = &snapshots->source;
    snapshot->heaps = snapshots->heaps;
    snapshot->reload = snapshots->reload;
    game_status(source->game, &snapshot->status);
    snapshot->world = *fb_world_stats(source->world);
    snapshot->lag = *source->lag;
    array_truncate(&snapshot->maps, 0);
    array_truncate(&snapshot->players, 0);
    array_truncate(&snapshot->each_heap, 0);
    fb_buffer_truncate(&snapshot->text, 0);
    if (!snapshot->has_lists)
        return true;
    copy_text(snapshot, "");
    for (struct fb_site *site = NULL; (site = fb_world_next_site(source->world, site));)
        copy_site(snapshot, site);
    game_each_player(source->game, copy_player, snapshot);
    for (size_t i = 0; i < snapshots->each_heap.count; i++)
        array_push(&snapshot->each_heap, snapshots->each_heap.items[i]);
    return !snapshot->maps.failed && !snapshot->players.failed && !snapshot->each_heap.failed &&
           !snapshot->text.failed;
}

bool snapshots_publish(struct snapshots *snapshots, struct fb_time now)
{
    struct snapshot *snapshot = &snapshots->copies[snapshots->filling];
    snapshot->taken = now;
    snapshot->has_lists = now.monotonic < snapshots->lists_wanted_until;
    if (now.monotonic >= snapshots->heaps_due ||
        (snapshot->has_lists && snapshots->each_heap.count == 0)) {
        measure_heaps(snapshots, snapshot->has_lists);
        snapshots->heaps_due = now.monotonic + MEASURE_HEAPS_EVERY_MS;
    }
    if (!fill_snapshot(snapshot, snapshots))
        return false;
    snapshots->filling = atomic_exchange(&snapshots->spare, snapshots->filling | FRESH) % FRESH;
    return true;
}

void snapshots_note_reload(struct snapshots *snapshots, bool was_applied, const char *report,
                           struct fb_time now)
{
    snapshots->reload = (struct snapshot_reload){.at = now.monotonic, .was_applied = was_applied};
    snprintf(snapshots->reload.report, sizeof snapshots->reload.report, "%s", report);
    snapshots->heaps_due = now.monotonic; /* A reload may have made a new heap. */
}

const struct snapshot *snapshots_latest(struct snapshots *snapshots)
{
    if (atomic_load(&snapshots->spare) & FRESH)
        snapshots->reading = atomic_exchange(&snapshots->spare, snapshots->reading) % FRESH;
    return &snapshots->copies[snapshots->reading];
}

void snapshots_want_lists(struct snapshots *snapshots, struct fb_time now)
{
    snapshots->lists_wanted_until = now.monotonic + LISTS_WANTED_FOR_MS;
}

const char *snapshot_trouble(const struct snapshot *snapshot, struct fb_time now)
{
    if (now.monotonic - snapshot->taken.monotonic > STALLED_AFTER_MS)
        return "the loop has stopped ticking";
    if (snapshot->status.store_failing)
        return "the store is failing";
    return snapshot->status.overdue.cause ? "saving is overdue" : NULL;
}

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
