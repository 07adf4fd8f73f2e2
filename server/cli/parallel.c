/* Doing many independent tasks on all cores, and finishing them in order. */
#include "server/cli/cli.h"

#include "common/base/util.h"
#include "server/base/system.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

struct shared {
    const struct parallel_work *work;
    atomic_size_t next; /* The first task that no thread has taken. */
    atomic_bool *has_run;
};

struct thread {
    struct shared *shared;
    unsigned number;
    pthread_t id;
};

unsigned parallel_threads(size_t tasks)
{
    cpu_set_t cores;
    size_t count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    count = MIN(count, MIN(tasks, PARALLEL_MAX_THREADS));
    return (unsigned)MAX(count, 1);
}

/* Returns false if no task was left. */
static bool run_next(struct shared *shared, unsigned thread)
{
    size_t index = shared->next++;
    if (index >= shared->work->count)
        return false;
    shared->work->run(shared->work->context, index, thread);
    shared->has_run[index] = true;
    return true;
}

static void *run_all(void *argument)
{
    const struct thread *thread = argument;
    while (run_next(thread->shared, thread->number))
        continue;
    return NULL;
}

/* Finishes tasks from `*finished` on, up to the first that has not run. */
static bool finish_ready(const struct shared *shared, size_t *finished)
{
    const struct parallel_work *work = shared->work;
    while (*finished < work->count && shared->has_run[*finished])
        if (!work->finish(work->context, (*finished)++))
            return false;
    return true;
}

bool parallel_run(const struct parallel_work *work, struct fb_error *error)
{
    struct shared shared = {.work = work, .has_run = calloc(work->count + 1, sizeof(atomic_bool))};
    if (!shared.has_run)
        return fb_fail_memory(error);

    /* The calling thread is number 0. If another cannot start, the rest do its share. */
    struct thread threads[PARALLEL_MAX_THREADS];
    unsigned started = 1;
    for (; started < work->threads; started++) {
        threads[started] = (struct thread){.shared = &shared, .number = started};
        if (!system_start_thread(&threads[started].id, "fb-parallel", run_all, &threads[started]))
            break;
    }

    size_t finished = 0;
    bool ok = true;
    while (ok && run_next(&shared, 0))
        ok = finish_ready(&shared, &finished);
    shared.next = work->count;
    for (unsigned i = 1; i < started; i++)
        pthread_join(threads[i].id, NULL);
    ok = ok && finish_ready(&shared, &finished);
    free(shared.has_run);
    return ok;
}
