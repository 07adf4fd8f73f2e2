#include "common/load/commit_job.h"

#include "common/base/util.h"
#include "common/store/writer_files.h"

#include <stdio.h>

static void keep_notice(void *context, const struct fb_warning *warning)
{
    struct commit_job *job = context;
    snprintf(job->notice, sizeof job->notice, "%s: %s", warning->file, warning->message);
}

static bool commit(struct commit_job *job)
{
    /* A map that is gone from its source has no first state, so it keeps its squares. */
    struct checkpoint *checkpoint = &job->checkpoint;
    for (size_t i = 0; i < checkpoint->changes.count; i++) {
        struct change *change = &checkpoint->changes.items[i];
        if (change->type == CHANGE_RESET &&
            !fb_folder_has(job->folder, checkpoint->text.data + change->name))
            change->type = CHANGE_DEADLINE;
    }
    bool succeeded = fbi_store_commit(job->store, checkpoint, &job->error);
    fbi_store_note_commit(job->store, succeeded);
    return succeeded;
}

void fbi_commit_job_run(struct job *base, unsigned worker UNUSED)
{
    struct commit_job *job = CONTAINER_OF(base, struct commit_job, job);
    const struct fb_warning_sink notices = {keep_notice, job};
    *job->notice = '\0';
    job->had_changes = job->checkpoint.changes.count > 0;
    job->succeeded = fbi_store_check_files(job->store, &notices, &job->error);

    /* The second check is for a file that was lost during the commit. */
    if (job->succeeded && job->had_changes)
        job->succeeded = commit(job) && fbi_store_check_files(job->store, &notices, &job->error);
    else if (job->succeeded)
        fbi_store_empty_log(job->store);
    if (job->succeeded)
        fbi_checkpoint_clear(&job->checkpoint);
}
