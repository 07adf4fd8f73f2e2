/* Taking samples: the scratch folder, trials, fresh processes, and the line of progress. */
#include "server/lab/harness/harness.h"

#include "common/base/array.h"
#include "common/base/util.h"
#include "server/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

void bench_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

void bench_close(struct bench *bench)
{
    if (*bench->scratch)
        bench_remove(bench->scratch);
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

void bench_add_all_backends(struct bench *bench)
{
    const struct fb_backend *const others[] = {fb_backend_find("mimalloc"),
                                               fb_backend_find("tcmalloc"), bench->config.backend};
    for (size_t i = 0; i < fb_backend_count() + COUNT_OF(others); i++) {
        const struct fb_backend *backend =
            i < fb_backend_count() ? fb_backend_at(i) : others[i - fb_backend_count()];
        for (size_t n = 0; n < bench->backend_count; n++)
            backend = backend == bench->backends[n] ? NULL : backend;
        if (backend)
            bench->backends[bench->backend_count++] = backend;
    }
    bench->has_all_backends = true;
}

void trial_add(struct trial *trial, json_t *results, const struct fb_backend *backend,
               size_t variant, json_t *names)
{
    json_t *result = json_pack("{s:s*}", "backend", backend ? backend->name : NULL);
    json_object_update_new(result, names);
    if (json_array_append_new(results, result) == 0)
        array_push(&trial->contenders, (struct contender){backend, variant, result});
    else
        trial->contenders.failed = true;
}

void trial_add_backends(struct trial *trial, const struct bench *bench,
                        const char *const *scenarios)
{
    json_t *results = json_object_get(trial->measurement, "results");
    for (size_t i = 0; i < bench->backend_count; i++) {
        if (!scenarios)
            trial_add(trial, results, bench->backends[i], 0, NULL);
        for (size_t variant = 0; scenarios && scenarios[variant]; variant++)
            trial_add(trial, results, bench->backends[i], variant,
                      json_pack("{s:s}", "scenario", scenarios[variant]));
    }
}

void result_take_sample(json_t *result, json_t *sample)
{
    const char *key;
    json_t *figure;
    json_object_foreach (json_object_get(sample, "figures"), key, figure) {
        if (!json_object_get(result, key))
            json_object_set_new(result, key, json_array());
        json_array_append(json_object_get(result, key), figure);
    }
    json_object_del(sample, "figures");
    json_object_del(sample, "work");
    json_object_update_new(result, sample);
}

static void show_turn(const struct trial *trial, const json_t *result, long run, long runs)
{
    struct fb_buffer name = {0};
    if (trial->title)
        fb_buffer_printf(&name, "%s, ", trial->title);
    result_append_name(&name, result);
    progress_show("%s: run %ld of %ld", fb_buffer_text(&name), run + 1, runs);
    fb_buffer_free(&name);
}

bool trial_run(struct trial *trial, long runs, struct fb_error *error)
{
    bool ok = !trial->contenders.failed || fb_fail_memory(error);
    for (long run = 0; ok && run < runs; run++) {
        for (size_t i = 0; ok && i < trial->contenders.count; i++) {
            const struct contender *contender = &trial->contenders.items[i];
            show_turn(trial, contender->result, run, runs);
            fb_fail_memory(error); /* The cause, unless the sample function gives another. */
            json_t *sample =
                trial->sample(trial->context, contender->backend, contender->variant, error);
            ok = sample != NULL;
            json_object_update(trial->measurement, json_object_get(sample, "work"));
            if (ok)
                result_take_sample(contender->result, sample);
        }
    }
    array_free(&trial->contenders);
    return ok;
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
        started && (fbi_read_all(ends[0], output, 256 * MIB) || fb_fail_errno(error, "sample"));
    close(ends[0]);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return ok && (status == 0 || fb_fail(error, FB_IO, "a sample failed"));
}

typedef ARRAY(const char *) word_array;

static void add_words(word_array *argv, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (words[i])
            array_push(argv, words[i]);
}

json_t *sample_in_new_process(struct bench *bench, const struct fb_backend *backend,
                              const struct sample_command *command, struct fb_error *error)
{
    char state[PATH_MAX], setting[sizeof "allocator.backend=" + PATH_MAX];
    if (!command->state && !bench_scratch(bench, state, error))
        return NULL;
    snprintf(setting, sizeof setting, "allocator.backend=%s", backend->name);
    const struct config_source *source = bench->source;
    const char *const first[] = {
        "firebreak", "bench", command->benchmark, "--sample", source->file ? "--config" : NULL,
        source->file};
    const char *const last[] = {"--set", setting, "--state",
                                command->state ? command->state : state};

    /* The benchmark's own settings come after the user's, so that they win. */
    word_array argv = {0};
    add_words(&argv, first, COUNT_OF(first));
    for (size_t i = 0; i < source->override_count; i++)
        add_words(&argv, (const char *[]){source->overrides[i].option, source->overrides[i].text},
                  2);
    add_words(&argv, command->options, COUNT_OF(command->options));
    add_words(&argv, command->operands, command->operand_count);
    add_words(&argv, last, COUNT_OF(last));
    array_push(&argv, NULL);

    struct fb_buffer output = {0};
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

void progress_show(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("\r\x1b[K", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void progress_note(const char *format, ...)
{
    /* So that the note follows the table when both go to one log. */
    fflush(stdout);
    progress_show("%s", "");
    va_list arguments;
    va_start(arguments, format);
    fputs("firebreak: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}
