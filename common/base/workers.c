/* Worker threads, and their queues of jobs. One mutex guards the queues and the counts. */
#include "common/base/workers.h"

#include "common/base/containers.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* This much niceness gives the loop nine tenths of a core that it shares with a worker, and still
 * leaves the worker enough to finish a load that a player is waiting for. */
enum { NICENESS = 10 };

struct worker {
    struct workers *workers;
    pthread_t thread;
    struct job *own_job;
};

struct workers {
    pthread_mutex_t lock;
    pthread_cond_t has_work, is_idle;
    struct job *lanes[LANES];
    struct job *done;
    size_t unfinished; /* Given, and not yet run to the end. */
    bool stopping;

    void (*wake)(void *);
    void *context;
    unsigned count;
    struct worker each[];
};

static struct job *take_job(struct workers *workers, struct worker *worker)
{
    struct job *job = worker->own_job;
    if (job && !workers->lanes[LANE_URGENT]) {
        worker->own_job = NULL;
        return job;
    }
    for (int lane = 0; lane < LANES; lane++) {
        job = workers->lanes[lane];
        if (job) {
            DL_DELETE(workers->lanes[lane], job);
            job->queued = false;
            return job;
        }
    }
    return NULL;
}

static void lower_priority(void)
{
    /* On Linux each thread has a niceness of its own. */
    id_t self = (id_t)gettid();
    setpriority(PRIO_PROCESS, self, getpriority(PRIO_PROCESS, self) + NICENESS);
}

/* A load uses a few more pages of stack than an idle worker. Touching them now keeps their page
 * faults out of the first load. */
__attribute__((noinline)) static void fault_in_stack(void)
{
    volatile char pages[32 * 1024];
    for (size_t i = 0; i < sizeof pages; i += 1024)
        pages[i] = 0;
}

static void *work(void *argument)
{
    struct worker *worker = argument;
    struct workers *workers = worker->workers;
    lower_priority();
    fault_in_stack();

    pthread_mutex_lock(&workers->lock);
    while (!workers->stopping) {
        struct job *job = take_job(workers, worker);
        if (!job) {
            pthread_cond_wait(&workers->has_work, &workers->lock);
            continue;
        }
        pthread_mutex_unlock(&workers->lock);
        bool reports = job->finish != NULL;
        job->run(job, (unsigned)(worker - workers->each));

        pthread_mutex_lock(&workers->lock);
        if (reports)
            DL_APPEND(workers->done, job);
        bool idle = --workers->unfinished == 0;
        pthread_mutex_unlock(&workers->lock);

        /* Signal outside the lock, or the loop would wake only to wait for the lock. */
        if (idle)
            pthread_cond_signal(&workers->is_idle);
        if (reports && workers->wake)
            workers->wake(workers->context);
        pthread_mutex_lock(&workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    return NULL;
}

struct workers *fbi_workers_start(unsigned count, const char *name, void (*wake)(void *),
                                  void *context, struct fb_error *error)
{
    struct workers *workers = calloc(1, sizeof *workers + count * sizeof(struct worker));
    if (!workers) {
        fb_fail_memory(error);
        return NULL;
    }
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->has_work, NULL);
    pthread_cond_init(&workers->is_idle, NULL);
    workers->wake = wake;
    workers->context = context;

    /* Only the host's threads should receive signals, and a new thread inherits this mask. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    for (; workers->count < count; workers->count++) {
        struct worker *worker = &workers->each[workers->count];
        worker->workers = workers;
        if (pthread_create(&worker->thread, NULL, work, worker) != 0)
            break;
        pthread_setname_np(worker->thread, name);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (workers->count == count)
        return workers;
    fbi_workers_stop(workers);
    fb_fail(error, FB_NO_MEMORY, "cannot start a thread");
    return NULL;
}

void fbi_workers_stop(struct workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    assert(workers->unfinished == 0 && !workers->done);
    workers->stopping = true;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->has_work);

    for (unsigned i = 0; i < workers->count; i++)
        pthread_join(workers->each[i].thread, NULL);
    pthread_cond_destroy(&workers->is_idle);
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

void fbi_workers_give(struct workers *workers, struct job *job, enum lane lane)
{
    pthread_mutex_lock(&workers->lock);
    job->lane = lane;
    job->queued = true;
    DL_APPEND(workers->lanes[lane], job);
    workers->unfinished++;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->has_work);
}

void fbi_workers_give_to(struct workers *workers, struct job *job, unsigned worker)
{
    pthread_mutex_lock(&workers->lock);
    assert(!workers->each[worker].own_job);
    workers->each[worker].own_job = job;
    workers->unfinished++;
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_broadcast(&workers->has_work);
}

void fbi_workers_hurry(struct workers *workers, struct job *job)
{
    pthread_mutex_lock(&workers->lock);
    if (job->queued && job->lane != LANE_URGENT) {
        DL_DELETE(workers->lanes[job->lane], job);
        job->lane = LANE_URGENT;
        DL_APPEND(workers->lanes[LANE_URGENT], job);
    }
    pthread_mutex_unlock(&workers->lock);
}

bool fbi_workers_cancel(struct workers *workers, struct job *job)
{
    pthread_mutex_lock(&workers->lock);
    bool cancelled = job->queued;
    if (cancelled) {
        DL_DELETE(workers->lanes[job->lane], job);
        job->queued = false;
        workers->unfinished--;
    }
    pthread_mutex_unlock(&workers->lock);
    return cancelled;
}

bool fbi_workers_collect(struct workers *workers, unsigned limit)
{
    for (;; limit--) {
        pthread_mutex_lock(&workers->lock);
        struct job *job = workers->done;
        if (job && limit > 0)
            DL_DELETE(workers->done, job);
        pthread_mutex_unlock(&workers->lock);
        if (!job || limit == 0)
            return job != NULL;
        job->finish(job);
    }
}

bool fbi_workers_wait(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    while (workers->unfinished > 0)
        pthread_cond_wait(&workers->is_idle, &workers->lock);
    bool any = workers->done != NULL;
    pthread_mutex_unlock(&workers->lock);
    return any;
}
