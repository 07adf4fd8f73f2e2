#include "common/load/heap_job.h"

#include "common/base/util.h"
#include "common/load/worker.h"

void fbi_heap_job_run(struct job *base, unsigned worker)
{
    const struct heap_job *job = CONTAINER_OF(base, struct heap_job, job);
    for (size_t i = 0; i < job->release_count; i++)
        fb_heap_release(job->release[i]);
    if (job->warm)
        fb_heap_warm(job->warm, WORKER_COUNT);
    if (job->destroy)
        fb_heap_release(job->destroy);
    if (worker == WORKER_COUNT - 1)
        fb_heap_destroy(job->destroy);
}
