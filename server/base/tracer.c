/* Writing a world's trace and its timeline. */
#include "server/base/tracer.h"

#include <firebreak/lifetime.h>

#include "common/base/containers.h"
#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* With a thousand players, this is some minutes of either file. */
#define MOST_BACKLOG (16 * MIB)

struct output {
    const char *path;
    int file;
    struct spool *spool; /* NULL if the file is not wanted. */
    bool has_reported;
};

/* The number that stands for a player's name in the paths of their own maps. */
struct alias {
    unsigned number;
    UT_hash_handle hh;
    char owner[];
};

enum { PREFETCH_BITS = 12 };

struct tracer {
    struct output trace, timeline;
    int64_t began_ns;
    struct alias *aliases;
    struct recent_prefetch {
        const struct fb_site *site; /* Only compared, so it may have been freed. */
        int64_t at_ns;
    } prefetches[1 << PREFETCH_BITS];
};

/* -------------------------------------------------------------------------------------------------
 * The trace. */

/* Returns 0 if memory ran out. */
static unsigned alias_of(struct tracer *tracer, const char *owner)
{
    struct alias *alias;
    HASH_FIND_STR(tracer->aliases, owner, alias);
    if (alias)
        return alias->number;
    if (!(alias = calloc(1, sizeof *alias + strlen(owner) + 1)))
        return 0;
    memcpy(alias->owner, owner, strlen(owner));
    alias->number = HASH_COUNT(tracer->aliases) + 1;
    HASH_ADD_STR(tracer->aliases, owner, alias);
    if (HASH_ADDED(alias))
        return alias->number;
    free(alias);
    return 0;
}

/* A name is hidden wherever it stands, since an operator can ask for any path. */
static void append_path(struct tracer *tracer, const char *path, struct fb_buffer *line)
{
    while (*path) {
        if (strncmp(path, "/~", 2) != 0) {
            fb_buffer_append(line, strchr("\r\n", *path) ? "?" : path, 1);
            path++;
            continue;
        }
        char owner[FB_MAX_PATH];
        size_t length = strcspn(path += 2, "/");
        snprintf(owner, sizeof owner, "%.*s", (int)length, path);
        unsigned number = alias_of(tracer, owner);
        fb_buffer_printf(line, "/~%u", number);
        line->failed |= number == 0;
        path += length;
    }
}

/* A player asks at every step for the maps that are near. If one of those is in memory the request
 * does nothing here, but under another policy it might. So it is kept, though only once a second.
 * A held map is in memory under any policy. */
static bool is_needless(struct tracer *tracer, const struct fb_site *site, int64_t now_ns)
{
    enum { REPEAT_AFTER_NS = 1000000000 };
    struct recent_prefetch *recent = &tracer->prefetches[spread((uintptr_t)site, PREFETCH_BITS)];
    if (fb_site_describe(site).holds > 0 ||
        (fb_site_state(site) != FB_SITE_ABSENT && recent->site == site &&
         now_ns - recent->at_ns < REPEAT_AFTER_NS))
        return true;
    *recent = (struct recent_prefetch){site, now_ns};
    return false;
}

static void add_request(void *context, enum fb_request request, const struct fb_site *site)
{
    struct tracer *tracer = context;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC), ms = (now_ns - tracer->began_ns) / 1000000;
    if (request == FB_REQUEST_PREFETCH && is_needless(tracer, site, now_ns))
        return;
    struct fb_buffer line = {0};
    fb_buffer_printf(&line, "%" PRId64 ".%03d %s ", ms / 1000, (int)(ms % 1000),
                     fb_request_name(request));
    append_path(tracer, fb_site_path(site), &line);
    fb_buffer_puts(&line, "\n");
    spool_write(tracer->trace.spool, &line);
    fb_buffer_free(&line);
}

/* -------------------------------------------------------------------------------------------------
 * The timeline. Any thread may add to it. */

