/* Which maps are in memory. Each map path has a site. A hold or a prefetch sends its load to the
 * workers, the loop adopts the map that comes back, and a tick sends idle maps away.
 *
 *               hold, prefetch            worker done
 *      ABSENT ----------------> LOADING --------------> RESIDENT <---+
 *       ^  ^                     |   ^                     |         | hold
 *       |  |                     v   | hold, later         | idle too long, or over a limit
 *       |  |                    FAILED                     v         |
 *       |  +------------- last change committed ------- LEAVING -----+
 *       |
 *       +---- reset committed ---- RESETTING <---- from any state
 *
 * fbi_site_become() makes every one of these moves. */
#include "common/source/source.h"
#include "common/world/world.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Finding sites, and what the host may read of them. */

/* Puts the site at the back of the queue that it now belongs in, unless it is already in it. */
static void requeue(struct fb_site *site)
{
    struct fb_site **queue = NULL;
    if (site->state == FB_SITE_RESIDENT && site->holds == 0)
        queue = &site->world->idle;
    else if (site->state == FB_SITE_LEAVING || site->state == FB_SITE_RESETTING)
        queue = &site->world->waiting;
    else if (site->lifetime == FB_LIFETIME_GONE && site->holds == 0 && site->references == 0)
        queue = &site->world->gone;
    if (queue == site->queue)
        return;

    if (site->queue)
        DL_DELETE(*site->queue, site);
    if (queue)
        DL_APPEND(*queue, site);
    site->queue = queue;
    site->idle_since = FB_NEVER;
}

static struct fb_site *add_site(struct fb_world *world, const char *path)
{
    if (!fbi_timers_make_room(&world->resets, HASH_COUNT(world->sites) + 1))
        return NULL;
    unsigned length = (unsigned)strlen(path);
    struct fb_site *site = calloc(1, sizeof *site + length + 1);
    if (!site)
        return NULL;
    site->world = world;
    memcpy(site->path, path, length);
    HASH_ADD_KEYPTR(hh, world->sites, site->path, length, site);
    if (HASH_ADDED(site))
        return site;
    free(site);
    return NULL;
}

/* Leaves `resolved` empty if the path is too long. */
static struct fb_site *look_up(const struct fb_world *world, const struct fb_site *from,
                               const char *path, char resolved[FB_MAX_PATH])
{
    struct fb_site *site = NULL;
    if (fb_path_resolve(from ? from->path : "/", path, resolved))
        HASH_FIND_STR(world->sites, resolved, site);
    else
        *resolved = '\0';
    return site;
}

struct fb_site *fb_world_site(struct fb_world *world, const struct fb_site *from, const char *path)
{
    char resolved[FB_MAX_PATH];
    struct fb_site *site = look_up(world, from, path, resolved);
    return site || !*resolved ? site : add_site(world, resolved);
}

struct fb_site *fb_world_find_site(const struct fb_world *world, const struct fb_site *from,
                                   const char *path)
{
    char resolved[FB_MAX_PATH];
    return look_up(world, from, path, resolved);
}

void fbi_site_destroy(struct fb_site *site)
{
    struct fb_world *world = site->world;
    if (world->steady.next_to_store == site)
        world->steady.next_to_store = site->hh.next;
    if (site->queue)
        DL_DELETE(*site->queue, site);
    if (site->lifetime == FB_LIFETIME_LEVEL)
        HASH_DEL(world->levels.by_key, site->level);
    fbi_site_leave_group(site);
    fbi_site_set_timer(site, 0);
    HASH_DEL(world->sites, site);
    array_free(&site->strays);
    free(site->level);
    free(site->failure);
    free(site);
}

void fb_site_ref(struct fb_site *site)
{
    if (!site)
        return;
    site->references++;
    requeue(site);
}

void fb_site_unref(struct fb_site *site)
{
    if (!site)
        return;
    assert(site->references > 0);
    site->references--;
    requeue(site);
}

struct fb_site *fb_world_next_site(const struct fb_world *world, const struct fb_site *site)
{
    return site ? site->hh.next : world->sites;
}

const char *fb_site_path(const struct fb_site *site)
{
    return site->path;
}

enum fb_site_state fb_site_state(const struct fb_site *site)
{
    return site->state;
}

enum fb_lifetime fb_site_lifetime(const struct fb_site *site)
{
    bool is_known = site->reset_timeout > 0;
    return !is_known && fb_path_split_private(site->path, NULL) ? FB_LIFETIME_PRIVATE
                                                                : site->lifetime;
}

uint64_t fb_site_seed(const struct fb_site *site)
{
    return fbi_map_seed(site->world->seed, site->path,
                        lifetime_is_endless(site->lifetime) ? 0 : site->resets);
}

void fb_world_use_seed(struct fb_world *world, uint64_t seed)
{
    world->seed = seed;
}

struct fb_map *fb_site_map(const struct fb_site *site)
{
    return state_is_usable(site->state) ? &site->map->public : NULL;
}

