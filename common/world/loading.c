#include "common/world/loading.h"

#include "common/site/events.h"
#include "common/site/site.h"
#include "common/source/folder.h"
#include "common/world/compiling.h"
#include "common/world/deadline.h"
#include "common/world/epoch.h"
#include "common/world/lifetime.h"
#include "common/world/transition.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void fbi_site_start_load(struct fb_site *site, enum lane lane)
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

void fbi_site_hurry_load(struct fb_site *site)
{
    fbi_workers_hurry(site->world->workers, &site->job->job);
}
