#include "server/lab/singles.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/progress.h"
#include "server/lab/singles_loops.h"
#include "server/lab/workloads.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

/* A slab uses nothing again until its tick ends, so a longer tick is a larger working set. */
enum { SHORT_TICK = 32, LONG_TICK = 1000 };

enum { FOOTPRINT_OBJECTS = 300000 };

static const struct {
    const char *name, *zeroed_by;
    enum contender column; /* Of the contenders that share one, the fastest is reported. */
} contenders[CONTENDERS] = {
    [BY_GLIBC] = {"glibc", "calloc", BY_GLIBC},
    [BY_JEMALLOC] = {"jemalloc", "MALLOCX_ZERO", BY_JEMALLOC},
    [BY_JEMALLOC_MALLOC] = {"jemalloc", "malloc and memset", BY_JEMALLOC},
    [BY_MIMALLOC] = {"mimalloc", "mi_zalloc", BY_MIMALLOC},
    [BY_MIMALLOC_MALLOC] = {"mimalloc", "mi_malloc and memset", BY_MIMALLOC},
    [BY_POOL] = {"pool", "fb_heap_alloc", BY_POOL},
    [BY_FREE_LIST] = {"free list", "inline memset", BY_FREE_LIST},
    [BY_FREE_LIST_CALL] = {"free list", "called memset", BY_FREE_LIST},
    [BY_SLAB] = {"slab", "fb_slab_new", BY_SLAB},
};

static const struct row {
    const char *name;
    enum singles_pattern pattern;
    size_t tick;
} rows[] = {
    {"pair, short tick", SINGLES_PAIR, SHORT_TICK},
    {"pair, long tick", SINGLES_PAIR, LONG_TICK},
    {"fill then free", SINGLES_FILL, LARGEST_MAP},
    {"churn, short tick", SINGLES_CHURN, SHORT_TICK},
    {"churn, long tick", SINGLES_CHURN, LONG_TICK},
};

static bool open_allocator(struct singles_allocators *allocators, enum contender who, uint32_t size,
                           const struct config *config, struct fb_error *error)
{
    struct fb_allocator_settings settings = {fb_backend_find("pool"), config->heap,
                                             config->policy.release_after};
    if (who == BY_POOL)
        return (allocators->heap = fb_heap_create(settings.backend, &settings.heap, error)) != NULL;
    return who != BY_SLAB ||
           (allocators->slab = fb_slab_open(singles_slab_type(size), &settings, error)) != NULL;
}

static void close_allocator(struct singles_allocators *allocators)
{
    fb_heap_destroy(allocators->heap);
    free_list_close(&allocators->list);
    fb_slab_close(allocators->slab);
}

static bool run_once(enum contender who, const struct singles_work *work,
                     const struct config *config, const struct singles_allocators *peers,
                     json_t *result, struct fb_error *error)
{
    struct singles_allocators allocators = *peers;
    if (!open_allocator(&allocators, who, work->size, config, error))
        return false;
    double cost = singles_time(who, &allocators, work);
    close_allocator(&allocators);
    field_append(result, "ns_per_object", cost);
    return cost >= 0 || fb_fail_memory(error);
}

static double median(const json_t *result)
{
    return field_summarise(result, "ns_per_object").median;
}

/* The program's own malloc() is glibc's, so jemalloc's is looked up in its library. */
static struct singles_allocators load_peers(void)
{
    struct singles_allocators peers = {0};
    mimalloc_load(&peers.mimalloc, &(struct fb_error){0});
    void *jemalloc = dlopen("libjemalloc.so.2", RTLD_NOW | RTLD_NOLOAD);
    if (jemalloc) {
        *(void **)&peers.jemalloc.malloc = dlsym(jemalloc, "malloc");
        *(void **)&peers.jemalloc.free = dlsym(jemalloc, "free");
        dlclose(jemalloc);
    }
    return peers;
}

static bool is_installed(enum contender who, const struct singles_allocators *peers)
{
    if (contenders[who].column == BY_JEMALLOC)
        return fb_backend_find("jemalloc") && peers->jemalloc.malloc;
    return contenders[who].column != BY_MIMALLOC || peers->mimalloc.malloc;
}

/* The contenders take turns, so that a slow spell of the machine affects them equally. */
static bool compare(const char *name, const struct singles_work *work, const struct config *config,
                    const struct singles_allocators *peers, long runs, json_t *list,
                    struct fb_error *error)
{
    json_t *results[CONTENDERS] = {0};
    for (enum contender who = 0; who < CONTENDERS; who++)
        if (is_installed(who, peers))
            results[who] = json_pack("{s:s, s:s, s:s, s:i, s:i, s:i}", "workload", name,
                                     "zeroed_by", contenders[who].zeroed_by, "backend",
                                     contenders[who].name, "size", (int)work->size, "objects",
                                     work->pattern == SINGLES_PAIR ? 1 : (int)work->count,
                                     "objects_per_tick", (int)work->tick);
    progress_show("%s, %u bytes", name, work->size);
    bool ok = true;
    for (long run = 0; run < runs; run++)
        for (enum contender who = 0; ok && who < CONTENDERS; who++)
            ok = !results[who] || run_once(who, work, config, peers, results[who], error);

    json_t *fastest[CONTENDERS] = {0};
    for (enum contender who = 0; who < CONTENDERS; who++) {
        json_t **best = &fastest[contenders[who].column];
        if (!*best || median(results[who]) < median(*best))
            *best = results[who];
    }
    for (enum contender who = 0; who < CONTENDERS; who++) {
        if (fastest[who])
            json_array_append(list, fastest[who]);
        json_decref(results[who]);
    }
    return ok;
}

