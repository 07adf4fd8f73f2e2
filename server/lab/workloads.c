#include "server/lab/workloads.h"

#include "server/base/system.h"

#include <errno.h>
#include <semaphore.h>
#include <stdlib.h>

enum { ALLOC_BATCH = 64, FREE_BATCH = 256 };

static bool load(const struct workload *work, void **slots, size_t count, size_t batch)
{
    struct fb_group *group;
    bool ok = fb_group_open(work->heap, &group);
    for (size_t i = 0; ok && i < count; i += batch)
        ok = batch == 1 ? (slots[i] = fb_heap_alloc(work->heap, group, work->layout)) != NULL
                        : fb_heap_alloc_many(work->heap, group, work->layout, slots + i,
                                             MIN(batch, count - i));
    fb_group_close(work->heap, group);
    return ok;
}

static void unload(const struct workload *work, void **slots, size_t count, size_t batch)
{
    for (size_t i = 0; i < count; i += batch)
        if (batch == 1)
            fb_heap_free(work->heap, slots[i], work->layout);
        else
            fb_heap_free_many(work->heap, slots + i, MIN(batch, count - i), work->layout);
}

static double load_and_unload(const struct workload *work, size_t alloc_batch, size_t free_batch,
                              bool vary)
{
    uint64_t random = 1;
    size_t objects = 0;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    for (size_t round = 0; round < work->rounds; round++) {
        size_t count = vary ? 1 + workload_random(&random, work->count) : work->count;
        if (!load(work, work->slots, count, alloc_batch))
            return OUT_OF_MEMORY;
        unload(work, work->slots, count, free_batch);
        objects += count;
    }
    return workload_cost_since(began, objects);
}

double workload_bulk(const struct workload *work)
{
    return load_and_unload(work, ALLOC_BATCH, FREE_BATCH, false);
}

double workload_bulk_singly(const struct workload *work)
{
    return load_and_unload(work, 1, 1, false);
}

double workload_bursts(const struct workload *work)
{
    return load_and_unload(work, ALLOC_BATCH, FREE_BATCH, true);
}

double workload_churn(const struct workload *work)
{
    if (!fb_heap_alloc_many(work->heap, NULL, work->layout, work->slots, work->count))
        return OUT_OF_MEMORY;
    uint64_t random = 1;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; i < work->rounds * work->count; i++) {
        void **slot = &work->slots[workload_random(&random, work->count)];
        fb_heap_free(work->heap, *slot, work->layout);
        *slot = fb_heap_alloc(work->heap, NULL, work->layout);
        if (!*slot)
            return OUT_OF_MEMORY;
    }
    double cost = workload_cost_since(began, work->rounds * work->count);
    unload(work, work->slots, work->count, FREE_BATCH);
    return cost;
}

/* The slots are two halves, of which one is being filled while the other is being emptied. */
struct handover {
    const struct workload *work;
    sem_t filled, emptied;
    bool loaded[2];
};

static void *free_as_they_come(void *argument)
{
    struct handover *handover = argument;
    size_t half = handover->work->count / 2;
    for (size_t round = 0; round < 2 * handover->work->rounds; round++) {
        TEMP_FAILURE_RETRY(sem_wait(&handover->filled));
        if (handover->loaded[round % 2])
            unload(handover->work, handover->work->slots + round % 2 * half, half, FREE_BATCH);
        sem_post(&handover->emptied);
    }
    return NULL;
}

double workload_handover(const struct workload *work)
{
    struct handover handover = {.work = work};
    sem_init(&handover.filled, 0, 0);
    sem_init(&handover.emptied, 0, 2);
    pthread_t thread;
    if (!system_start_thread(&thread, "fb-freer", free_as_they_come, &handover))
        return OUT_OF_MEMORY;

    bool ok = true;
    size_t half = work->count / 2;
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    for (size_t round = 0; round < 2 * work->rounds; round++) {
        TEMP_FAILURE_RETRY(sem_wait(&handover.emptied));
        ok &= handover.loaded[round % 2] =
            load(work, work->slots + round % 2 * half, half, ALLOC_BATCH);
        sem_post(&handover.filled);
    }
    pthread_join(thread, NULL);
    return ok ? workload_cost_since(began, 2 * work->rounds * half) : OUT_OF_MEMORY;
}

double workload_aligned(const struct workload *work)
{
    /* As many holes as there will be objects, of their size, and between survivors. An allocator
     * that searched its free list for an aligned one would slow down as their number grew. */
    struct fb_layout unaligned = {work->layout.size, sizeof(void *)};
    void **rubble = calloc(2 * work->count, sizeof(void *));
    if (!rubble || !fb_heap_alloc_many(work->heap, NULL, unaligned, rubble, 2 * work->count)) {
        free(rubble);
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < work->count; i++)
        fb_heap_free(work->heap, rubble[2 * i], unaligned);

    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool ok = load(work, work->slots, work->count, 1);
    double cost = ok ? workload_cost_since(began, work->count) : OUT_OF_MEMORY;

    unload(work, work->slots, ok ? work->count : 0, FREE_BATCH);
    for (size_t i = 0; i < work->count; i++)
        fb_heap_free(work->heap, rubble[2 * i + 1], unaligned);
    free(rubble);
    return cost;
}
