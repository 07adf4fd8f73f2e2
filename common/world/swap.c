/* Which maps are in memory. A hold or a prefetch sends a load to the workers, the loop adopts
 * the map that comes back, and a tick sends idle maps away. */
#include "common/source/folder.h"
#include "common/world/world.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Changing a site's state. */

void fbi_site_free_map(struct fb_site *site)
{
    fbi_site_retire_pieces(site);
    struct load_job *job = site->job;
    site->job = NULL;
    site->map = NULL;
    if (!job)
        return;
    job->job = (struct job){.run = fbi_load_job_free};
    fbi_workers_give(site->world->workers, &job->job, LANE_CLEANUP);
}

void fbi_site_become(struct fb_site *site, enum fb_site_state state)
{
    struct fb_world *world = site->world;
    bool arrives = !state_is_usable(site->state) && state_is_usable(state);
    bool departs = state_is_usable(site->state) && !state_is_usable(state);

    /* While the map can still be reached, cut everything that leads into it or out of it. */
    if (departs) {
        fbi_site_cut_overhangs(site);
        fb_handle_revoke_scope(world->handles, &site->map->handles);
        memset(site->neighbours, 0, sizeof site->neighbours);
    }

    fbi_site_record_state(site, state);

    if (state == FB_SITE_ABSENT)
        fbi_site_free_map(site);
    if (arrives || departs)
        fbi_site_mend_overhangs(site);
}

/* -------------------------------------------------------------------------------------------------
 * Sending a load to the workers, and adopting the map that comes back. */

/* A failed load waits this long, so that players who keep walking into a broken map do not keep a
 * worker busy. */
enum { RETRY_AFTER_MS = 1000 };

/* Takes ownership of `failure`. The same failure is not reported twice in a row. */
static void fail(struct fb_site *site, char *failure)
{
    struct fb_world *world = site->world;
    bool is_news = !failure || !site->failure || strcmp(failure, site->failure) != 0;
    free(site->failure);
    site->failure = failure;
    site->not_before = world->now.monotonic + RETRY_AFTER_MS;
    site->prefetched = false;
    world->stats.loads_failed++;
    fbi_site_free_map(site);
    fbi_site_become(site, FB_SITE_FAILED);
    if (is_news)
        fbi_world_emit(world, FB_EVENT_LOAD_FAILED, site, fb_site_describe(site).failure);
}

static void pass_on_warnings(struct fb_site *site, struct load_job *job)
{
    const struct load *load = &job->load;
    if (site->warned_of != load->map->source_hash || load->found_damage || load->was_merged)
        for (size_t at = 0; at < job->warnings.length; at += strlen(job->warnings.data + at) + 1)
            fbi_world_emit(site->world, FB_EVENT_WARNING, site, job->warnings.data + at);
    site->warned_of = load->map->source_hash;
    fb_buffer_free(&job->warnings);
}

static void adopt(struct fb_site *site, struct load_job *job)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    const struct load *load = &job->load;
    profile_enter(load->context.profile, FB_PHASE_ADOPT);
    site->map = load->map;
    site->map->owner = site;
    site->stored = load->was_stored;
    free(site->failure);
    site->failure = NULL;
    fbi_site_become(site, FB_SITE_RESIDENT);

    if (load->found_damage)
        fbi_site_note_unsaved(site, UNSAVED_DAMAGE);
    if (load->was_merged)
        fbi_site_note_unsaved(site, UNSAVED_MERGE | UNSAVED_SQUARES);
    if (load->was_stored)
        fbi_site_remove_expired_strays(site);

    fbi_deadline_note_load(site);
    profile_stop(load->context.profile);
    site->load_ns = job->nanoseconds + clock_ns(CLOCK_MONOTONIC) - start;

    site->world->stats.loads++;
    pass_on_warnings(site, job);
    fbi_world_emit(site->world, FB_EVENT_LOADED, site, "");
}

static void finish_load(struct job *base)
{
    struct load_job *job = CONTAINER_OF(base, struct load_job, job);
    struct fb_site *site = job->site;
    site->loading = false;
    site->world->prefetching -= job->speculative;
    site->world->heaps.loads[job->load.context.origin.heap]--;
    fb_heap_note_peak(origin_heap(&job->load.context.origin));
    fbi_compiling_add(site->world, &job->uncompiled);

    /* The map was reset during this load, so what was read may be out of date. The map is freed
     * when the reset ends. */
    if (site->state == FB_SITE_RESETTING)
        return;
    if (job->load.map && fbi_site_learn_lifetime(site, job->load.map)) {
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        adopt(site, job);
        fbi_world_report_work(site->world, FB_WORK_ADOPT, site, began);
    } else {
        char *failure = job->failure;
        job->failure = NULL;
        fail(site, failure);
    }
}