struct fb_site *fb_map_site(const struct fb_map *map)
{
    return map_of(map)->owner;
}

struct fb_site_info fb_site_describe(const struct fb_site *site)
{
    const struct fb_world *world = site->world;
    struct fb_site_info info = {
        .holds = site->holds,
        .changed = site->stored || site->unsaved & UNSAVED_SQUARES,
        .leaves_in = site->state == FB_SITE_LEAVING ? 0 : FB_NEVER,
        .resets_in = FB_NEVER,
        .load_ns = site->load_ns,
        .swap_cause = site->swap_cause,
    };
    if (site->state == FB_SITE_FAILED)
        info.failure = site->failure ? site->failure : "out of memory";
    if (site->queue == &world->idle) {
        info.idle_for = MAX(0, world->now.monotonic - site->idle_since);
        if (world->policy.timeout != FB_NEVER)
            info.leaves_in = MAX(0, world->policy.timeout - info.idle_for);
    }
    int64_t reset_time = fbi_site_reset_time(site);
    if (world->policy.reset && reset_time)
        info.resets_in = MAX(0, reset_time - world_steady_time(world));
    return info;
}

/* -------------------------------------------------------------------------------------------------
 * Changing a site's state, and keeping the world's totals in step. */

static void withdraw_from_totals(struct fb_site *site)
{
    struct fb_world *world = site->world;
    world->stats.objects -= site->counted_objects;
    world->stats.bytes -= site->counted_bytes;
    world->stats.maps_resident -= state_is_usable(site->state);
    if (site->state == FB_SITE_LEAVING) {
        world->leaving_objects -= site->counted_objects;
        world->leaving_bytes -= site->counted_bytes;
    }
}

static void add_to_totals(struct fb_site *site)
{
    struct fb_world *world = site->world;
    const struct fb_map *map = fb_site_map(site);
    site->counted_objects = map ? map->objects : 0;
    site->counted_bytes = map ? fb_map_bytes(map) : 0;
    world->stats.objects += site->counted_objects;
    world->stats.bytes += site->counted_bytes;
    world->stats.maps_resident += state_is_usable(site->state);
    if (site->state == FB_SITE_LEAVING) {
        world->leaving_objects += site->counted_objects;
        world->leaving_bytes += site->counted_bytes;
    }
}

void fbi_site_recount(struct fb_site *site)
{
    withdraw_from_totals(site);
    add_to_totals(site);
}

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

    withdraw_from_totals(site);
    site->state = state;
    add_to_totals(site);
    requeue(site);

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
static void fail_load(struct fb_site *site, char *failure)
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
        world_emit(world, FB_EVENT_LOAD_FAILED, site, fb_site_describe(site).failure);
}

/* A file's own warnings are passed on once for each version of it, and not at every load. */
static void pass_on_warnings(struct fb_site *site, struct load_job *job)
{
    const struct load *load = &job->load;
    if (site->warned_of != load->map->source_hash || load->found_damage || load->was_merged)
        for (size_t at = 0; at < job->warnings.length; at += strlen(job->warnings.data + at) + 1)
            world_emit(site->world, FB_EVENT_WARNING, site, job->warnings.data + at);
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
    world_emit(site->world, FB_EVENT_LOADED, site, "");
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
        world_report_work(site->world, FB_WORK_ADOPT, site, began);
    } else {
        char *failure = job->failure;
        job->failure = NULL;
        fail_load(site, failure);
    }
}

