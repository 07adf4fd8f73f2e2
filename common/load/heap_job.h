/* heap_job.h - the slow parts of keeping heaps: warming one, giving memory back, destroying one.
 *
 * The job must run on every worker, from the first to the last, because glibc and jemalloc keep
 * memory per thread. The loop leaves it alone while a worker has it. */
#ifndef COMMON_LOAD_HEAP_JOB_H
#define COMMON_LOAD_HEAP_JOB_H

#include <firebreak/heap.h>

#include "common/base/workers.h"

struct heap_job {
    struct job job;
    struct fb_heap *warm, *destroy; /* Either may be NULL. */
    struct fb_heap *release[UINT8_MAX + 1];
    size_t release_count;
};

void fbi_heap_job_run(struct job *base, unsigned worker);

#endif