/* The site is absent or failed. It becomes FB_SITE_LOADING, or FB_SITE_FAILED if memory ran out. */
static void site_start_load(struct fb_site *site, enum lane lane)
{
    struct fb_world *world = site->world;
    if (site->lifetime == FB_LIFETIME_GONE) {
        char *failure;
        fail(site, asprintf(&failure, "%s: the level has reset, and is gone", site->path) < 0
                       ? NULL
                       : failure);
        return;
    }
    struct load_job *job = malloc(sizeof *job);
    if (!job) {
        fail(site, NULL);
        return;
    }
    *job = (struct load_job){
        .job = {.run = fbi_load_job_run, .finish = finish_load},
        .site = site,
        .stored = site->stored || site->has_overlay,
        .speculative = lane == LANE_SPECULATIVE,
        .tools = world->tools,
        .hooks = &world->hooks,
        .load = {.folder = world->folder,
                 .treasures = world->folder->treasures,
                 .path = site->path,
                 .parameters = site->level ? site->level->parameters : NULL,
                 .store_seed = world->seed,
                 .resets = site->resets,
                 .may_have_overlay = site->has_overlay,
                 .context = {.archetypes = fb_folder_archetypes(world->folder),
                             .origin = world_origin(world),
                             .profile = world->profile}},
    };
    site->job = job;
    site->loading = true;
    world->prefetching += job->speculative;
    world->heaps.loads[job->load.context.origin.heap]++;
    fbi_site_become(site, FB_SITE_LOADING);
    fbi_workers_give(world->workers, &job->job, lane);
}

void fb_world_profile_loads(struct fb_world *world, struct fb_load_profile *profile)
{
    world->profile = profile;
}

/* Moves a site's load ahead of the prefetches, unless it has started. */
static void site_hurry_load(struct fb_site *site)
{
    fbi_workers_hurry(site->world->workers, &site->job->job);
}

/* -------------------------------------------------------------------------------------------------
 * The host's requests for maps: holds and prefetches. */

static bool world_is_full(const struct fb_world *world);

/* The most prefetches that may be queued or running. Past this the workers are behind, and the
 * player would have moved on before another one ran. */
enum { MAX_PREFETCHING = 64 };

static void note_first_hold(struct fb_site *site)
{
    struct fb_world_stats *stats = &site->world->stats;
    if (state_is_usable(site->state))
        stats->prefetch_hits += site->prefetched;
    else
        stats->prefetch_misses += site->state != FB_SITE_FAILED;
    site->prefetched = false;
    if (site->group)
        site->group->held++;
    fbi_site_requeue(site);

    if (state_is_usable(site->state)) {
        fbi_site_become(site, FB_SITE_RESIDENT);
        fbi_deadline_note_visit(site);
    } else if (site->state == FB_SITE_LOADING) {
        site_hurry_load(site);
    }
}

void fb_site_hold(struct fb_site *site)
{
    if (site->holds++ == 0)
        note_first_hold(site);
    if (site->state == FB_SITE_ABSENT ||
        (site->state == FB_SITE_FAILED && site->world->now.monotonic >= site->not_before))
        site_start_load(site, LANE_URGENT);
}

void fb_site_release(struct fb_site *site)
{
    assert(site->holds > 0);
    if (--site->holds > 0)
        return;
    if (site->group)
        site->group->held--;
    fbi_site_requeue(site);
    if (site->state == FB_SITE_RESIDENT)
        fbi_deadline_note_visit(site);
}

void fb_site_prefetch(struct fb_site *site)
{
    struct fb_world *world = site->world;
    if (site->state != FB_SITE_ABSENT || site->lifetime == FB_LIFETIME_GONE ||
        world->now.monotonic < site->not_before || world->prefetching == MAX_PREFETCHING ||
        world_is_full(world))
        return;
    site->prefetched = true;
    world->stats.prefetches++;
    site_start_load(site, LANE_SPECULATIVE);
}

/* -------------------------------------------------------------------------------------------------
 * Which maps leave memory, and when. */

/* After a prefetched map leaves without being held, its next prefetch waits this long. Otherwise a
 * short timeout would have a player who lingers near an edge load the same tile at every step. */
enum { WASTED_PREFETCH_PAUSE_MS = 2000 };

static bool exceeds(size_t amount, size_t limit)
{
    return limit > 0 && amount > limit;
}

/* Maps that are already leaving do not count, or a slow commit would make every idle map leave. */
static size_t staying_objects(const struct fb_world *world)
{
    return world->stats.objects - world->leaving_objects;
}

static bool is_over_limit(const struct fb_world *world)
{
    return exceeds(staying_objects(world), world->policy.max_objects) ||
           exceeds(world->stats.bytes - world->leaving_bytes, world->policy.max_bytes);
}

/* Whether the limits leave no room for a prefetch.
 *
 * If there is an idle map, a prefetched one can take its place. If there is none, a map of average
 * size must fit, or it would be swapped out again at once. */
