/* Putting the maps that loads had to parse in the cache. The work has a thread of its own, so a
 * slow disk under the cache holds up no load. */
#include "common/base/file.h"
#include "common/source/cache.h"
#include "common/source/source.h"
#include "common/world/world.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Only a write makes the cache grow, so it is pruned after the first write and then after this
 * many. Pruning Crossfire's world costs about as much as compiling fifty of its maps. */
enum { WRITES_PER_PRUNING = 1000 };

static void run_job(struct job *base, unsigned worker UNUSED)
{
    struct compile_job *job = CONTAINER_OF(base, struct compile_job, job);
    const struct fb_observer *observer =
        &CONTAINER_OF(job, struct fb_world, compiling.job)->observer;

    /* If the operator has moved the state folder away, writing the cache would make a new folder in
     * its place, and the real one could not be moved back. */
    job->failed = job->state && access(job->state, F_OK) != 0;
    if (job->failed)
        fb_fail_errno(&job->error, job->state);
    unsigned written = 0;
    for (size_t i = 0; !job->failed && i < wanted_count(&job->copies); i++) {
        struct wanted_copy *wanted = wanted_at(&job->copies, i);
        int64_t began = observe_start(observer);
        enum fb_compiled outcome = fbi_wanted_write(job->folder, wanted, &job->error);
        observe_work(observer, "compile", wanted->path, began, NULL);
        job->failed = outcome == FB_COMPILED_UNWRITABLE;
        written += outcome == FB_COMPILED_NOW;
    }
    fbi_wanted_free_all(&job->copies);

    /* Useless copies may be what has filled the disk. */
    written += job->failed;
    if (written > job->writes_until_pruning) {
        fb_folder_prune_cache(job->folder, &(struct fb_cache_size){0}, &(struct fb_error){0});
        job->writes_until_pruning = WRITES_PER_PRUNING;
    } else {
        job->writes_until_pruning -= written;
    }
}

/* A map that finds no room is compiled after its next load. */
enum { MOST_WAITING = 500 };

/* Each attempt may parse a map, so they are rare while the cache cannot be written. */
enum { RETRY_AFTER_MS = 60000 };

bool fbi_compiling_open(struct fb_world *world, const char *state, struct fb_error *error)
{
    if (!world->folder->files.cache)
        return true;
    char *whole = fbi_absolute_path(state);
    if (!whole)
        return fb_fail_errno(error, state);
    if (fbi_path_is_under(world->folder->files.cache->folder, whole))
        world->compiling.job.state = whole;
    else
        free(whole);
    world->compiling.job.folder = world->folder;
    world->compiling.thread = fbi_workers_start(1, "fb-compiler", NULL, NULL, error);
    return world->compiling.thread != NULL;
}

void fbi_compiling_close(struct fb_world *world)
{
    fbi_workers_stop(world->compiling.thread);
    free(world->compiling.job.state);
    fbi_wanted_free_all(&world->compiling.job.copies);
    fbi_wanted_free_all(&world->compiling.waiting);
}

void fbi_compiling_add(struct fb_world *world, struct fb_buffer *copies)
{
    struct compiling *compiling = &world->compiling;
    if (copies->length > 0 && wanted_count(&compiling->waiting) < MOST_WAITING &&
        (!compiling->has_failed || world->now.monotonic >= compiling->not_before) &&
        fb_buffer_reserve(&compiling->waiting, copies->length)) {
        fb_buffer_append(&compiling->waiting, copies->data, copies->length);
        fb_buffer_truncate(copies, 0);
    }
    fb_buffer_truncate(&compiling->waiting, compiling->waiting.length); /* Clears `failed`. */
    fbi_wanted_free_all(copies);
}

static void finish_job(struct job *job)
{
    struct fb_world *world = CONTAINER_OF(job, struct fb_world, compiling.job.job);
    struct compiling *compiling = &world->compiling;
    compiling->is_active = false;
    if (!compiling->job.failed)
        return;

    fbi_wanted_free_all(&compiling->waiting);
    compiling->not_before = world->now.monotonic + RETRY_AFTER_MS;
    if (compiling->has_failed)
        return;
    compiling->has_failed = true;
    char message[sizeof compiling->job.error.message + 100];
    snprintf(message, sizeof message, UNWRITABLE_WARNING, compiling->job.error.message);
    world_emit(world, FB_EVENT_WARNING, NULL, message);
}

/* A job starts at a tick and not as a load ends, so that the player is shown the map first. */
void fbi_compiling_tick(struct fb_world *world)
{
    struct compiling *compiling = &world->compiling;
    if (compiling->is_active)
        fbi_workers_collect(compiling->thread, 1);
    if (compiling->is_active || compiling->waiting.length == 0)
        return;
    compiling->job.job = (struct job){.run = run_job, .finish = finish_job};
    compiling->job.copies = compiling->waiting;
    compiling->waiting = (struct fb_buffer){0};
    compiling->is_active = true;
    fbi_workers_give(compiling->thread, &compiling->job.job, LANE_URGENT);
}

void fbi_compiling_settle(struct fb_world *world)
{
    for (fbi_compiling_tick(world); world->compiling.is_active; fbi_compiling_tick(world))
        fbi_workers_wait(world->compiling.thread);
}
