/* load_job.h - loading a map on a worker, and later freeing it on one.
 * The loop allocates the job with malloc(), and leaves it alone while the workers have it. */
#ifndef COMMON_LOAD_LOAD_JOB_H
#define COMMON_LOAD_LOAD_JOB_H

#include <firebreak/world.h>

#include "common/base/workers.h"
#include "common/load/load.h"
#include "common/load/worker.h"

struct load_job {
    struct job job;

    /* The loop sets these. */
    struct fb_site *site; /* For the loop's own use, as is `speculative`. */
    bool speculative;
    bool stored;                      /* The store may have squares of the map. */
    const struct worker_tools *tools; /* One for each worker. */
    const struct fb_world_hooks *hooks;
    struct load load; /* The worker adds its own store, reader, warnings and error. */

    /* The worker sets these. */
    int64_t nanoseconds;
    struct fb_buffer warnings; /* Each ends in a NUL. */
    unsigned warning_count;
    struct fb_buffer uncompiled; /* See struct read_context. */
    char *failure;               /* Why there is no map. NULL if memory ran out. */
};

/* The two things that `job.run` can be. The second frees the map, if any, and the job itself. */
void fbi_load_job_run(struct job *base, unsigned worker);
void fbi_load_job_free(struct job *base, unsigned worker);

#endif
