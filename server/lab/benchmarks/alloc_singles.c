/* The part of `bench alloc` that takes one object at a time: the pool against its peers (glibc,
 * jemalloc, mimalloc and tcmalloc), and the slab against a plain free list. Each is called as its
 * own users call it, in a loop that is compiled for it and, but for the sweep of sizes, for one
 * size. */
#include "server/lab/benchmarks/alloc.h"

#include <firebreak/slab.h>

#include "server/base/system.h"
#include "server/lab/benchmarks/free_list.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

#ifdef HAVE_JEMALLOC
#include <jemalloc/jemalloc.h>
#endif

enum { SMALL_OBJECT = 48, HOST_OBJECT = 664, PAGE = 4096 };

/* Some allocators are timed by two methods, and the faster counts. An allocator's malloc() followed
 * by memset() can be quicker than its own call for zeroed memory. A free list's memset() is
 * expanded inline, which for a large object can be slower than a call of the C library's. */
enum method {
    BY_GLIBC,
    BY_JEMALLOC, /* It zeroes by MALLOCX_ZERO. */
    BY_JEMALLOC_MALLOC,
    BY_MIMALLOC,
    BY_MIMALLOC_MALLOC,
    BY_TCMALLOC,
    BY_TCMALLOC_MALLOC,
    BY_POOL,
    BY_FREE_LIST,
    BY_FREE_LIST_CALL,
    BY_SLAB,
    METHODS
};

static inline const struct fb_slab_type *singles_slab_type(size_t size)
{
    enum {
        TAG = offsetof(struct free_list_object, count),
        FLAGS = offsetof(struct free_list_object, flags),
    };
    static const struct fb_slab_type
        small = {{SMALL_OBJECT, sizeof(void *)}, TAG, FLAGS, FREE_LIST_FREED, NULL},
        host = {{HOST_OBJECT, sizeof(void *)}, TAG, FLAGS, FREE_LIST_FREED, NULL};
    return size == SMALL_OBJECT ? &small : &host;
}

enum singles_pattern {
    SINGLES_PAIR,  /* Each object is freed as soon as it is made. */
    SINGLES_FILL,  /* `count` objects are made, and then freed in the same order. */
    SINGLES_CHURN, /* Of `count` live objects, one chosen at random is freed and replaced. */
};

struct singles_work {
    enum singles_pattern pattern;
    uint32_t size;        /* For the free list and the slab, SMALL_OBJECT or HOST_OBJECT. */
    size_t count, rounds; /* A round makes and frees `count` objects, rounded up to whole ticks. */
    size_t tick;          /* How many objects are freed in each of the slab's ticks. */
    void **slots;         /* Room for `count` pointers. */
};

/* Only the member that the method uses need be set. */
struct singles_allocators {
    struct {
        void *(*malloc)(size_t size);
        void (*free)(void *memory);
    } jemalloc;
    struct {
        void *(*malloc)(size_t size);
        void *(*zalloc)(size_t size);
        void (*free)(void *memory);
    } mimalloc;
    struct {
        void *(*malloc)(size_t size);
        void *(*calloc)(size_t count, size_t size);
        void (*free_sized)(void *memory, size_t size);
    } tcmalloc;
    struct fb_heap *heap;
    struct free_list list;
    struct fb_slab *slab;
};

/* The timed loops. */

/* `who` is a constant wherever these functions are inlined, so no switch is left. */
#define TEMPLATE static inline __attribute__((always_inline))

/* Hides a constant from the compiler, which then calls the C library's memset() for it. */
TEMPLATE size_t hide(size_t size)
{
    __asm__("" : "+r"(size));
    return size;
}

/* An inline memset() is the quicker for the small size, and the C library's for the large. */
TEMPLATE void *zeroed(void *object, size_t size)
{
    return object ? memset(object, 0, size == SMALL_OBJECT ? size : hide(size)) : NULL;
}

TEMPLATE void *allocate(enum method who, size_t size, struct singles_allocators *from)
{
    switch (who) {
    case BY_GLIBC:
        return calloc(1, size);
#ifdef HAVE_JEMALLOC
    case BY_JEMALLOC:
        return mallocx(size, MALLOCX_ZERO);
#endif
    case BY_JEMALLOC_MALLOC:
        return zeroed(from->jemalloc.malloc(size), size);
    case BY_MIMALLOC:
        return from->mimalloc.zalloc(size);
    case BY_MIMALLOC_MALLOC:
        return zeroed(from->mimalloc.malloc(size), size);
    case BY_TCMALLOC:
        return from->tcmalloc.calloc(1, size);
    case BY_TCMALLOC_MALLOC:
        return zeroed(from->tcmalloc.malloc(size), size);
    case BY_POOL:
        return fb_heap_alloc(from->heap, NULL, (struct fb_layout){(uint32_t)size, sizeof(void *)});
    case BY_FREE_LIST:
        return free_list_new(&from->list, size);
    case BY_FREE_LIST_CALL:
        return free_list_new(&from->list, hide(size));
    case BY_SLAB:
        return fb_slab_new(from->slab, singles_slab_type(size));
    default:
        return NULL;
    }
}

