#include "bench/bench.h"

#include "common/base/util.h"
#include "server/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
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

bool bench_scratch(struct bench *bench, const char *name, char path[PATH_MAX],
                   struct fb_error *error)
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
    snprintf(path, PATH_MAX, "%s/%.62s", bench->scratch, name);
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
    while (*arguments)
        add_argument(&argv, *arguments++);
    if (bench->source->file) {
        add_argument(&argv, "--config");
        add_argument(&argv, bench->source->file);
    }
    for (size_t i = 0; i < bench->source->override_count; i++) {
        add_argument(&argv, bench->source->overrides[i].option);
        add_argument(&argv, bench->source->overrides[i].text);
    }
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

static json_t *processor_name(void)
{
    struct fb_buffer text = {0};
    struct fb_error ignored;
    system_read_file("/proc/cpuinfo", &text, 16 * MIB, &ignored);
    const char *line = strstr(fb_buffer_text(&text), "model name");
    const char *name = line ? strstr(line, ": ") : NULL;
    json_t *result =
        name ? json_stringn(name + 2, strcspn(name + 2, "\n")) : json_string("unknown");
    fb_buffer_free(&text);
    return result;
}

json_t *bench_report(const char *name)
{
    struct utsname system = {0};
    uname(&system);
    return json_pack("{s:s, s:{s:o?, s:i, s:s, s:s}, s:[]}", "benchmark", name, "machine",
                     "processor", processor_name(), "cores", (int)sysconf(_SC_NPROCESSORS_ONLN),
                     "kernel", system.release, "calloc_provider", fb_calloc_provider(), "results");
}

void bench_add_result(json_t *report, json_t *result)
{
    json_array_append_new(json_object_get(report, "results"), result);
}

void bench_print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

void bench_print_machine(const json_t *report)
{
    const json_t *machine = json_object_get(report, "machine");
    printf("%s, %.0f cores; calloc() is from %s\n",
           json_string_value(json_object_get(machine, "processor")), bench_number(machine, "cores"),
           json_string_value(json_object_get(machine, "calloc_provider")));
}

double bench_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

void bench_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    bench_progress_done();
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void bench_progress_done(void)
{
    if (isatty(STDERR_FILENO))
        fputs("\r\x1b[K", stderr);
}

struct fb_world *bench_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error)
{
    struct fb_world_options options = config_world_options(config, folder);
    return fb_world_open(&options, fb_time_now(), error);
}

struct fb_site *bench_hold(struct fb_world *world, const char *path, struct fb_error *error)
{
    struct fb_site *site = fb_world_site(world, NULL, path);
    if (!site) {
        fb_fail(error, FB_INVALID, "the map path is too long");
        return NULL;
    }
    fb_site_hold(site);
    fb_world_settle(world);
    if (fb_site_map(site))
        return site;
    const char *failure = fb_site_describe(site).failure;
    fb_fail(error, FB_MALFORMED, "%s", failure ? failure : "the map is being reset");
    return NULL;
}
