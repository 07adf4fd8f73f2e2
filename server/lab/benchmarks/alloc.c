/* `bench alloc`: patterns of allocation through the heap interface, zeroing included. */
#include "server/lab/benchmarks/alloc.h"

#include "server/base/system.h"

#include <errno.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>

/* The workloads. */

struct workload {
    struct fb_heap *heap;
    struct fb_layout layout;
    size_t count;  /* Of objects alive at once. */
    size_t rounds; /* How many times that many are allocated and freed. */
    void **slots;  /* Room for `count` pointers. */
};

/* Each returns the nanoseconds per object, and leaves the heap empty. If memory runs out it returns
 * a negative number, and what it had allocated is lost. */
typedef double workload_function(const struct workload *workload);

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

/* A map arrives and leaves: one group, in the batches that the loader and the sweep use. */
static double workload_bulk(const struct workload *work)
{
    return load_and_unload(work, ALLOC_BATCH, FREE_BATCH, false);
}

/* Like workload_bulk(), with a call for each object. */
static double workload_bulk_singly(const struct workload *work)
{
    return load_and_unload(work, 1, 1, false);
}

/* Maps of random sizes, up to `count` objects, come and go in turn. */
static double workload_bursts(const struct workload *work)
{
    return load_and_unload(work, ALLOC_BATCH, FREE_BATCH, true);
}

/* Objects chosen at random are freed and replaced, one at a time. */
static double workload_churn(const struct workload *work)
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

/* One thread allocates in bulk while another frees what it allocated before. */
static double workload_handover(const struct workload *work)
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

/* Times single aligned allocations, in a heap that is full of holes that are not aligned. */
static double workload_aligned(const struct workload *work)
{
    /* Freeing every second filler leaves one hole for each object to come. An allocator that
     * searched its free list for an aligned hole would slow down as their number grew. */
    struct fb_layout unaligned = {work->layout.size, sizeof(void *)};
    void **fillers = calloc(2 * work->count, sizeof(void *));
    if (!fillers || !fb_heap_alloc_many(work->heap, NULL, unaligned, fillers, 2 * work->count)) {
        free(fillers);
        return OUT_OF_MEMORY;
    }
    for (size_t i = 0; i < work->count; i++)
        fb_heap_free(work->heap, fillers[2 * i], unaligned);

    int64_t began = clock_ns(CLOCK_MONOTONIC);
    bool ok = load(work, work->slots, work->count, 1);
    double cost = ok ? workload_cost_since(began, work->count) : OUT_OF_MEMORY;

    unload(work, work->slots, ok ? work->count : 0, FREE_BATCH);
    for (size_t i = 0; i < work->count; i++)
        fb_heap_free(work->heap, fillers[2 * i + 1], unaligned);
    free(fillers);
    return cost;
}

/* The benchmark. */

enum { OUR_SIZE = sizeof(struct fb_object) };

/* A workload, with what it is run on. */
struct job {
    const char *name;
    workload_function *run;
    struct fb_layout layout;
    size_t count, rounds;
    const struct fb_heap_options *options;
    bool cold; /* It measures fresh memory, so it gets no warm-up run. */
};

static json_t *name_job(const struct job *job)
{
    return json_pack("{s:s, s:i, s:i, s:I}", "workload", job->name, "size", (int)job->layout.size,
                     "alignment", (int)job->layout.alignment, "objects", (json_int_t)job->count);
}

/* `context` is an array of jobs. */
static json_t *sample_job(void *context, const struct fb_backend *backend, size_t index,
                          struct fb_error *error)
{
    const struct job *job = (const struct job *)context + index;
    struct workload work = {fb_heap_create(backend, job->options, error), job->layout, job->count,
                            job->rounds, calloc(job->count, sizeof(void *))};
    bool ok = work.heap && (work.slots || fb_fail_memory(error));
    if (ok && job->cold)
        fb_heap_release(work.heap);
    else if (ok)
        ok = job->run(&work) >= 0 || fb_fail_memory(error);

    json_t *sample = NULL;
    if (ok) {
        struct fb_heap_stats before = fb_heap_measure(work.heap);
        double cost = job->run(&work);
        struct fb_heap_stats after = fb_heap_measure(work.heap);
        double millions = (double)(after.allocations - before.allocations) / 1e6;
        if (cost >= 0)
            sample = json_pack("{s:{s:f}, s:f, s:f}", "figures", "ns_per_object", cost,
                               "flushes_per_million",
                               (double)(after.cache_flushes - before.cache_flushes) / millions,
                               "refills_per_million",
                               (double)(after.cache_refills - before.cache_refills) / millions);
    }
    fb_heap_destroy(work.heap);
    free(work.slots);
    return sample;
}

static bool compare(const struct bench *bench, struct job job, long runs, json_t *measurement,
                    struct fb_error *error)
{
    struct trial trial = {.sample = sample_job, .context = &job, .measurement = measurement};
    for (size_t i = 0; i < bench->backend_count; i++)
        trial_add(&trial, json_object_get(measurement, "results"), bench->backends[i], 0,
                  name_job(&job));
    return trial_run(&trial, runs, error);
}