static bool world_is_full(const struct fb_world *world)
{
    if (world->idle || world->stats.maps_resident == 0)
        return is_over_limit(world);
    size_t maps = world->stats.maps_resident;
    return exceeds(world->stats.objects + world->stats.objects / maps, world->policy.max_objects) ||
           exceeds(world->stats.bytes + world->stats.bytes / maps, world->policy.max_bytes);
}

static bool must_shed(struct fb_world *world)
{
    const struct fb_policy *policy = &world->policy;
    if (exceeds(staying_objects(world), policy->max_objects))
        world->shedding = true;
    else if (!policy->max_objects || !exceeds(staying_objects(world), policy->max_objects_low))
        world->shedding = false;
    return world->shedding || is_over_limit(world);
}

static void begin_leaving(struct fb_site *site, enum fb_swap_cause cause)
{
    site->swap_cause = cause;
    fbi_site_become(site, FB_SITE_LEAVING);
}

bool fb_site_swap(struct fb_site *site)
{
    if (site->holds > 0 || !fb_site_map(site))
        return false;
    begin_leaving(site, FB_SWAP_REQUEST);
    return true;
}

/* The world's clock moves only at a tick. A map that fell idle between two ticks is timed from the
 * later one, so that its timeout does not end early. */
static void stamp_newly_idle(struct fb_world *world)
{
    for (struct fb_site *site = world->idle ? world->idle->prev : NULL;
         site && site->idle_since == FB_NEVER; site = site->prev)
        site->idle_since = world->now.monotonic;
}

static void choose_leavers(struct fb_world *world)
{
    stamp_newly_idle(world);
    for (size_t i = 0; i < MAPS_PER_TICK && world->idle; i++) {
        if (world->now.monotonic - world->idle->idle_since >= world->policy.timeout)
            begin_leaving(world->idle, FB_SWAP_TIMEOUT);
        else if (must_shed(world))
            begin_leaving(world->idle, FB_SWAP_LIMIT);
        else
            break;
    }
    if (world->idle)
        return;

    world->shedding = false;
    if (is_over_limit(world) && !world->over_limit_reported) {
        world->over_limit_reported = true;
        fbi_world_emit(world, FB_EVENT_OVER_LIMIT, NULL, "");
    }
}

static void finish_leaving(struct fb_site *site)
{
    struct fb_world *world = site->world;
    bool was_reset = site->state == FB_SITE_RESETTING;
    if (site->prefetched) {
        site->prefetched = false;
        site->not_before = world->now.monotonic + WASTED_PREFETCH_PAUSE_MS;
        world->stats.prefetch_wasted++;
    }
    ++*(was_reset ? &world->stats.resets : &world->stats.swaps[site->swap_cause]);
    fbi_site_become(site, FB_SITE_ABSENT);
    fbi_world_emit(world, was_reset ? FB_EVENT_RESET : FB_EVENT_SWAPPED, site, "");
    if (site->holds > 0)
        site_start_load(site, LANE_URGENT);
}

void fbi_swap_tick(struct fb_world *world)
{
    choose_leavers(world);
    if (world->idle && !is_over_limit(world))
        world->over_limit_reported = false;

    /* Commit first, free second: if the disk is full the map stays, which costs memory but loses
     * nobody's belongings. Maps that must wait on go to the back, so that the others get a turn. */
    struct fb_site *last = world->waiting ? world->waiting->prev : NULL;
    for (size_t i = 0; i < MAPS_PER_TICK && world->waiting; i++) {
        struct fb_site *site = world->waiting;
        if (fbi_site_is_saved(site) && !site->loading) {
            int64_t began = clock_ns(CLOCK_MONOTONIC);
            finish_leaving(site);
            fbi_world_report_work(world, FB_WORK_SWAP, site, began);
        } else {
            world->saving.hurried |= site->unsaved != 0;
            DL_DELETE(world->waiting, site);
            DL_APPEND(world->waiting, site);
        }
        if (site == last)
            break;
    }
    while (world->gone)
        fbi_site_destroy(world->gone);
}

/* -------------------------------------------------------------------------------------------------
 * Taking in what the other threads have finished. */

/* A poll adopts at most this many maps before it returns. Each takes a microsecond or two here, but
 * the host may then have to draw it for a player. */
enum { ADOPTIONS_PER_POLL = 32 };

void fb_world_poll(struct fb_world *world)
{
    fbi_workers_collect(world->saving.thread, 1);
    if (fbi_workers_collect(world->workers, ADOPTIONS_PER_POLL) && world->hooks.wake)
        world->hooks.wake(world->hooks.context);
    fbi_saving_poll(world);
}

void fb_world_settle(struct fb_world *world)
{
    /* A world that failed to open may lack its threads, and has then given them no work. */
    if (!world->workers)
        return;
    while (fbi_workers_wait(world->saving.thread) || fbi_saving_has_work(world) ||
           fbi_workers_wait(world->workers))
        fb_world_poll(world);
    fbi_compiling_settle(world);
}
