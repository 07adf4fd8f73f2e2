#include "common/load/compile_job.h"

#include "common/base/util.h"

#include <string.h>
#include <unistd.h>

/* Only a write makes the cache grow, so it is pruned after the first and then after this many.
 * Pruning Crossfire's world costs about as much as compiling fifty of its maps. */
enum { WRITES_PER_PRUNING = 1000 };

/* The map is parsed a second time here, so that its load has nothing to do for the cache. The
 * compiler's memory is given back after each run, since most servers soon have no more to compile.
 */
void fbi_compile_job_run(struct job *base, unsigned worker UNUSED)
{
    struct compile_job *job = CONTAINER_OF(base, struct compile_job, job);

    /* A state folder that has been moved must not be made again, where it could not be moved back.
     */
    bool has_place =
        !job->state || access(job->state, F_OK) == 0 || fb_fail_errno(&job->error, job->state);
    struct fb_compiler *compiler = has_place ? fb_compiler_open(job->folder, &job->error) : NULL;
    unsigned written = 0;
    job->failed = !compiler;
    for (size_t at = 0; !job->failed && at < job->paths.length;) {
        enum fb_compiled outcome = fb_compiler_compile(compiler, job->paths.data + at, &job->error);
        job->failed = outcome == FB_COMPILED_UNWRITABLE;
        written += outcome == FB_COMPILED_NOW;
        at += strlen(job->paths.data + at) + 1;
    }
    fb_compiler_close(compiler);

    /* Useless copies may be what has filled the disk. */
    written += job->failed;
    if (written > job->writes_until_pruning) {
        fb_folder_prune_cache(job->folder, &(struct fb_cache_size){0}, &(struct fb_error){0});
        job->writes_until_pruning = WRITES_PER_PRUNING;
    } else {
        job->writes_until_pruning -= written;
    }
}
