/* Opening, ticking and closing a world. */
#include "common/world/world.h"

#include <stdlib.h>

/* A poll adopts at most this many maps and then lets the loop breathe. Each takes a microsecond or
 * two here, but the host may have a player to show around it. */
enum { ADOPTIONS_PER_POLL = 32 };

struct fb_time fb_time_now(void)
{
    return (struct fb_time){clock_ns(CLOCK_MONOTONIC) / 1000000,
                            clock_ns(CLOCK_REALTIME) / 1000000};
}

struct fb_policy fb_policy_defaults(void)
{
    return (struct fb_policy){
        .timeout = 60000, .checkpoint = 1000, .release_after = 10000, .reset = true};
}

void fbi_world_tell(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                    const char *message)
{
    if (world->hooks.event)
        world->hooks.event(world->hooks.context, &(struct fb_event){type, site, message});
}

void fbi_world_spent(struct fb_world *world, enum fb_work work, const struct fb_site *site,
                     int64_t began)
{
    if (world->hooks.spent)
        world->hooks.spent(world->hooks.context, work, site, clock_ns(CLOCK_MONOTONIC) - began);
}

static void destroy(struct fb_world *world)
{
    fb_world_settle(world);
    fbi_world_reclaim(world);
    fbi_sites_free(world);
    fb_world_settle(world);
    fbi_workers_stop(world->workers);
    for (size_t i = 0; i < WORKER_COUNT; i++) {
        fbi_reader_destroy(world->tools[i].reader);
        fbi_store_close(world->tools[i].store);
    }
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
    if (!fbi_saving_open(world, options->state, error))
        return false;

    for (size_t i = 0; i < WORKER_COUNT; i++) {
        world->tools[i].reader = fbi_reader_create();
        if (!world->tools[i].reader)
            return fb_fail_memory(error);
        world->tools[i].store = fbi_store_open_reader(options->state, error);
        if (!world->tools[i].store)
            return false;
    }
    world->workers = fbi_workers_start(WORKER_COUNT, "fb-worker", world->hooks.wake,
                                       world->hooks.context, error);
    if (!world->workers || !fb_world_switch_heap(world, options->backend, &options->heap, error))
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
    if (start(world, options, error))
        return world;
    destroy(world);
    return NULL;
}

bool fb_world_close(struct fb_world *world, struct fb_error *error)
{
    fb_world_settle(world);

    /* Whoever is on a map leaves it now, and its reset clock must start from here. The deadline
     * that is stored may be seconds away, which would reset it under them as they come back. */
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        while (site->holds > 0)
            fb_site_release(site);
    bool saved = fbi_saving_flush(world, error);
    world->hooks.event = NULL;
    destroy(world);
    return saved;
}

void fb_world_poll(struct fb_world *world)
{
    fbi_workers_collect(world->saving.thread, 1);
    if (fbi_workers_collect(world->workers, ADOPTIONS_PER_POLL) && world->hooks.wake)
        world->hooks.wake(world->hooks.context);
}

void fb_world_settle(struct fb_world *world)
{
    /* A world that failed to open may lack its threads, and has then given them no work. */
    if (!world->workers)
        return;
    while (fbi_workers_wait(world->saving.thread) || fbi_workers_wait(world->workers))
        fb_world_poll(world);
}

void fb_world_tick(struct fb_world *world, struct fb_time now)
{
    world->now = now;
    fb_world_poll(world);
    fbi_reset_tick(world, MAPS_PER_TICK);
    fbi_swap_tick(world);
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    fbi_world_reclaim(world);
    fbi_world_spent(world, FB_WORK_RECLAIM, NULL, began);
    fbi_saving_tick(world);
    fbi_heaps_tick(world);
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