static bool compare_all(const struct bench *bench, const struct alloc_plan *plan,
                        json_t *measurement, struct fb_error *error)
{
    static const struct {
        const char *name;
        workload_function *run;
    } patterns[] = {{"bulk", workload_bulk},
                    {"bulk, singly", workload_bulk_singly},
                    {"churn", workload_churn},
                    {"two threads", workload_handover}};

    /* Crossfire's object has one of the last two sizes, according to how it was built. */
    static const uint32_t sizes[] = {OUR_SIZE, 656, 664};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(sizes) * COUNT_OF(patterns); i++) {
        uint32_t size = sizes[i % COUNT_OF(sizes)];
        size_t pattern = i / COUNT_OF(sizes), rounds = size == OUR_SIZE ? 40 : 8;
        struct job job = {patterns[pattern].name,
                          patterns[pattern].run,
                          {size, sizeof(void *)},
                          LARGEST_MAP,
                          plan->quick ? 1 : rounds,
                          &bench->config.heap,
                          false};
        ok = compare(bench, job, plan->runs, measurement, error);
    }
    for (long share = 100; ok && share > 0; share /= 10) {
        size_t count = (size_t)(plan->most_aligned / share);
        struct job job = {
            "aligned", workload_aligned, {OUR_SIZE, 64}, count, 1, &bench->config.heap, true};
        ok = compare(bench, job, plan->runs, measurement, error);
    }
    return ok;
}

/* Varies one of the pool's settings at a time, around the configured values. */
static bool sweep(const struct bench *bench, const struct alloc_plan *plan, json_t *measurement,
                  struct fb_error *error)
{
    const struct fb_heap_options *base = &bench->config.heap;
    const unsigned batch = base->batch, high = base->high;
    const struct {
        const char *name;
        size_t value;
    } settings[] = {
        {"flush_after", 1},
        {"flush_after", batch},
        {"flush_after", batch + high / 4},
        {"flush_after", batch + high / 2},
        {"flush_after", batch + high},
        {"block_size", 8 * KIB},
        {"block_size", 16 * KIB},
        {"block_size", 32 * KIB},
        {"block_size", 64 * KIB},
        {"batch", 1},
        {"batch", 4},
        {"batch", 8},
        {"batch", 32},
        {"high", 16},
        {"high", 64},
        {"high", 256},
    };
    const struct fb_layout layout = {OUR_SIZE, sizeof(void *)};
    struct fb_heap_options all_options[COUNT_OF(settings)];
    struct job jobs[2 * COUNT_OF(settings)];
    struct trial trial = {.sample = sample_job,
                          .context = jobs,
                          .measurement = measurement,
                          .title = "the pool's settings"};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        const char *name = settings[i].name;
        size_t value = settings[i].value;
        struct fb_heap_options *options = &all_options[i];
        *options = *base;
        options->flush_after = strcmp(name, "flush_after") == 0 ? (unsigned)value : 0;
        options->block_size = strcmp(name, "block_size") == 0 ? value : base->block_size;
        options->high = strcmp(name, "high") == 0 ? (unsigned)value : high;
        options->batch = MIN(strcmp(name, "batch") == 0 ? (unsigned)value : batch, options->high);
        jobs[2 * i] = (struct job){
            "bursts", workload_bursts, layout, LARGE_MAP, plan->quick ? 1 : 400, options, false};
        jobs[2 * i + 1] = (struct job){"two threads",        workload_handover, layout, LARGEST_MAP,
                                       plan->quick ? 1 : 80, options,           false};
        for (size_t job = 2 * i; job < 2 * i + 2; job++) {
            json_t *names = name_job(&jobs[job]);
            json_object_update_new(
                names, json_pack("{s:s, s:I}", "setting", name, "value", (json_int_t)value));
            trial_add(&trial, json_object_get(measurement, "sweep"), fb_backend_find("pool"), job,
                      names);
        }
    }
    return trial_run(&trial, plan->runs, error);
}

json_t *alloc_measure(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error)
{
    json_t *measurement =
        measurement_new("alloc", plan->with_heaps ? json_pack("{s:i, s:[]}", "backends",
                                                              (int)bench->backend_count, "sweep")
                                                  : NULL);
    bool ok = (!plan->with_heaps || compare_all(bench, plan, measurement, error)) &&
              (!plan->with_sweep || sweep(bench, plan, measurement, error)) &&
              (!plan->with_singles ||
               singles_measure(&bench->config, plan->runs, plan->quick, measurement, error));
    return keep_json_if(ok, measurement);
}

static void print_sweep(const json_t *results)
{
    static const struct column columns[] = {
        {"setting", "bursts.setting", cell_text, -12, 0},
        {"value", "bursts.value", cell_number, 6, 0},
        {"bursts", "bursts.ns_per_object", cell_number, 8, 2},
        {"flushes", "bursts.flushes_per_million", cell_number, 8, 0},
        {"two threads", "threads.ns_per_object", cell_number, 12, 2},
        {"flushes", "threads.flushes_per_million", cell_number, 8, 0},
        {0},
    };
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(results); i += 2)
        json_array_append_new(rows, json_pack("{s:O, s:O}", "bursts", json_array_get(results, i),
                                              "threads", json_array_get(results, i + 1)));
    puts("\nThe pool's settings, with flushes per million objects");
    table_print(rows, columns);
    json_decref(rows);
}

void alloc_print(const json_t *measurement)
{
    const json_t *results = json_object_get(measurement, "results"), *result;
    size_t columns = (size_t)field_number(measurement, "backends"), i;
    singles_print(measurement);
    if (columns == 0)
        return;
    puts("\nThe same through the heap interface (aligned: to allocate and zero an object)");
    printf("\n%-13s %5s %8s", "workload", "bytes", "objects");
    for (i = 0; i < columns; i++)
        printf(" %9s", cell_backend(json_array_get(results, i), "backend", 0).text);
    json_array_foreach (results, i, result) {
        if (i % columns == 0)
            printf("\n%-13s %5.0f %8.0f", field_text(result, "workload"),
                   field_number(result, "size"), field_number(result, "objects"));
        printf(" %*.1f", MAX(9, (int)strlen(cell_backend(result, "backend", 0).text)),
               field_median(result, "ns_per_object"));
    }
    putchar('\n');
    print_sweep(json_object_get(measurement, "sweep"));
}