/* The compiler must assume that the empty assembly reads and writes the object and the allocator,
 * so it can drop neither the zeroing nor a pair of calls. Each page of a large object is written,
 * or an allocator that maps fresh pages would leave their cost untimed. */
TEMPLATE void *make(enum method who, size_t size, struct singles_allocators *from)
{
    char *object = allocate(who, size, from);
    for (size_t at = 0; size > PAGE && object && at < size; at += PAGE)
        object[at] = 1;
    __asm__ volatile("" : "+r"(object) : : "memory");
    return object;
}

TEMPLATE void destroy(enum method who, size_t size, struct singles_allocators *from, void *object)
{
    switch (who) {
    case BY_GLIBC:
        free(object);
        break;
#ifdef HAVE_JEMALLOC
    case BY_JEMALLOC:
        sdallocx(object, size, 0);
        break;
#endif
    case BY_JEMALLOC_MALLOC:
        from->jemalloc.free(object);
        break;
    case BY_MIMALLOC:
    case BY_MIMALLOC_MALLOC:
        from->mimalloc.free(object);
        break;
    case BY_TCMALLOC:
    case BY_TCMALLOC_MALLOC:
        from->tcmalloc.free_sized(object, size);
        break;
    case BY_POOL:
        fb_heap_free(from->heap, object, (struct fb_layout){(uint32_t)size, sizeof(void *)});
        break;
    case BY_FREE_LIST:
    case BY_FREE_LIST_CALL:
        free_list_free(&from->list, object);
        break;
    case BY_SLAB:
        fb_slab_free(from->slab, singles_slab_type(size), object);
        break;
    default:
        break;
    }

    /* Without this, a push and the pop after it could cancel out. */
    __asm__ volatile("" : : : "memory");
}

/* The time is always 0, so the slab gives no memory back. Nor do the others in so short a run. */
TEMPLATE void end_tick(enum method who, struct singles_allocators *from)
{
    if (who == BY_SLAB)
        fb_slab_end_tick(from->slab, 0);
}

TEMPLATE bool fill(enum method who, size_t size, struct singles_allocators *from,
                   struct singles_work work)
{
    for (size_t i = 0; i < work.count; i++)
        if (!(work.slots[i] = make(who, size, from)))
            return false;
    return true;
}

TEMPLATE void empty(enum method who, size_t size, struct singles_allocators *from,
                    struct singles_work work)
{
    for (size_t i = 0; i < work.count; i++)
        destroy(who, size, from, work.slots[i]);
}

/* Returns false if memory ran out. */
TEMPLATE bool run_tick(enum method who, size_t size, struct singles_allocators *from,
                       struct singles_work work, uint64_t *random)
{
    switch (work.pattern) {
    case SINGLES_PAIR:
        for (size_t i = 0; i < work.tick; i++) {
            void *object = make(who, size, from);
            if (!object)
                return false;
            destroy(who, size, from, object);
        }
        break;
    case SINGLES_FILL:
        if (!fill(who, size, from, work))
            return false;
        empty(who, size, from, work);
        break;
    case SINGLES_CHURN:
        for (size_t i = 0; i < work.tick; i++) {
            void **slot = &work.slots[workload_random(random, work.count)];
            destroy(who, size, from, *slot);
            if (!(*slot = make(who, size, from)))
                return false;
        }
        break;
    }
    end_tick(who, from);
    return true;
}

/* Runs a round to warm up, and then times the rounds. Returns the nanoseconds per object, with all
 * of them freed. If memory runs out it returns a negative number, and what it had made is lost. */
TEMPLATE double run(enum method who, size_t size, struct singles_allocators *from,
                    struct singles_work work)
{
    if (work.pattern == SINGLES_CHURN && !fill(who, size, from, work))
        return OUT_OF_MEMORY;

    uint64_t random = 1;
    int64_t began = 0;
    size_t ticks_per_round = howmany(work.count, work.tick);
    for (size_t round = 0; round <= work.rounds; round++) {
        if (round == 1)
            began = clock_ns(CLOCK_MONOTONIC);
        for (size_t i = 0; i < ticks_per_round; i++)
            if (!run_tick(who, size, from, work, &random))
                return OUT_OF_MEMORY;
    }
    double cost = workload_cost_since(began, work.rounds * ticks_per_round * work.tick);

