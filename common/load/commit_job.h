/* commit_job.h - committing a checkpoint on the store's thread.
 * The loop leaves the job alone while that thread has it. */
#ifndef COMMON_LOAD_COMMIT_JOB_H
#define COMMON_LOAD_COMMIT_JOB_H

#include <firebreak/folder.h>

#include "common/base/workers.h"
#include "common/store/commit.h"

struct commit_job {
    struct job job;
    const struct fb_folder *folder;
    struct store *store;
    struct checkpoint checkpoint; /* Emptied by success, and kept after a failure. */
    bool had_changes, succeeded;
    struct fb_error error;
    char notice[1024]; /* What the last run did about the store's files, or empty. */
};

/* With an empty checkpoint it only looks after the store's files. */
void fbi_commit_job_run(struct job *base, unsigned worker);

#endif