static void append_metadata(struct fb_buffer *out, const char *key, const char *value)
{
    json_write(json_pack("{s:s, s:s, s:i, s:i, s:{s:o}}", "name", key, "ph", "M", "pid", getpid(),
                         "tid", gettid(), "args", "name", json_text(value, MASK_CONTROLS)),
               out);
}

static void name_thread_once(const struct tracer *tracer, struct fb_buffer *out)
{
    static _Thread_local int64_t named_in; /* The `began_ns` of a tracer. */
    if (named_in == tracer->began_ns)
        return;
    named_in = tracer->began_ns;
    char name[16] = "loop";
    if (gettid() != getpid())
        pthread_getname_np(pthread_self(), name, sizeof name);
    fb_buffer_puts(out, ",");
    append_metadata(out, "thread_name", name);
}

static void append_event(struct fb_buffer *out, const char *name, const char *map, int64_t began_ns,
                         int64_t nanoseconds)
{
    fb_buffer_printf(
        out, ",{\"name\":\"%s\",\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%.3f,\"dur\":%.3f", name,
        getpid(), gettid(), (double)began_ns / 1e3, (double)nanoseconds / 1e3);
    if (map) {
        fb_buffer_puts(out, ",\"args\":");
        json_write(json_pack("{s:o}", "map", json_text(map, MASK_CONTROLS)), out);
        if (!out->failed)
            fb_buffer_truncate(out, out->length - 1);
    }
    fb_buffer_puts(out, "}\n");
}

/* A load passes between its phases hundreds of times, so each phase's total is one event. */
static void add_span(void *context, const struct fb_span *span)
{
    struct tracer *tracer = context;
    struct fb_buffer out = {0};
    name_thread_once(tracer, &out);
    append_event(&out, span->name, span->path, span->began_ns, span->ended_ns - span->began_ns);
    int64_t at_ns = span->began_ns;
    for (enum fb_load_phase phase = 0; span->phases && phase < FB_PHASE_ADOPT; phase++) {
        int64_t nanoseconds = span->phases[phase].nanoseconds;
        if (nanoseconds > 0)
            append_event(&out, fb_load_phase_name(phase), span->path, at_ns, nanoseconds);
        at_ns += nanoseconds;
    }
    spool_write(tracer->timeline.spool, &out);
    fb_buffer_free(&out);
}

void tracer_add_work(struct tracer *tracer, const char *name, const char *map, int64_t nanoseconds)
{
    if (!tracer || !tracer->timeline.spool)
        return;
    int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    add_span(tracer, &(struct fb_span){name, map, now_ns - nanoseconds, now_ns, NULL});
}

void tracer_add_spent(struct tracer *tracer, enum fb_work work, const struct fb_site *site,
                      int64_t nanoseconds)
{
    static const char *const names[] = {
        [FB_WORK_ADOPT] = "adopt",
        [FB_WORK_RESET] = "reset",
        [FB_WORK_SWAP] = "swap",
        [FB_WORK_RECLAIM] = "reclaim",
        [FB_WORK_CAPTURE] = "capture checkpoint",
    };
    tracer_add_work(tracer, names[work], site ? fb_site_path(site) : NULL, nanoseconds);
}

/* Perfetto also opens a file that lacks its end, as after a crash. */
static void write_frame(struct tracer *tracer, bool is_start)
{
    struct fb_buffer out = {0};
    fb_buffer_puts(&out, is_start ? "{\"traceEvents\":[\n" : "]}\n");
    if (is_start)
        append_metadata(&out, "process_name", "firebreak");
    if (tracer->timeline.spool)
        spool_write(tracer->timeline.spool, &out);
    fb_buffer_free(&out);
}

/* -------------------------------------------------------------------------------------------------
 * The files. */

/* Renames a file to the first free name of FILE.1, FILE.2 and so on. */
static bool keep_old_file(const char *path, struct fb_error *error)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    char kept[PATH_MAX + 16];
    unsigned number = 0;
    do
        snprintf(kept, sizeof kept, "%s.%u", path, ++number);
    while (lstat(kept, &status) == 0);
    return rename(path, kept) == 0 || fb_fail(error, FB_INVALID, "%s: %s", kept, strerror(errno));
}

