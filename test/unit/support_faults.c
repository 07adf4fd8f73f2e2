/* The countdown, and the allocators that obey it. support_disk.c has the disk. */
#include "test/unit/support_faults.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

static _Atomic enum fault armed;
static atomic_long countdown, live;
static atomic_bool persistent, struck;

void faults_start(enum fault kind, long after, enum persistence persistence)
{
    countdown = after;
    persistent = persistence == FROM_THEN_ON;
    struck = false;
    armed = kind;
}

bool faults_stop(void)
{
    armed = FAULT_NONE;
    return struck;
}

/* The atomics on every allocation's path are relaxed. Ordering would tie the threads together, and
 * hide their races from TSan. */
bool fault_strikes(enum fault kind)
{
    if (atomic_load_explicit(&armed, memory_order_relaxed) != kind)
        return false;
    long left = atomic_fetch_sub_explicit(&countdown, 1, memory_order_relaxed);
    if (left > 0 || (left < 0 && !persistent))
        return false;
    struck = true;
    return true;
}

static void add_live(long change)
{
    atomic_fetch_add_explicit(&live, change, memory_order_relaxed);
}

long live_mallocs(void)
{
    return live;
}

static size_t faulty_alloc(void *state, struct fb_group *group, struct fb_layout layout,
                           void **memory, size_t count)
{
    size_t wanted = fault_strikes(FAULT_HEAP_BATCH) ? count / 2 : count, allowed = 0;
    while (allowed < wanted && !fault_strikes(FAULT_HEAP))
        allowed++;
    return fb_backend_find("pool")->alloc(state, group, layout, memory, allowed);
}

static struct fb_group *faulty_open_group(void *state)
{
    if (fault_strikes(FAULT_HEAP) || fault_strikes(FAULT_HEAP_BATCH))
        return NULL;
    return fb_backend_find("pool")->open_group(state);
}

const struct fb_backend *faulty_backend(void)
{
    static struct fb_backend backend;
    if (!backend.name) {
        backend = *fb_backend_find("pool");
        backend.name = "faulty";
        backend.alloc = faulty_alloc;
        backend.open_group = faulty_open_group;
    }
    return &backend;
}

/* The linker's --wrap sends each call of `name` to __wrap_name, and __real_name to the original.
 * Makefile.inc lists the same functions. */
#define WRAP(type, name, parameters) \
    type __real_##name parameters;   \
    type __wrap_##name parameters;   \
    type __wrap_##name parameters

static bool refuse(void)
{
    if (!fault_strikes(FAULT_MALLOC))
        return false;
    errno = ENOMEM;
    return true;
}

static void *count_new(void *memory, bool replaces)
{
    add_live(memory && !replaces);
    return memory;
}

WRAP(void *, malloc, (size_t size))
{
    /* One byte is the guard's leak token. There is one for each object, and nothing depends on it,
     * so failing each in turn would only take time. */
    return size > 1 && refuse() ? NULL : count_new(__real_malloc(size), false);
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return refuse() ? NULL : count_new(__real_calloc(count, size), false);
}

WRAP(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return refuse() ? NULL : count_new(__real_aligned_alloc(alignment, size), false);
}

WRAP(void *, realloc, (void *old, size_t size))
{
    return refuse() ? NULL : count_new(__real_realloc(old, size), old != NULL);
}

WRAP(void *, reallocarray, (void *old, size_t count, size_t size))
{
    return refuse() ? NULL : count_new(__real_reallocarray(old, count, size), old != NULL);
}

WRAP(char *, strdup, (const char *text))
{
    return refuse() ? NULL : count_new(__real_strdup(text), false);
}

WRAP(void, free, (void *memory))
{
    add_live(memory ? -1 : 0);
    __real_free(memory);
}
