/* A world's heaps: switching to a new one, giving memory back, and destroying one that has
 * drained. */
#include <firebreak/backend.h>

#include "common/world/world.h"

#include <assert.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static_assert(FB_MAX_HEAPS == UINT8_MAX + 1, "a heap's number is one byte");

struct fb_heap *fb_world_heap(const struct fb_world *world, size_t index)
{
    const struct heaps *heaps = &world->heaps;
    return index < heaps->count ? heaps->table.heaps[heaps->order[index]] : NULL;
}

size_t fb_world_heaps(const struct fb_world *world, struct fb_heap *heaps[FB_MAX_HEAPS])
{
    for (size_t i = 0; i < world->heaps.count; i++)
        heaps[i] = fb_world_heap(world, i);
    return world->heaps.count;
}

/* Gives back what loads have taken from malloc() beside their heap, such as the drafts of compiled
 * copies. malloc_trim() returns the free pages of every arena, except those at the top of a
 * thread's. So this thread's top is first cut into pieces, of which the last is held meanwhile. */
static void release_scratch_memory(void)
{
    /* A piece is too small for mmap(). Together they cover more than glibc leaves at a top, unless
     * the program has freed a block of over 2 MiB. */
    enum { PIECE_SIZE = 120 * 1024, PIECES = 36 };
    if (strcmp(fb_calloc_provider(), LIBC_SO) != 0)
        return;
    void *volatile pieces[PIECES];
    for (size_t i = 0; i < PIECES; i++)
        pieces[i] = malloc(PIECE_SIZE);
    for (size_t i = 0; i < PIECES - 1; i++)
        free(pieces[i]);
    malloc_trim(0);
    free(pieces[PIECES - 1]);
}

/* This runs on every worker in turn, because all but the pool keep memory per thread. */
static void run_job(struct job *base, unsigned worker)
{
    const struct heap_job *job = CONTAINER_OF(base, struct heap_job, job);
    const struct fb_observer *observer =
        &CONTAINER_OF(base, struct fb_world, heaps.job.job)->observer;
    int64_t began = observe_start(observer);
    for (size_t i = 0; i < job->release_count; i++)
        fb_heap_release(job->release[i]);
    if (job->trims_malloc)
        release_scratch_memory();
    if (job->warm)
        fb_heap_warm(job->warm, WORKER_COUNT);
    if (job->destroy)
        fb_heap_release(job->destroy);
    if (worker == WORKER_COUNT - 1)
        fb_heap_destroy(job->destroy);
    observe_work(observer, "tend heaps", NULL, began, NULL);
}

static void finish_job(struct job *job)
{
    struct fb_world *world = CONTAINER_OF(job, struct fb_world, heaps.job.job);
    struct heaps *heaps = &world->heaps;
    heaps->job_active = ++heaps->job_worker < WORKER_COUNT;
    if (heaps->job_active)
        fbi_workers_give_to(world->workers, job, heaps->job_worker);
    else
        world->stats.releases += heaps->job.release_count > 0;
}

/* Takes one heap that nothing can reach any more out of the table. */
static struct fb_heap *take_drained(struct fb_world *world)
{
    struct heaps *heaps = &world->heaps;
    for (size_t i = 1; i < heaps->count; i++) {
        uint8_t number = heaps->order[i];
        struct fb_heap *heap = heaps->table.heaps[number];
        if (heaps->loads[number] > 0 || !fb_heap_is_empty(heap))
            continue;
        heaps->table.heaps[number] = NULL;
        memmove(&heaps->order[i], &heaps->order[i + 1], --heaps->count - i);
        world_emit(world, FB_EVENT_HEAP_DESTROYED, NULL, fb_heap_backend(heap)->name);
        return heap;
    }
    return NULL;
}

/* Memory is kept for at most `release_after`: the clock starts at the first free since the last
 * release, and whatever is unused when it runs out goes back. */
static bool release_is_due(struct fb_world *world)
{
    struct heaps *heaps = &world->heaps;
    if (world->policy.release_after == FB_NEVER)
        return false;
    uint64_t frees = 0;
    for (size_t i = 0; i < heaps->count; i++)
        frees += fb_heap_free_count(fb_world_heap(world, i));
    if (frees == heaps->frees_seen)
        return false;

    if (!heaps->release_at)
        heaps->release_at = world->now.monotonic + world->policy.release_after;
    if (world->now.monotonic < heaps->release_at)
        return false;
    heaps->release_at = 0;
    heaps->frees_seen = frees;
    return true;
}

void fb_world_release_thoroughly(struct fb_world *world)
{
    world->heaps.is_thorough = true;
}

static void free_idle_notes(struct fb_world *world)
{
    /* A search passes over the maps that fell idle lately, so it is not made at every tick. */
    enum { SEARCH_EVERY_MS = 1000 };
    int64_t from = world->heaps.notes_freed_to;
    int64_t to = world->now.monotonic - world->policy.release_after;
    if (world->policy.release_after == FB_NEVER || !world->idle || to - from < SEARCH_EVERY_MS)
        return;
    world->heaps.notes_freed_to = to;
    for (struct fb_site *site = world->idle->prev; site && site->idle_since >= from;
         site = site == world->idle ? NULL : site->prev)
        if (site->idle_since < to)
            fbi_map_free_notes(site->map);
}

void fbi_heaps_tick(struct fb_world *world)
{
    struct heaps *heaps = &world->heaps;
    struct heap_job *job = &heaps->job;
    fb_heap_note_peak(fb_world_heap(world, 0));
    if (heaps->is_thorough)
        free_idle_notes(world);
    if (heaps->job_active)
        return;

    job->warm = heaps->needs_warming ? fb_world_heap(world, 0) : NULL;
    heaps->needs_warming = false;
    job->destroy = take_drained(world);
    job->release_count = release_is_due(world) ? heaps->count : 0;
    job->trims_malloc = heaps->is_thorough && job->release_count > 0;
    for (size_t i = 0; i < job->release_count; i++)
        job->release[i] = fb_world_heap(world, i);
    if (!job->warm && !job->destroy && job->release_count == 0)
        return;

    job->job = (struct job){.run = run_job, .finish = finish_job};
    heaps->job_active = true;
    heaps->job_worker = 0;
    fbi_workers_give_to(world->workers, &job->job, 0);
}

bool fb_world_switch_heap(struct fb_world *world, const struct fb_backend *backend,
                          const struct fb_heap_options *options, struct fb_error *error)
{
    struct heaps *heaps = &world->heaps;
    if (heaps->count == FB_MAX_HEAPS)
        return fb_fail(error, FB_BUSY,
                       "%zu earlier heaps are still draining, which is the limit; a heap goes when "
                       "its last object does, so let maps swap out and players leave, or restart",
                       heaps->count - 1);
    struct fb_heap *heap = fb_heap_create(backend, options, error);
    if (!heap)
        return false;

    uint8_t number = 0;
    while (heaps->table.heaps[number])
        number++;
    heaps->table.heaps[number] = heap;
    memmove(&heaps->order[1], &heaps->order[0], heaps->count++);
    heaps->order[0] = number;
    heaps->needs_warming = true;
    fbi_heaps_tick(world);
    return true;
}

void fbi_heaps_destroy(struct fb_world *world)
{
    for (size_t i = 0; i < world->heaps.count; i++)
        fb_heap_destroy(fb_world_heap(world, i));
}
