/* compile_job.h - writing compiled copies of maps that were loaded from their text.
 * The loop leaves the job alone while its thread has it. */
#ifndef COMMON_LOAD_COMPILE_JOB_H
#define COMMON_LOAD_COMPILE_JOB_H

#include <firebreak/buffer.h>
#include <firebreak/cache.h>

#include "common/base/workers.h"

struct compile_job {
    struct job job;

    /* The loop sets these. */
    const struct fb_folder *folder;
    char *state;            /* The world's state folder if the cache is in it, or else NULL. */
    struct fb_buffer paths; /* Each ends in a NUL. */

    /* The job sets these. */
    bool failed; /* The cache cannot be written. */
    struct fb_error error;
    unsigned writes_until_pruning; /* Starts at 0, and is kept from one run to the next. */
};

void fbi_compile_job_run(struct job *base, unsigned worker);

#endif
