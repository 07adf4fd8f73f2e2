#include "server/lab/alloc.h"

#include "common/base/util.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/mimalloc_backend.h"
#include "server/lab/progress.h"
#include "server/lab/singles.h"
#include "server/lab/workloads.h"

#include <stdlib.h>
#include <string.h>

enum { OUR_SIZE = sizeof(struct fb_object) };

struct trial {
    const char *name;
    workload_function *run;
    struct fb_layout layout;
    size_t count, rounds;
    bool cold; /* This workload measures fresh memory, so each run has a heap of its own and no
                  warm-up. */
};

/* Appends one run's cost to the result, and sets its flushes and refills per million objects. */
static bool run_once(const struct trial *trial, const struct fb_backend *backend,
                     const struct fb_heap_options *options, json_t *result, struct fb_error *error)
{
    struct workload work = {fb_heap_create(backend, options, error), trial->layout, trial->count,
                            trial->rounds, calloc(trial->count, sizeof(void *))};
    bool ok = work.heap && (work.slots || fb_fail_memory(error));
    if (ok && trial->cold)
        fb_heap_release(work.heap);
    else if (ok)
        ok = trial->run(&work) >= 0 || fb_fail_memory(error);

    if (ok) {
        struct fb_heap_stats before = fb_heap_measure(work.heap);
        double cost = trial->run(&work);
        struct fb_heap_stats after = fb_heap_measure(work.heap);
        double millions = (double)(after.allocations - before.allocations) / 1e6;
        ok = cost >= 0 || fb_fail_memory(error);
        field_append(result, "ns_per_object", cost);
        json_object_update_new(
            result, json_pack("{s:f, s:f}", "flushes_per_million",
                              (double)(after.cache_flushes - before.cache_flushes) / millions,
                              "refills_per_million",
                              (double)(after.cache_refills - before.cache_refills) / millions));
    }
    fb_heap_destroy(work.heap);
    free(work.slots);
    return ok;
}

static json_t *add_result(json_t *list, const struct trial *trial, const struct fb_backend *backend)
{
    json_t *result = json_pack("{s:s, s:s, s:i, s:i, s:I}", "workload", trial->name, "backend",
                               backend->name, "size", (int)trial->layout.size, "alignment",
                               (int)trial->layout.alignment, "objects", (json_int_t)trial->count);
    json_array_append_new(list, result);
    return result;
}

/* The backends take turns, so that a slow spell of the machine affects them equally. */
static bool compare(const struct bench *bench, const struct trial *trial, long runs,
                    json_t *measurement, struct fb_error *error)
{
    json_t *results[BENCH_MAX_BACKENDS];
    for (size_t i = 0; i < bench->backend_count; i++)
        results[i] = add_result(json_object_get(measurement, "results"), trial, bench->backends[i]);
    progress_show("%s, %u bytes", trial->name, trial->layout.size);
    for (long run = 0; run < runs; run++)
        for (size_t i = 0; i < bench->backend_count; i++)
            if (!run_once(trial, bench->backends[i], &bench->config.heap, results[i], error))
                return false;
    return true;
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
        struct trial trial = {patterns[pattern].name,   patterns[pattern].run,
                              {size, sizeof(void *)},   LARGEST_MAP,
                              plan->quick ? 1 : rounds, false};
        ok = compare(bench, &trial, plan->runs, measurement, error);
    }
    for (long share = 100; ok && share > 0; share /= 10) {
        struct trial trial = {
            "aligned", workload_aligned, {OUR_SIZE, 64}, (size_t)(plan->most_aligned / share), 1,
            true};
        ok = compare(bench, &trial, plan->runs, measurement, error);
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
    const struct trial trials[] = {
        {"bursts",
         workload_bursts,
         {OUR_SIZE, sizeof(void *)},
         LARGE_MAP,
         plan->quick ? 1 : 400,
         false},
        {"two threads",
         workload_handover,
         {OUR_SIZE, sizeof(void *)},
         LARGEST_MAP,
         plan->quick ? 1 : 80,
         false},
    };
    json_t *list = json_object_get(measurement, "sweep");
    progress_show("sweeping the pool's settings");
    for (size_t i = 0; i < (size_t)plan->runs * COUNT_OF(settings) * COUNT_OF(trials); i++) {
        size_t index = i % (COUNT_OF(settings) * COUNT_OF(trials)),
               value = settings[index / 2].value;
        const char *name = settings[index / 2].name;
        struct fb_heap_options options = *base;
        options.flush_after = strcmp(name, "flush_after") == 0 ? (unsigned)value : 0;
        options.block_size = strcmp(name, "block_size") == 0 ? value : base->block_size;
        options.high = strcmp(name, "high") == 0 ? (unsigned)value : high;
        options.batch = MIN(strcmp(name, "batch") == 0 ? (unsigned)value : batch, options.high);
        if (i == index)
            json_object_update_new(
                add_result(list, &trials[index % 2], fb_backend_find("pool")),
                json_pack("{s:s, s:I}", "setting", name, "value", (json_int_t)value));
        if (!run_once(&trials[index % 2], fb_backend_find("pool"), &options,
                      json_array_get(list, index), error))
            return false;
    }
    return true;
}

