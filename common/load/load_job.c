#include "common/load/load_job.h"

#include <stdlib.h>
#include <string.h>

/* The most that one load passes on. `firebreak check` is the place to see them all. */
enum { MAX_WARNINGS = 10 };

static void keep_warning(void *context, const struct fb_warning *warning)
{
    struct load_job *job = context;
    bool may_be_many = warning->line > 0 || strcmp(warning->code, "unknown-archetype") == 0;
    if (may_be_many && ++job->warning_count > MAX_WARNINGS)
        return;
    if (warning->line > 0)
        fb_buffer_printf(&job->warnings, "%s:%u: %s%c", warning->file, warning->line,
                         warning->message, '\0');
    else
        fb_buffer_printf(&job->warnings, "%s: %s%c", warning->file, warning->message, '\0');
}

void fbi_load_job_run(struct job *base, unsigned worker)
{
    struct load_job *job = CONTAINER_OF(base, struct load_job, job);
    if (job->hooks->before_load)
        job->hooks->before_load(job->hooks->context, job->load.path);

    struct fb_error error;
    job->load.store = job->stored ? job->tools[worker].store : NULL;
    job->load.context.reader = job->tools[worker].reader;
    job->load.context.warnings = &(struct fb_warning_sink){keep_warning, job};
    job->load.context.error = &error;
    job->load.context.uncompiled = &job->uncompiled;

    int64_t start = clock_ns(CLOCK_MONOTONIC);
    profile_enter(job->load.context.profile, FB_PHASE_OPEN);
    bool loaded = fbi_load(&job->load);
    profile_stop(job->load.context.profile);
    job->nanoseconds = clock_ns(CLOCK_MONOTONIC) - start;
    if (!loaded)
        job->failure = strdup(error.message);
}

void fbi_load_job_free(struct job *base, unsigned worker UNUSED)
{
    struct load_job *job = CONTAINER_OF(base, struct load_job, job);
    fbi_map_free(job->load.map);
    fbi_checkpoint_clear(&job->load.changes);
    fb_buffer_free(&job->warnings);
    fb_buffer_free(&job->uncompiled);
    free(job->failure);
    free(job);
}
