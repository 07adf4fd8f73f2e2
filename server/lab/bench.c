#include "server/lab/bench.h"

#include "common/base/array.h"
#include "common/base/util.h"
#include "server/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

void bench_close(struct bench *bench)
{
    if (*bench->scratch)
        nftw(bench->scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

bool bench_scratch(struct bench *bench, char path[PATH_MAX], struct fb_error *error)
{
    if (!*bench->scratch) {
        const char *temporary = getenv("TMPDIR");
        snprintf(bench->scratch, sizeof bench->scratch, "%s/firebreak-XXXXXX",
                 temporary && *temporary ? temporary : "/tmp");
        if (!mkdtemp(bench->scratch)) {
            fb_fail_errno(error, bench->scratch);
            *bench->scratch = '\0';
            return false;
        }
    }
    snprintf(path, PATH_MAX, "%s/%u", bench->scratch, bench->scratch_names++);
    return true;
}

static bool run_self(const char *const *argv, struct fb_buffer *output, struct fb_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fb_fail_errno(error, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    errno = posix_spawn(&child, "/proc/self/exe", &actions, NULL, (char *const *)argv, environ);
    bool started = errno == 0 || fb_fail_errno(error, "cannot start a sample");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    int status = 0;
    bool ok =
        started && (fbi_read_all(ends[0], output, 64 * MIB) || fb_fail_errno(error, "sample"));
    close(ends[0]);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return ok && (status == 0 || fb_fail(error, FB_IO, "a sample failed"));
}

json_t *bench_spawn(const struct bench *bench, const char *const *arguments,
                    const struct fb_backend *backend, const char *state, struct fb_error *error)
{
    ARRAY(const char *) argv = {0};
    struct fb_buffer output = {0};
    array_push(&argv, "firebreak");
    array_push(&argv, *arguments++);
    array_push(&argv, *arguments++);
    if (bench->source->file) {
        array_push(&argv, "--config");
        array_push(&argv, bench->source->file);
    }
    for (size_t i = 0; i < bench->source->override_count; i++) {
        array_push(&argv, bench->source->overrides[i].option);
        array_push(&argv, bench->source->overrides[i].text);
    }

    /* The benchmark's own settings come after the user's, so that they win. */
    while (*arguments)
        array_push(&argv, *arguments++);
    char setting[64];
    snprintf(setting, sizeof setting, "allocator.backend=%s", backend->name);
    const char *const last[] = {"--set", setting, "--state", state, NULL};
    for (size_t i = 0; i < COUNT_OF(last); i++)
        array_push(&argv, last[i]);

    json_t *result = NULL;
    if (argv.failed)
        fb_fail_memory(error);
    else if (run_self(argv.items, &output, error) &&
             !(result = json_loads(fb_buffer_text(&output), 0, NULL)))
        fb_fail(error, FB_IO, "a sample printed no result");
    array_free(&argv);
    fb_buffer_free(&output);
    return result;
}