static double median(const json_t *result)
{
    return field_summarise(result, "ns_per_object").median;
}

static void print_table(const json_t *measurement)
{
    const json_t *results = json_object_get(measurement, "results"),
                 *sweeps = json_object_get(measurement, "sweep"), *result;
    size_t columns = (size_t)field_number(measurement, "backends"), i;
    singles_print(measurement);
    if (columns == 0)
        return;
    puts("\nThe same through the heap interface (aligned: to allocate and zero an object)");
    printf("\n%-13s %5s %8s", "workload", "bytes", "objects");
    for (i = 0; i < columns; i++)
        printf(" %9s", field_text(json_array_get(results, i), "backend"));
    json_array_foreach (results, i, result) {
        if (i % columns == 0)
            printf("\n%-13s %5.0f %8.0f", field_text(result, "workload"),
                   field_number(result, "size"), field_number(result, "objects"));
        printf(" %9.1f", median(result));
    }

    printf(
        "\n\nThe pool's settings, with flushes per million objects\n%-12s %6s %8s %8s %12s %8s\n",
        "setting", "value", "bursts", "flushes", "two threads", "flushes");
    for (i = 0; i < json_array_size(sweeps); i += 2) {
        const json_t *bursts = json_array_get(sweeps, i), *threads = json_array_get(sweeps, i + 1);
        printf("%-12s %6.0f %8.2f %8.0f %12.2f %8.0f\n", field_text(bursts, "setting"),
               field_number(bursts, "value"), median(bursts),
               field_number(bursts, "flushes_per_million"), median(threads),
               field_number(threads, "flushes_per_million"));
    }
}

json_t *alloc_measure(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error)
{
    struct fb_heap *mimalloc =
        plan->with_mimalloc ? fb_heap_create(&mimalloc_backend, &bench->config.heap, error) : NULL;
    if (mimalloc && bench->backend_count < BENCH_MAX_BACKENDS)
        bench->backends[bench->backend_count++] = &mimalloc_backend;
    else if (!mimalloc && plan->with_mimalloc)
        fprintf(stderr, "firebreak: leaving out mimalloc (Debian: libmimalloc-dev): %s\n",
                error->message);
    fb_heap_destroy(mimalloc);

    json_t *measurement = measurement_new("alloc");
    json_object_update_new(
        measurement, json_pack("{s:i, s:[]}", "backends", (int)bench->backend_count, "sweep"));
    bool ok = compare_all(bench, plan, measurement, error) &&
              (!plan->with_sweep || sweep(bench, plan, measurement, error));
    return keep_json_if(ok, measurement);
}

bool bench_alloc(struct bench *bench, const struct alloc_plan *plan, struct fb_error *error)
{
    json_t *measurement =
        plan->only_singles ? measurement_new("alloc") : alloc_measure(bench, plan, error);
    bool ok =
        measurement && singles_measure(&bench->config, plan->runs, plan->quick, measurement, error);
    return measurement_deliver(bench, measurement, ok, print_table);
}
