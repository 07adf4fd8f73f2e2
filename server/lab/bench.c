/* A benchmark's scratch folder and its child processes. */
#include "server/lab/bench.h"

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

static void add_argument(struct fb_buffer *argv, const char *argument)
{
    fb_buffer_append(argv, &argument, sizeof argument);
}

static bool run_self(char *const *argv, struct fb_buffer *output, struct fb_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fb_fail_errno(error, "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    errno = posix_spawn(&child, "/proc/self/exe", &actions, NULL, argv, environ);
    bool started = errno == 0 || fb_fail_errno(error, "cannot start a sample");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    int status = 0;
    bool ok =
        started && (system_read_all(ends[0], output, 64 * MIB) || fb_fail_errno(error, "sample"));
    close(ends[0]);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return ok && (status == 0 || fb_fail(error, FB_IO, "a sample failed"));
}

json_t *bench_spawn(const struct bench *bench, const char *const *arguments,
                    const struct fb_backend *backend, const char *state, struct fb_error *error)
{
    struct fb_buffer argv = {0}, output = {0};
    add_argument(&argv, "firebreak");
    add_argument(&argv, *arguments++);
    add_argument(&argv, *arguments++);
    if (bench->source->file) {
        add_argument(&argv, "--config");
        add_argument(&argv, bench->source->file);
    }
    for (size_t i = 0; i < bench->source->override_count; i++) {
        add_argument(&argv, bench->source->overrides[i].option);
        add_argument(&argv, bench->source->overrides[i].text);
    }

    /* The benchmark's own settings come after the user's, so that they win. */
    while (*arguments)
        add_argument(&argv, *arguments++);
    char setting[64];
    snprintf(setting, sizeof setting, "allocator.backend=%s", backend->name);
    const char *const last[] = {"--set", setting, "--state", state, NULL};
    fb_buffer_append(&argv, last, sizeof last);

    json_t *result = NULL;
    if (argv.failed)
        fb_fail_memory(error);
    else if (run_self((void *)argv.data, &output, error) &&
             !(result = json_loads(fb_buffer_text(&output), 0, NULL)))
        fb_fail(error, FB_IO, "a sample printed no result");
    fb_buffer_free(&argv);
    fb_buffer_free(&output);
    return result;
}
