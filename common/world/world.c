/* Opening, ticking and closing a world. */
#include <firebreak/settings.h>

#include "common/edit/overhang.h"
#include "common/edit/reclaim.h"
#include "common/site/events.h"
#include "common/site/site.h"
#include "common/world/compiling.h"
#include "common/world/deadline.h"
#include "common/world/heaps.h"
#include "common/world/lifetime.h"
#include "common/world/reset.h"
#include "common/world/save.h"
#include "common/world/stored_sites.h"
#include "common/world/swap.h"
#include "common/world/transition.h"

#include <stdlib.h>

/* After the wall clock is set, this many deadlines a tick are stored again. Crossfire's world then
 * takes four ticks. */
enum { SITES_PER_TICK = 1024 };

struct fb_policy fb_policy_defaults(void)
{
    return (struct fb_policy){.timeout = 60000,
                              .checkpoint = 1000,
                              .release_after = fb_allocator_defaults().release_after,
                              .reset = true};
}

static void free_sites(struct fb_world *world)
{
    fbi_overhangs_remove(world);
    fbi_reclaim_now(world);
    while (world->sites) {
        fbi_site_free_map(world->sites);
        fbi_site_destroy(world->sites);
    }
}

static void destroy(struct fb_world *world)
{
    fb_world_settle(world);
    fbi_reclaim_now(world);
    free_sites(world);
    fb_world_settle(world);
    fbi_workers_stop(world->workers);
    fbi_compiling_close(world);
    for (size_t i = 0; i < WORKER_COUNT; i++)
        fbi_worker_tools_close(&world->tools[i]);
    fbi_saving_close(world);
    fbi_heaps_destroy(world);
    fbi_reader_destroy(world->reader);
    fb_handles_destroy(world->handles);
    fbi_timers_free(&world->resets);
    free(world);
}

static bool start(struct fb_world *world, const struct fb_world_options *options,
                  struct fb_error *error)
{
    world->handles = fb_handles_create();
    world->reader = fbi_reader_create();
    if (!world->handles || !world->reader)
        return fb_fail_memory(error);
    if (!fbi_saving_open(world, options->state, error) ||
        !fbi_world_read_stored_sites(world, error))
        return false;

    for (size_t i = 0; i < WORKER_COUNT; i++)
        if (!fbi_worker_tools_open(&world->tools[i], world->saving.commit.store, error))
            return false;
    if (!fbi_compiling_open(world, options->state, error))
        return false;
    world->workers = fbi_workers_start(WORKER_COUNT, "fb-worker", world->hooks.wake,
                                       world->hooks.context, error);
    if (!world->workers || !fb_world_switch_heap(world, options->backend, &options->heap, error) ||
        !fbi_world_learn_lifetimes(world, error))
        return false;

    /* Deadlines may have passed while no server ran, and nobody must see those maps unreset. */
    fbi_reset_tick(world, SIZE_MAX);
    fb_world_settle(world);
    return true;
}

struct fb_world *fb_world_open(const struct fb_world_options *options, struct fb_time now,
                               struct fb_error *error)
{
    struct fb_world *world = calloc(1, sizeof *world);
    if (!world) {
        fb_fail_memory(error);
        return NULL;
    }
    world->folder = options->folder;
    world->policy = options->policy;
    world->hooks = options->hooks;
    world->now = now;
    fbi_deadlines_start(world);
    if (start(world, options, error))
        return world;
    destroy(world);
    return NULL;
}

bool fb_world_close(struct fb_world *world, struct fb_error *error)
{
    fb_world_settle(world);

    /* Releasing each held map restarts its reset deadline. Otherwise the stored deadline could be
     * seconds away, and the map would reset just as its players come back. */
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        while (site->holds > 0)
            fb_site_release(site);
    fbi_deadlines_follow_clock(world, SIZE_MAX);
    bool saved = fbi_saving_flush(world, error);
    world->hooks.event = NULL;
    destroy(world);
    return saved;
}

void fb_world_tick(struct fb_world *world, struct fb_time now)
{
    world->now = now;
    fb_world_poll(world);
    fbi_deadlines_follow_clock(world, SITES_PER_TICK);
    fbi_reset_tick(world, MAPS_PER_TICK);
    fbi_swap_tick(world);
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    fbi_reclaim_now(world);
    fbi_world_report_work(world, FB_WORK_RECLAIM, NULL, began);
    fbi_saving_tick(world);
    fbi_heaps_tick(world);
    fbi_compiling_tick(world);
}

void fb_world_set_policy(struct fb_world *world, const struct fb_policy *policy)
{
    /* A wait that began under a longer setting must not outlast the new one. */
    if (policy->checkpoint < world->policy.checkpoint)
        world->saving.due_at = 0;
    if (policy->release_after != world->policy.release_after) {
        world->heaps.release_at = 0;
        world->heaps.frees_seen = 0;
    }
    world->policy = *policy;
}

const struct fb_archetypes *fb_world_archetypes(const struct fb_world *world)
{
    return fb_folder_archetypes(world->folder);
}

const struct fb_world_stats *fb_world_stats(const struct fb_world *world)
{
    return &world->stats;
}