/* Growth is counted from before the allocator is opened, so it includes its tables and reserve. */
static bool measure_footprint(enum contender who, const struct config *config, void **slots,
                              size_t count, json_t *list, struct fb_error *error)
{
    struct singles_allocators from = {0};
    struct fb_layout layout = {HOST_OBJECT, sizeof(void *)};
    json_int_t before = (json_int_t)system_resident_bytes();
    if (!open_allocator(&from, who, layout.size, config, error))
        return false;

    size_t made = 0;
    while (made < count &&
           (slots[made] = from.slab ? fb_slab_new(from.slab, singles_slab_type(layout.size))
                                    : fb_heap_alloc(from.heap, NULL, layout))) {
        /* A page that was never written would not count as resident. */
        ((char *)slots[made++])[layout.size - 1] = 1;
        if (from.slab && made % LONG_TICK == 0)
            fb_slab_end_tick(from.slab, 0);
    }
    size_t held =
        from.slab ? fb_slab_measure(from.slab).held_bytes : fb_heap_measure(from.heap).held_bytes;
    json_array_append_new(list,
                          json_pack("{s:s, s:i, s:I, s:I, s:I}", "backend", contenders[who].name,
                                    "size", (int)layout.size, "objects", (json_int_t)made,
                                    "held_bytes", (json_int_t)held, "rss_growth_bytes",
                                    (json_int_t)system_resident_bytes() - before));

    if (from.heap)
        fb_heap_free_many(from.heap, slots, made, layout);
    for (size_t i = 0; from.slab && i < made; i++)
        fb_slab_free(from.slab, singles_slab_type(layout.size), slots[i]);
    close_allocator(&from);
    return made == count || fb_fail_memory(error);
}

bool singles_measure(const struct config *config, long runs, bool quick, json_t *measurement,
                     struct fb_error *error)
{
    void **slots = malloc(FOOTPRINT_OBJECTS * sizeof(void *));
    if (!slots)
        return fb_fail_memory(error);

    /* This makes the slots resident now, so that they are no part of an allocator's growth. */
    explicit_bzero(slots, FOOTPRINT_OBJECTS * sizeof(void *));
    json_object_update_new(measurement, json_pack("{s:[], s:[]}", "singles", "footprints"));
    json_t *footprints = json_object_get(measurement, "footprints");
    size_t count = quick ? LARGEST_MAP : FOOTPRINT_OBJECTS;
    bool ok = measure_footprint(BY_POOL, config, slots, count, footprints, error) &&
              measure_footprint(BY_SLAB, config, slots, count, footprints, error);

    struct singles_allocators peers = load_peers();
    for (size_t i = 0; ok && i < 2 * COUNT_OF(rows); i++) {
        const struct row *row = &rows[i % COUNT_OF(rows)];
        bool is_small = i < COUNT_OF(rows);
        size_t rounds = is_small || row->pattern == SINGLES_PAIR ? 10 : 3;
        struct singles_work work = {row->pattern, is_small ? SMALL_OBJECT : HOST_OBJECT,
                                    LARGEST_MAP,  quick ? 1 : rounds,
                                    row->tick,    slots};
        ok = compare(row->name, &work, config, &peers, runs,
                     json_object_get(measurement, "singles"), error);
    }
    free(slots);
    return ok;
}

/* Prints the row that begins at `*index`, and moves the index past it. */
static void print_row(const json_t *results, size_t *index)
{
    const json_t *first = json_array_get(results, *index);
    printf("%-17s %5.0f %5.0f", field_text(first, "workload"), field_number(first, "size"),
           field_number(first, "objects_per_tick"));
    double costs[CONTENDERS] = {0}, best_peer = INFINITY;
    for (enum contender who = 0; who < CONTENDERS; who++) {
        const json_t *result = json_array_get(results, *index);
        if (contenders[who].column != who)
            continue;
        if (strcmp(field_text(result, "backend"), contenders[who].name) != 0) {
            printf(" %9s", "-");
            continue;
        }
        ++*index;
        costs[who] = median(result);
        best_peer = who < BY_POOL ? MIN(best_peer, costs[who]) : best_peer;
        printf(" %9.1f", costs[who]);
    }
    printf(" %9.2f %9.2f\n", best_peer / costs[BY_POOL], costs[BY_SLAB] / costs[BY_FREE_LIST]);
}

void singles_print(const json_t *measurement)
{
    puts("Nanoseconds to allocate, zero and free one object at a time, calling each directly");
    measurement_print_machine(measurement);
    printf("\n%-17s %5s %5s", "workload", "bytes", "tick");
    for (enum contender who = 0; who < CONTENDERS; who++)
        if (contenders[who].column == who)
            printf(" %9s", contenders[who].name);
    printf(" %9s %9s\n", "peer/pool", "slab/list");
    const json_t *results = json_object_get(measurement, "singles"), *footprint;
    size_t i = 0;
    while (i < json_array_size(results))
        print_row(results, &i);
    puts("(tick is the objects freed in each of the slab's ticks, whose ends are timed too;\n"
         " peer is the fastest of glibc, jemalloc and mimalloc; a dash is one that is missing)");

    printf("\nMemory over live bytes\n%-9s %5s %8s %7s %10s\n", "", "bytes", "objects", "held",
           "RSS growth");
    json_array_foreach (json_object_get(measurement, "footprints"), i, footprint) {
        double size = field_number(footprint, "size"), count = field_number(footprint, "objects");
        printf("%-9s %5.0f %8.0f %7.3f %10.3f\n", field_text(footprint, "backend"), size, count,
               field_number(footprint, "held_bytes") / (size * count),
               field_number(footprint, "rss_growth_bytes") / (size * count));
    }
}