static bool output_open(struct output *output, const char *path, bool keeps_old, const char *state,
                        struct fb_error *error)
{
    output->path = path;
    if (!path)
        return true;
    if (!fbi_check_outside_store(state, path, error) || (keeps_old && !keep_old_file(path, error)))
        return false;

    /* Opening a pipe would wait for its reader. Writing may wait, as another thread does that. */
    output->file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    if (output->file < 0)
        return fb_fail(error, FB_INVALID, "%s: %s", path,
                       errno == ENXIO ? "nothing is reading it" : strerror(errno));
    fcntl(output->file, F_SETFL, 0);
    output->spool =
        spool_open(output->file, (struct spool_options){"fb-tracer", MOST_BACKLOG, NULL});
    if (!output->spool)
        close(output->file);
    return output->spool || fb_fail_memory(error);
}

static bool output_report(struct output *output, int failure, struct fb_error *error)
{
    if (!failure || output->has_reported)
        return true;
    output->has_reported = true;
    return fb_fail(error, FB_IO, "%s is cut short: %s", output->path,
                   failure == ENOBUFS ? "it is written too slowly" : strerror(failure));
}

static bool output_check(struct output *output, struct fb_error *error)
{
    return !output->spool || output_report(output, spool_failure(output->spool), error);
}

static bool output_close(struct output *output, struct fb_error *error)
{
    if (!output->spool)
        return true;
    int failure = spool_close(output->spool);
    if (failure != ETIMEDOUT && close(output->file) != 0 && !failure)
        failure = errno;
    return output_report(output, failure, error);
}

static bool are_one_file(const struct output *a, const struct output *b)
{
    struct stat first, second;
    return a->spool && b->spool && fstat(a->file, &first) == 0 && fstat(b->file, &second) == 0 &&
           S_ISREG(first.st_mode) && is_same_file(&first, &second);
}

bool tracer_open(struct tracer **tracer, struct fb_world *world, struct tracer_files files,
                 const char *state, struct fb_error *error)
{
    *tracer = NULL;
    if (!files.trace && !files.timeline)
        return true;
    struct tracer *made = calloc(1, sizeof *made);
    if (!made)
        return fb_fail_memory(error);
    made->began_ns = clock_ns(CLOCK_MONOTONIC);
    if (!output_open(&made->trace, files.trace, files.keeps_old_trace, state, error) ||
        !output_open(&made->timeline, files.timeline, false, state, error) ||
        (are_one_file(&made->trace, &made->timeline) &&
         !fb_fail(error, FB_INVALID, "%s: --record and --trace need a file each", files.trace))) {
        output_close(&made->trace, &(struct fb_error){0});
        output_close(&made->timeline, &(struct fb_error){0});
        free(made);
        return false;
    }

    write_frame(made, true);
    fb_world_observe(world, &(struct fb_observer){made, files.trace ? add_request : NULL,
                                                  files.timeline ? add_span : NULL});
    for (struct fb_site *site = NULL; files.trace && (site = fb_world_next_site(world, site));)
        if (fb_site_describe(site).holds > 0)
            add_request(made, FB_REQUEST_HOLD, site);
    *tracer = made;
    return true;
}

bool tracer_check(struct tracer *tracer, struct fb_error *error)
{
    return !tracer ||
           (output_check(&tracer->trace, error) && output_check(&tracer->timeline, error));
}

bool tracer_close(struct tracer *tracer, struct fb_error *error)
{
    if (!tracer)
        return true;
    write_frame(tracer, false);
    bool ok = output_close(&tracer->trace, error);
    ok &= output_close(&tracer->timeline, error);
    HASH_FREE_ALL(tracer->aliases, free);
    free(tracer);
    return ok;
}