    if (work.pattern == SINGLES_CHURN)
        empty(who, size, from, work);
    return cost;
}

/* Each method gets a function of its own, so that one's code cannot affect how another's is
 * compiled. */
#define SPECIALISE(name, who)                                                            \
    static double name(struct singles_allocators *from, const struct singles_work *work) \
    {                                                                                    \
        return work->size == SMALL_OBJECT  ? run(who, SMALL_OBJECT, from, *work)         \
               : work->size == HOST_OBJECT ? run(who, HOST_OBJECT, from, *work)          \
                                           : run(who, work->size, from, *work);          \
    }

SPECIALISE(run_glibc, BY_GLIBC)
SPECIALISE(run_jemalloc, BY_JEMALLOC)
SPECIALISE(run_jemalloc_malloc, BY_JEMALLOC_MALLOC)
SPECIALISE(run_mimalloc, BY_MIMALLOC)
SPECIALISE(run_mimalloc_malloc, BY_MIMALLOC_MALLOC)
SPECIALISE(run_tcmalloc, BY_TCMALLOC)
SPECIALISE(run_tcmalloc_malloc, BY_TCMALLOC_MALLOC)
SPECIALISE(run_pool, BY_POOL)
SPECIALISE(run_free_list, BY_FREE_LIST)
SPECIALISE(run_free_list_call, BY_FREE_LIST_CALL)
SPECIALISE(run_slab, BY_SLAB)

/* The benchmark. */

/* The slab does not reuse a freed object's memory until the tick ends, so a longer tick makes a
 * larger working set. */
enum { SHORT_TICK = 32, LONG_TICK = 1000 };

enum { FOOTPRINT_OBJECTS = 300000 };

