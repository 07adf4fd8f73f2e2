#include "common/load/commit_job.h"

#include "common/base/util.h"

void fbi_commit_job_run(struct job *base, unsigned worker UNUSED)
{
    struct commit_job *job = CONTAINER_OF(base, struct commit_job, job);
    struct checkpoint *checkpoint = &job->checkpoint;

    /* A map that is gone from its source has no first state, so it keeps its squares. */
    for (size_t i = 0; i < checkpoint->changes.count; i++) {
        struct change *change = &checkpoint->changes.items[i];
        if (change->type == CHANGE_RESET &&
            !fb_folder_has(job->folder, checkpoint->text.data + change->name))
            change->type = CHANGE_DEADLINE;
    }
    job->succeeded = fbi_store_commit(job->store, checkpoint, &job->error);
    if (job->succeeded)
        fbi_checkpoint_clear(checkpoint);
}
