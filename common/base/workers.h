/* workers.h - threads that do slow work for the loop, at a lower priority than it has.
 *
 * Jobs in one lane start in the order they were given, and an earlier lane always goes first. Jobs
 * are linked in place, so giving one never allocates and never fails. Loop thread only. */
#ifndef COMMON_BASE_WORKERS_H
#define COMMON_BASE_WORKERS_H

#include <firebreak/error.h>

enum lane {
    LANE_URGENT, /* Somebody is waiting. */
    LANE_CLEANUP,
    LANE_SPECULATIVE,
    LANES
};

struct job {
    void (*run)(struct job *job, unsigned worker);

    /* Called on the loop after `run` has returned. If `finish` is NULL, `run` may free the job. */
    void (*finish)(struct job *job);

    /* The rest belongs to the workers. */
    struct job *prev, *next;
    enum lane lane;
    bool queued;
};

struct workers;

/* `wake` may be NULL. It is called on a worker each time a job is ready for its `finish`. */
struct workers *fbi_workers_start(unsigned count, const char *name, void (*wake)(void *),
                                  void *context, struct fb_error *error);

/* Joins the threads and frees `workers`. Every job must have been run and collected. Accepts
 * NULL. */
void fbi_workers_stop(struct workers *workers);

void fbi_workers_give(struct workers *workers, struct job *job, enum lane lane);

/* Gives a job to one particular worker, which runs it once nothing is urgent. A worker can have
 * only one such job at a time. */
void fbi_workers_give_to(struct workers *workers, struct job *job, unsigned worker);

/* Moves a job to the urgent lane, unless it has started. */
void fbi_workers_hurry(struct workers *workers, struct job *job);

/* Takes a job back, unless it has started. Returns whether it did. */
bool fbi_workers_cancel(struct workers *workers, struct job *job);

/* Finishes at most `limit` jobs that have been run. Returns whether more are ready. */
bool fbi_workers_collect(struct workers *workers, unsigned limit);

/* Waits until every job has been run. Returns whether any awaits fbi_workers_collect(). */
bool fbi_workers_wait(struct workers *workers);

#endif