/* The site is absent or failed. It becomes FB_SITE_LOADING, or FB_SITE_FAILED if memory ran out. */
static void start_load(struct fb_site *site, enum lane lane)
{
    struct fb_world *world = site->world;
    if (site->lifetime == FB_LIFETIME_GONE) {
        char *failure;
        fail_load(site, asprintf(&failure, "%s: the level has reset, and is gone", site->path) < 0
                            ? NULL
                            : failure);
        return;
    }
    struct load_job *job = malloc(sizeof *job);
    if (!job) {
        fail_load(site, NULL);
        return;
    }
    *job = (struct load_job){
        .job = {.run = fbi_load_job_run, .finish = finish_load},
        .site = site,
        .stored = site->stored || site->has_overlay,
        .speculative = lane == LANE_SPECULATIVE,
        .tools = world->tools,
        .hooks = &world->hooks,
        .observer = &world->observer,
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

/* -------------------------------------------------------------------------------------------------
 * The host's requests for maps: holds and prefetches. */

/* The most prefetches that may be queued or running. Past this the workers are behind, and the
 * player would have moved on before another one ran. */
enum { MAX_PREFETCHING = 64 };

const char *fb_request_name(enum fb_request request)
{
    static const char *const names[FB_REQUESTS] = {"hold", "release", "prefetch"};
    return names[request];
}

void fb_world_observe(struct fb_world *world, const struct fb_observer *observer)
{
    fb_world_settle(world);
    world->observer = *observer;
}

static void observe_request(const struct fb_site *site, enum fb_request request)
{
    const struct fb_observer *observer = &site->world->observer;
    if (UNLIKELY(observer->requested))
        observer->requested(observer->context, request, site);
}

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

/* Whether the limits leave no room for a prefetch. If there is an idle map, a prefetched one can
 * take its place. If there is none, it must fit, or it would be swapped out again at once. It and
 * the maps that are being loaded are taken to be of average size. */
static bool is_full(const struct fb_world *world)
{
    const struct fb_world_stats *stats = &world->stats;
    size_t maps = MAX(stats->maps_resident, 1);
    size_t coming = world->heaps.loads[world->heaps.order[0]] + !world->idle;
    return exceeds(staying_objects(world) + stats->objects / maps * coming,
                   world->policy.max_objects) ||
           exceeds(stats->bytes - world->leaving_bytes + stats->bytes / maps * coming,
                   world->policy.max_bytes);
}

static void note_first_hold(struct fb_site *site)
{
    struct fb_world_stats *stats = &site->world->stats;
    observe_request(site, FB_REQUEST_HOLD);
    if (state_is_usable(site->state))
        stats->prefetch_hits += site->prefetched;
    else
        stats->prefetch_misses += site->state != FB_SITE_FAILED;
    site->prefetched = false;
    if (site->group)
        site->group->held++;
    requeue(site);

    if (state_is_usable(site->state)) {
        fbi_site_become(site, FB_SITE_RESIDENT);
        fbi_deadline_note_visit(site);
    } else if (site->state == FB_SITE_LOADING) {
        /* A player now waits for this load, so it goes ahead of the prefetches. */
        fbi_workers_hurry(site->world->workers, &site->job->job);
    }
}

void fb_site_hold(struct fb_site *site)
{
    if (site->holds++ == 0)
        note_first_hold(site);
    if (site->state == FB_SITE_ABSENT ||
        (site->state == FB_SITE_FAILED && site->world->now.monotonic >= site->not_before))
        start_load(site, LANE_URGENT);
}

void fb_site_release(struct fb_site *site)
{
    assert(site->holds > 0);
    if (--site->holds > 0)
        return;
    observe_request(site, FB_REQUEST_RELEASE);
    if (site->group)
        site->group->held--;
    requeue(site);
    if (site->state == FB_SITE_RESIDENT)
        fbi_deadline_note_visit(site);
}

void fb_site_prefetch(struct fb_site *site)
{
    struct fb_world *world = site->world;
    observe_request(site, FB_REQUEST_PREFETCH);
    if (site->state != FB_SITE_ABSENT || site->lifetime == FB_LIFETIME_GONE ||
        world->now.monotonic < site->not_before || world->prefetching == MAX_PREFETCHING ||
        is_full(world))
        return;
    site->prefetched = true;
    world->stats.prefetches++;
    start_load(site, LANE_SPECULATIVE);
}

/* -------------------------------------------------------------------------------------------------
 * Which maps leave memory, and when. */

/* After a prefetched map leaves without being held, its next prefetch waits this long. Otherwise a
 * short timeout would have a player who lingers near an edge load the same tile at every step. */
enum { WASTED_PREFETCH_PAUSE_MS = 2000 };

/* Once the objects pass `max_objects`, maps leave until they are down to `max_objects_low`. */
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
 * later tick, so that its timeout does not end early. */
static void start_idle_clocks(struct fb_world *world)
{
    for (struct fb_site *site = world->idle ? world->idle->prev : NULL;
         site && site->idle_since == FB_NEVER; site = site->prev)
        site->idle_since = world->now.monotonic;
}

static void choose_leavers(struct fb_world *world)
{
    start_idle_clocks(world);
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
        world_emit(world, FB_EVENT_OVER_LIMIT, NULL, "");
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
    world_emit(world, was_reset ? FB_EVENT_RESET : FB_EVENT_SWAPPED, site, "");
    if (site->holds > 0)
        start_load(site, LANE_URGENT);
}

void fbi_swap_tick(struct fb_world *world)
{
    choose_leavers(world);
    if (world->idle && !is_over_limit(world))
        world->over_limit_reported = false;

    /* Commit first, free second: if the disk is full the map stays, which costs memory but loses
     * nobody's belongings. Maps that must wait longer go to the back, so that the others get a
     * turn. */
    struct fb_site *last = world->waiting ? world->waiting->prev : NULL;
    for (size_t i = 0; i < MAPS_PER_TICK && world->waiting; i++) {
        struct fb_site *site = world->waiting;
        if (fbi_site_is_saved(site) && !site->loading) {
            int64_t began = clock_ns(CLOCK_MONOTONIC);
            finish_leaving(site);
            world_report_work(world, FB_WORK_SWAP, site, began);
        } else {
            world->saving.hurried |= site->unsaved != 0;
            DL_DELETE(world->waiting, site);
            DL_APPEND(world->waiting, site);
        }
        if (site == last)
            break;
    }
    struct fb_site *gone, *next;
    DL_FOREACH_SAFE (world->gone, gone, next)
        fbi_site_destroy(gone);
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