static const struct {
    const char *name, *zeroed_by;
    double (*run)(struct singles_allocators *from, const struct singles_work *work);
    enum method column; /* Of the methods that share a column, the fastest is reported. */
} methods[METHODS] = {
    [BY_GLIBC] = {"glibc", "calloc", run_glibc, BY_GLIBC},
    [BY_JEMALLOC] = {"jemalloc", "MALLOCX_ZERO", run_jemalloc, BY_JEMALLOC},
    [BY_JEMALLOC_MALLOC] = {"jemalloc", "malloc and memset", run_jemalloc_malloc, BY_JEMALLOC},
    [BY_MIMALLOC] = {"mimalloc", "mi_zalloc", run_mimalloc, BY_MIMALLOC},
    [BY_MIMALLOC_MALLOC] = {"mimalloc", "mi_malloc and memset", run_mimalloc_malloc, BY_MIMALLOC},
    [BY_TCMALLOC] = {"tcmalloc", "tc_calloc", run_tcmalloc, BY_TCMALLOC},
    [BY_TCMALLOC_MALLOC] = {"tcmalloc", "tc_malloc and memset", run_tcmalloc_malloc, BY_TCMALLOC},
    [BY_POOL] = {"pool", "fb_heap_alloc", run_pool, BY_POOL},
    [BY_FREE_LIST] = {"free list", "inline memset", run_free_list, BY_FREE_LIST},
    [BY_FREE_LIST_CALL] = {"free list", "called memset", run_free_list_call, BY_FREE_LIST},
    [BY_SLAB] = {"slab", "fb_slab_new", run_slab, BY_SLAB},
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

/* The sweep, which leaves out the free list and the slab. It has sizes on both sides of each point
 * at which the pool changes its method. */
static const struct row sweep_rows[] = {
    {"pair", SINGLES_PAIR, 0}, {"fill then free", SINGLES_FILL, 0}, {"churn", SINGLES_CHURN, 0}};
static const uint32_t sweep_sizes[] = {16,   64,    80,    256,   1024,   4096,
                                       5000, 16384, 65536, 70000, 262144, 1048576};
#define SWEEP_BYTES (16 * MIB)

static bool open_allocator(struct singles_allocators *allocators, enum method who, uint32_t size,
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
    allocators->heap = NULL;
    allocators->slab = NULL;
    allocators->list = (struct free_list){0};
}

/* The program's own malloc() is glibc's, so the peers' are looked up in the libraries that their
 * backends have opened. A call through such a pointer costs what a call into any shared library
 * does. Returns NULL if the library is missing. */
static void *find_function(const char *backend, const char *file, const char *name)
{
    void *library = fb_backend_find(backend) ? dlopen(file, RTLD_NOW | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *function = dlsym(library, name);
    dlclose(library);
    return function;
}

static struct singles_allocators load_peers(void)
{
    const char *jemalloc = "libjemalloc.so.2", *mimalloc = "libmimalloc.so.2",
               *tcmalloc = "libtcmalloc_minimal.so.4";
    struct singles_allocators peers = {0};
    *(void **)&peers.jemalloc.malloc = find_function("jemalloc", jemalloc, "malloc");
    *(void **)&peers.jemalloc.free = find_function("jemalloc", jemalloc, "free");
    *(void **)&peers.mimalloc.malloc = find_function("mimalloc", mimalloc, "mi_malloc");
    *(void **)&peers.mimalloc.zalloc = find_function("mimalloc", mimalloc, "mi_zalloc");
    *(void **)&peers.mimalloc.free = find_function("mimalloc", mimalloc, "mi_free");
    *(void **)&peers.tcmalloc.malloc = find_function("tcmalloc", tcmalloc, "tc_malloc");
    *(void **)&peers.tcmalloc.calloc = find_function("tcmalloc", tcmalloc, "tc_calloc");
    *(void **)&peers.tcmalloc.free_sized = find_function("tcmalloc", tcmalloc, "tc_free_sized");
    return peers;
}

static bool is_installed(enum method who, const struct singles_allocators *peers)
{
    switch (methods[who].column) {
    case BY_JEMALLOC:
        return peers->jemalloc.malloc;
    case BY_MIMALLOC:
        return peers->mimalloc.malloc;
    case BY_TCMALLOC:
        return peers->tcmalloc.free_sized;
    default:
        return true;
    }
}

struct singles_run {
    const struct config *config;
    struct singles_allocators allocators;
    struct singles_work work;
    const char *list; /* Of the measurement, which gets the results. */
    enum method last_method;
};

static json_t *sample_method(void *context, const struct fb_backend *backend UNUSED, size_t who,
                             struct fb_error *error UNUSED)
{
    struct singles_run *singles = context;
    double cost = methods[who].run(&singles->allocators, &singles->work);
    return cost >= 0 ? json_pack("{s:{s:f}}", "figures", "ns_per_object", cost) : NULL;
}

static double median(const json_t *result)
{
    return field_median(result, "ns_per_object");
}

/* An allocator's results are next to each other in `all`. */
static void keep_fastest(const json_t *all, json_t *kept)
{
    json_t *result;
    size_t i;
    json_array_foreach (all, i, result) {
        size_t last = json_array_size(kept) - 1;
        const json_t *rival = i > 0 ? json_array_get(kept, last) : NULL;
        if (strcmp(field_text(rival, "backend"), field_text(result, "backend")) != 0)
            json_array_append(kept, result);
        else if (median(result) < median(rival))
            json_array_set(kept, last, result);
    }
}

static bool compare(struct singles_run *singles, const char *name, long runs, json_t *measurement,
                    struct fb_error *error)
{
    const struct singles_work *work = &singles->work;
    struct trial trial = {.sample = sample_method, .context = singles, .measurement = measurement};
    json_t *all = json_array();
    for (enum method who = 0; who <= singles->last_method; who++)
        if (is_installed(who, &singles->allocators))
            trial_add(&trial, all, NULL, who,
                      json_pack("{s:s, s:s, s:s, s:i, s:i, s:i}", "workload", name, "zeroed_by",
                                methods[who].zeroed_by, "backend", methods[who].name, "size",
                                (int)work->size, "objects",
                                work->pattern == SINGLES_PAIR ? 1 : (int)work->count,
                                "objects_per_tick", (int)work->tick));

    /* Ours stay open from one sample to the next, as the peers do. */
    bool ok = open_allocator(&singles->allocators, BY_POOL, work->size, singles->config, error) &&
              (singles->last_method < BY_SLAB ||
               open_allocator(&singles->allocators, BY_SLAB, work->size, singles->config, error)) &&
              trial_run(&trial, runs, error);
    close_allocator(&singles->allocators);
    keep_fastest(all, json_object_get(measurement, singles->list));
    json_decref(all);
    return ok;
}

/* Growth is counted from before the allocator is opened, so it includes its tables and reserve. */
static bool measure_footprint(enum method who, const struct config *config, void **slots,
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
    json_array_append_new(list, json_pack("{s:s, s:i, s:I, s:I, s:I}", "backend", methods[who].name,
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
    json_object_update_new(measurement,
                           json_pack("{s:[], s:[], s:[]}", "singles", "sizes", "footprints"));
    json_t *footprints = json_object_get(measurement, "footprints");
    size_t count = quick ? LARGEST_MAP : FOOTPRINT_OBJECTS;
    bool ok = measure_footprint(BY_POOL, config, slots, count, footprints, error) &&
              measure_footprint(BY_SLAB, config, slots, count, footprints, error);

    struct singles_run singles = {config, load_peers(), .list = "singles", .last_method = BY_SLAB};
    for (size_t i = 0; ok && i < 2 * COUNT_OF(rows); i++) {
        const struct row *row = &rows[i % COUNT_OF(rows)];
        bool is_small = i < COUNT_OF(rows);
        size_t rounds = is_small || row->pattern == SINGLES_PAIR ? 10 : 3;
        singles.work = (struct singles_work){row->pattern, is_small ? SMALL_OBJECT : HOST_OBJECT,
                                             LARGEST_MAP,  quick ? 1 : rounds,
                                             row->tick,    slots};
        ok = compare(&singles, row->name, runs, measurement, error);
    }
    singles.list = "sizes";
    singles.last_method = BY_POOL;
    for (size_t i = 0; ok && i < COUNT_OF(sweep_rows) * COUNT_OF(sweep_sizes); i++) {
        const struct row *row = &sweep_rows[i / COUNT_OF(sweep_sizes)];
        uint32_t size = sweep_sizes[i % COUNT_OF(sweep_sizes)];
        size_t rounds = row->pattern == SINGLES_FILL ? 4 : 12; /* glibc faults in every fill. */
        size_t live = MIN(LARGEST_MAP, (quick ? SWEEP_BYTES / 8 : SWEEP_BYTES) / size);
        singles.work =
            (struct singles_work){row->pattern, size, live, quick ? 1 : rounds, live, slots};
        ok = compare(&singles, row->name, runs, measurement, error);
    }
    free(slots);
    return ok;
}

/* Prints the row that begins at `*index`, and moves the index past it. */
static void print_row(const json_t *results, size_t *index, enum method last)
{
    const json_t *first = json_array_get(results, *index);
    printf("%-17s %7.0f", field_text(first, "workload"), field_number(first, "size"));
    double costs[METHODS] = {0}, best_peer = INFINITY;
    for (enum method who = 0; who <= last; who++) {
        const json_t *result = json_array_get(results, *index);
        if (methods[who].column != who)
            continue;
        if (strcmp(field_text(result, "backend"), methods[who].name) != 0) {
            printf(" %9s", "-");
            continue;
        }
        ++*index;
        costs[who] = median(result);
        best_peer = who < BY_POOL ? MIN(best_peer, costs[who]) : best_peer;
        printf(" %9.1f", costs[who]);
    }
    printf(" %9.2f", best_peer / costs[BY_POOL]);
    if (last == BY_SLAB)
        printf(" %9.2f", costs[BY_SLAB] / costs[BY_FREE_LIST]);
    putchar('\n');
}

static void print_table(const json_t *results, enum method last)
{
    printf("\n%-17s %7s", "workload", "bytes");
    for (enum method who = 0; who <= last; who++)
        if (methods[who].column == who)
            printf(" %9s", methods[who].name);
    puts(last == BY_SLAB ? " peer/pool slab/list" : " peer/pool");
    for (size_t i = 0; i < json_array_size(results);)
        print_row(results, &i, last);
}

static struct short_text cell_over_live(const json_t *row, const char *key, int decimals)
{
    double live = field_number(row, "size") * field_number(row, "objects");
    return fbi_short_text("%.*f", decimals, field_number(row, key) / live);
}

void singles_print(const json_t *measurement)
{
    puts("Nanoseconds to allocate, zero and free one object at a time, calling each directly");
    measurement_print_machine(measurement);
    print_table(json_object_get(measurement, "singles"), BY_SLAB);
    printf(
        "(the slab frees %d objects in a short tick and %d in a long one, whose ends are timed "
        "too;\n"
        " peer is the fastest of the first four, and a dash is one that is missing;\n"
        " the pool is ahead where peer/pool is above 1, and the slab where slab/list is below 1)\n",
        SHORT_TICK, LONG_TICK);
    printf("\nThe same, for sizes that are known only at run time");
    print_table(json_object_get(measurement, "sizes"), BY_POOL);

    static const struct column footprints[] = {
        {"", "backend", cell_backend, -9, 0},
        {"bytes", "size", cell_number, 5, 0},
        {"objects", "objects", cell_number, 8, 0},
        {"held", "held_bytes", cell_over_live, 7, 3},
        {"RSS growth", "rss_growth_bytes", cell_over_live, 10, 3},
        {0},
    };
    puts("\nMemory over live bytes");
    table_print(json_object_get(measurement, "footprints"), footprints);
}
