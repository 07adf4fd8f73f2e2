/* What the allocators keep for each thread, and how they learn that a thread has ended or that the
 * process is forking. */
#include "common/memory/memory.h"

#include "common/base/containers.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Watchers. */

/* This is a global because a handler for fork() takes no argument, and so has no other way to find
 * the heaps. The lock also keeps a heap from being destroyed while a thread that once used it is
 * ending. */
static struct {
    pthread_once_t once;
    bool is_ready;
    pthread_key_t key; /* Set in each thread that has a record, so that its end is noticed. */
    pthread_mutex_t lock;
    struct watcher *watchers;
} process = {.once = PTHREAD_ONCE_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};

static void tell_all(enum thread_event event)
{
    struct watcher *watcher;
    DL_FOREACH (process.watchers, watcher)
        watcher->notice(watcher, event);
}

static void on_thread_end(void *value UNUSED)
{
    pthread_mutex_lock(&process.lock);
    tell_all(THREAD_ENDS);
    pthread_mutex_unlock(&process.lock);
}

static void before_fork(void)
{
    pthread_mutex_lock(&process.lock);
    tell_all(FORK_BEGINS);
}

static void after_fork(void)
{
    tell_all(FORK_ENDS);
    pthread_mutex_unlock(&process.lock);
}

static void after_fork_in_child(void)
{
    tell_all(OTHER_THREADS_VANISH);
    after_fork();
}

static void start_watching(void)
{
    process.is_ready = pthread_atfork(before_fork, after_fork, after_fork_in_child) == 0 &&
                       pthread_key_create(&process.key, on_thread_end) == 0;
}

/* The handlers that are registered first run last before a fork. A host's own handler may take a
 * lock under which another thread allocates, so ours must come after it. */
__attribute__((constructor(101))) static void start_watching_once(void)
{
    pthread_once(&process.once, start_watching);
}

/* After dlclose(), a thread that ends must not call into the library. glibc removes the handlers
 * for fork() itself. */
__attribute__((destructor)) static void stop_watching(void)
{
    if (process.is_ready)
        pthread_key_delete(process.key);
}

bool fbi_watcher_add(struct watcher *watcher, watcher_function *notice)
{
    start_watching_once();
    if (!process.is_ready)
        return false;
    watcher->notice = notice;
    pthread_mutex_lock(&process.lock);
    DL_PREPEND(process.watchers, watcher);
    pthread_mutex_unlock(&process.lock);
    return true;
}

void fbi_watcher_remove(struct watcher *watcher)
{
    if (!watcher->notice)
        return;
    pthread_mutex_lock(&process.lock);
    DL_DELETE(process.watchers, watcher);
    pthread_mutex_unlock(&process.lock);
}

/* -------------------------------------------------------------------------------------------------
 * One record for each thread. */

/* Records are rounded up to whole cache lines, because each thread writes to its own all the
 * time. */
void fbi_per_thread_init(struct per_thread *set, size_t record_size, void (*init_record)(void *))
{
    set->record_size = round_up(record_size, CACHE_LINE);
    set->init_record = init_record;
    set->index.first = &set->nobody;
}

void fbi_per_thread_destroy(struct per_thread *set)
{
    for (struct fb_thread_record *record = set->records, *next; record; record = next) {
        next = record->next;
        free(record);
    }
}

static void prepend(struct fb_thread_record **list, struct fb_thread_record *record,
                    struct fb_thread_record **link)
{
    struct fb_thread_record *first = __atomic_load_n(list, __ATOMIC_ACQUIRE);
    do
        *link = first;
    while (!__atomic_compare_exchange_n(list, &first, record, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE));
}

/* A record never changes its bucket, so that the lists need no lock. */
static struct fb_thread_record *claim_vacant(struct per_thread *set, const void *thread)
{
    struct fb_thread_record *record =
        __atomic_load_n(&set->index.buckets[fb_thread_bucket(thread)], __ATOMIC_ACQUIRE);
    for (; record; record = record->next_in_bucket) {
        const void *vacant = NULL;
        if (__atomic_compare_exchange_n(&record->thread, &vacant, thread, false, __ATOMIC_ACQUIRE,
                                        __ATOMIC_RELAXED))
            break;
    }
    return record;
}

static struct fb_thread_record *add_record(struct per_thread *set, const void *thread)
{
    struct fb_thread_record *record = aligned_alloc(CACHE_LINE, set->record_size);
    if (!record)
        return NULL;
    memset(record, 0, set->record_size);
    record->thread = thread;
    if (set->init_record)
        set->init_record(record);
    prepend(&set->records, record, &record->next);
    prepend(&set->index.buckets[fb_thread_bucket(thread)], record, &record->next_in_bucket);
    return record;
}

void *fbi_per_thread_join(struct per_thread *set)
{
    const void *thread = fb_thread_id();
    struct fb_thread_record *record = claim_vacant(set, thread);
    if (!record && !(record = add_record(set, thread)))
        return NULL;

    /* If this fails, the record waits for a later thread with the same id. */
    pthread_setspecific(process.key, &process);
    if (!record_thread(__atomic_load_n(&set->index.first, __ATOMIC_ACQUIRE)))
        __atomic_store_n(&set->index.first, record, __ATOMIC_RELEASE);
    return record;
}
