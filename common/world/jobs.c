/* Handing maps to and from the workers. A worker builds a map that nothing else can reach and the
 * loop adopts it; the loop cuts a map loose and a worker frees it. */
#include "common/world/world.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* So that players who keep walking into a broken map do not keep a worker busy. */
    RETRY_AFTER_MS = 1000,
    /* Passed on from one load. `firebreak check` is the place to see them all. */
    MAX_WARNINGS = 10,
};

struct map_job {
    struct job job;
    struct fb_site *site; /* A worker reads only its path and its world, which never change. */
    bool stored, speculative;
    struct load load;
    int64_t nanoseconds;
    struct fb_buffer warnings; /* Each ends in a NUL. */
    unsigned warning_count;
    char *failure; /* NULL if memory ran out. */
};

static void keep_warning(void *context, const struct fb_warning *warning)
{
    struct map_job *job = context;
    bool may_be_many = warning->line > 0 || strcmp(warning->code, "unknown-archetype") == 0;
    if (may_be_many && ++job->warning_count > MAX_WARNINGS)
        return;
    if (warning->line > 0)
        fb_buffer_printf(&job->warnings, "%s:%u: %s%c", warning->file, warning->line,
                         warning->message, '\0');
    else
        fb_buffer_printf(&job->warnings, "%s: %s%c", warning->file, warning->message, '\0');
}

static void run_load(struct job *base, unsigned worker)
{
    struct map_job *job = CONTAINER_OF(base, struct map_job, job);
    const struct fb_world *world = job->site->world;
    if (world->hooks.before_load)
        world->hooks.before_load(world->hooks.context, job->load.path);

    struct fb_error error;
    job->load.store = job->stored ? world->tools[worker].store : NULL;
    job->load.context.reader = world->tools[worker].reader;
    job->load.context.warnings = &(struct fb_warning_sink){keep_warning, job};
    job->load.context.error = &error;

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    profile_enter(job->load.context.profile, FB_PHASE_OPEN);
    bool loaded = fbi_load(&job->load);
    profile_stop(job->load.context.profile);
    job->nanoseconds = clock_ns(CLOCK_MONOTONIC) - start;
    if (!loaded)
        job->failure = strdup(error.message);
}

static void run_free(struct job *base, unsigned worker UNUSED)
{
    struct map_job *job = CONTAINER_OF(base, struct map_job, job);
    fbi_map_free(job->load.map);
    fb_buffer_free(&job->warnings);
    free(job->failure);
    free(job);
}

void fbi_site_free_map(struct fb_site *site)
{
    struct map_job *job = site->job;
    site->job = NULL;
    site->map = NULL;
    if (!job)
        return;
    job->job = (struct job){.run = run_free};
    fbi_workers_give(site->world->workers, &job->job, LANE_CLEANUP);
}

/* Takes `failure`. The same one is not told twice in a row. */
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
        fbi_world_tell(world, FB_EVENT_LOAD_FAILED, site, fb_site_describe(site).failure);
}

static void pass_on_warnings(struct fb_site *site, struct map_job *job)
{
    const struct load *load = &job->load;
    if (site->warned_of != load->map->file_hash || load->found_damage || load->was_edited)
        for (size_t at = 0; at < job->warnings.length; at += strlen(job->warnings.data + at) + 1)
            fbi_world_tell(site->world, FB_EVENT_WARNING, site, job->warnings.data + at);
    site->warned_of = load->map->file_hash;
    fb_buffer_free(&job->warnings);
}

static void adopt(struct fb_site *site, struct map_job *job)
{
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    const struct load *load = &job->load;
    profile_enter(load->context.profile, FB_PHASE_ADOPT);
    site->map = load->map;
    site->map->owner = site;
    site->stored = load->was_stored;
    site->reset_timeout = site->map->public.reset_timeout;
    site->fixed_reset = site->map->public.fixed_reset;
    free(site->failure);
    site->failure = NULL;
    fbi_site_become(site, FB_SITE_RESIDENT);

    if (load->found_damage)
        fbi_site_note_unsaved(site, UNSAVED_DAMAGE);
    if (load->was_edited)
        fbi_site_note_unsaved(site, UNSAVED_EDIT | UNSAVED_SQUARES);

    if (load->was_edited)
        fbi_site_end_life(site);
    if (load->was_stored)
        fbi_site_sweep_strays(site);

    /* A prefetch is no visit, so it does not put off a reset that is already set. */
    if (site->holds > 0 || !site->reset.due)
        fbi_reset_note_visit(site);
    profile_stop(load->context.profile);
    site->load_ns = job->nanoseconds + clock_ns(CLOCK_MONOTONIC) - start;

    site->world->stats.loads++;
    pass_on_warnings(site, job);
    fbi_world_tell(site->world, FB_EVENT_LOADED, site, "");
}

static void finish_load(struct job *base)
{
    struct map_job *job = CONTAINER_OF(base, struct map_job, job);
    struct fb_site *site = job->site;
    site->loading = false;
    site->world->prefetching -= job->speculative;
    site->world->heaps.loads[job->load.context.origin.heap]--;
    fb_heap_note_peak(origin_heap(&job->load.context.origin));

    /* A reset overtook this load, so what it read may be out of date. The reset frees it. */
    if (site->state == FB_SITE_RESETTING)
        return;
    if (job->load.map) {
        int64_t began = clock_ns(CLOCK_MONOTONIC);
        adopt(site, job);
        fbi_world_spent(site->world, FB_WORK_ADOPT, site, began);
    } else {
        char *failure = job->failure;
        job->failure = NULL;
        fail(site, failure);
    }
}

void fbi_site_start_load(struct fb_site *site, enum lane lane)
{
    struct fb_world *world = site->world;
    struct map_job *job = malloc(sizeof *job);
    if (!job) {
        fail(site, NULL);
        return;
    }
    *job = (struct map_job){
        .job = {.run = run_load, .finish = finish_load},
        .site = site,
        .stored = site->stored,
        .speculative = lane == LANE_SPECULATIVE,
        .load = {.folder = world->folder,
                 .path = site->path,
                 .context = {.origin = fbi_world_origin(world), .profile = world->profile}},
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

void fbi_site_hurry_load(struct fb_site *site)
{
    fbi_workers_hurry(site->world->workers, &site->job->job);
}
