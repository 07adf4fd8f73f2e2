/* The maps that a command line names, loading them without a server, and firebreak cat and
 * compile. */
#include "server/cli/cli.h"

#include <firebreak/cache.h>
#include <firebreak/lifetime.h>
#include <firebreak/treasure.h>

#include "common/base/array.h"
#include "server/base/name.h"
#include "server/lab/harness/harness.h"

#include <string.h>
#include <unistd.h>

struct reading {
    const struct fb_folder *folder;
    struct fb_map_list all; /* Listed only if it is needed, as that opens every file. */
    ARRAY(char *) paths;
    bool has_folder;
};

static bool add(struct reading *reading, const char *path, struct fb_error *error)
{
    char *copy = strdup(path);
    if (copy && array_push(&reading->paths, copy))
        return true;
    free(copy);
    return fb_fail_memory(error);
}

/* What follows `folder` in `path`, or NULL if it does not lie there. */
static const char *within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length])
               ? path + length
               : NULL;
}

/* A name within the maps' folder is taken as a file's, and any other as a map path. */
static bool to_map_path(const struct fb_folder *folder, const char *name, char path[FB_MAX_PATH])
{
    char maps[PATH_MAX], file[PATH_MAX];
    const char *rest = within(name, fb_folder_maps(folder));
    if (!rest && realpath(fb_folder_maps(folder), maps) && realpath(name, file))
        rest = within(file, maps);
    return fb_path_resolve("/", rest ? rest : name, path);
}

static void cut_line_number(char *name)
{
    size_t length = strlen(name);
    length -= length > 0 && name[length - 1] == ':';
    size_t digits = length;
    while (digits > 0 && strchr("0123456789", name[digits - 1]))
        digits--;
    name[digits > 0 && digits < length && name[digits - 1] == ':' ? digits - 1 : length] = '\0';
}

/* Adds the maps in the folder `path`, or the map whose path is printed as `path`. */
static bool add_listed(struct reading *reading, const char *path, struct fb_error *error)
{
    if (!reading->all.paths && !fb_folder_list(reading->folder, &reading->all, error))
        return false;
    for (size_t i = 0; i < reading->all.count; i++) {
        const char *map = reading->all.paths[i];
        bool is_inside = within(map, path) != NULL;
        reading->has_folder |= is_inside;
        if ((is_inside || name_is_shown_as(map, path)) && !add(reading, map, error))
            return false;
    }
    return true;
}

static bool add_operand(struct reading *reading, const char *operand, struct fb_error *error)
{
    char name[PATH_MAX], path[FB_MAX_PATH];
    snprintf(name, sizeof name, "%s", operand);
    cut_line_number(name);
    if (!*name || fb_folder_has(reading->folder, operand) ||
        !to_map_path(reading->folder, name, path))
        return add(reading, operand, error);
    if (fb_folder_has(reading->folder, path))
        return add(reading, path, error);
    size_t before = reading->paths.count;
    return add_listed(reading, path, error) &&
           (reading->paths.count > before || add(reading, path, error));
}

static int by_path(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void drop_repeats(struct reading *reading)
{
    array_sort(&reading->paths, by_path);
    char **paths = reading->paths.items;
    size_t kept = 0;
    for (size_t i = 0; i < reading->paths.count; i++) {
        if (kept > 0 && strcmp(paths[kept - 1], paths[i]) == 0)
            free(paths[i]);
        else
            paths[kept++] = paths[i];
    }
    array_truncate(&reading->paths, kept);
}

bool map_operands_read(struct map_operands *result, const struct fb_folder *folder,
                       char *const *operands, size_t count, struct fb_error *error)
{
    struct reading reading = {.folder = folder};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_operand(&reading, operands[i], error);
    if (reading.has_folder)
        drop_repeats(&reading);
    fb_map_list_free(&reading.all);
    *result = (struct map_operands){{reading.paths.items, reading.paths.count}, reading.has_folder};
    return ok;
}

static bool is_at(const char *map, const char *path)
{
    char resolved[FB_MAX_PATH];
    return fb_path_resolve("/", map, resolved) &&
           (within(resolved, path) || name_is_shown_as(resolved, path));
}

static bool has_map_at(const struct fb_map_list *maps, const char *path)
{
    for (size_t i = 0; i < maps->count; i++)
        if (is_at(maps->paths[i], path))
            return true;
    return false;
}

static bool exclude(struct fb_map_list *maps, const struct reading *reading, const char *name,
                    struct fb_error *error)
{
    char path[FB_MAX_PATH];
    bool is_path = *name && to_map_path(reading->folder, name, path);
    if (!is_path || !has_map_at(&reading->all, path)) {
        struct fb_buffer advice = {0};
        if (is_path)
            config_suggest_map(reading->folder, path, true, &advice);
        fb_fail(error, FB_INVALID, "--exclude `%s`: the world has no maps there%s", name,
                fb_buffer_text(&advice));
        fb_buffer_free(&advice);
        return false;
    }

    size_t kept = 0;
    for (size_t i = 0; i < maps->count; i++) {
        if (is_at(maps->paths[i], path))
            free(maps->paths[i]);
        else
            maps->paths[kept++] = maps->paths[i];
    }
    maps->count = kept;
    return true;
}

bool map_operands_exclude(struct fb_map_list *maps, const struct fb_folder *folder,
                          const char *const *names, size_t count, struct fb_error *error)
{
    struct reading reading = {.folder = folder};
    bool ok = count == 0 || fb_folder_list(folder, &reading.all, error);
    for (size_t i = 0; ok && i < count; i++)
        ok = exclude(maps, &reading, names[i], error);
    fb_map_list_free(&reading.all);
    return ok && (count == 0 || maps->count > 0 ||
                  fb_fail(error, FB_INVALID, "`--exclude` leaves no map to check"));
}

bool offline_loader_open(struct offline_loader *offline, const struct config *config,
                         struct fb_loader_options options, bool warn_of_archetypes,
                         struct fb_error *error)
{
    *offline = (struct offline_loader){0};
    options.folder = offline->folder =
        config_open_folder(config, warn_of_archetypes ? &options.warnings : NULL, error);
    if (!offline->folder)
        return false;
    options.heap = offline->heap = fb_heap_create(config->backend, &config->heap, error);
    if (!offline->heap)
        return false;
    offline->loader = fb_loader_open(&options, error);
    if (!offline->loader && error->status == FB_INVALID)
        error->status = FB_IO;
    return offline->loader != NULL;
}

void offline_loader_close(struct offline_loader *offline)
{
    fb_loader_close(offline->loader);
    fb_heap_destroy(offline->heap);
    fb_folder_close(offline->folder);
}

struct fb_loader *offline_loader_add(const struct offline_loader *offline,
                                     struct fb_warning_sink warnings, struct fb_error *error)
{
    struct fb_loader_options options = {
        .folder = offline->folder, .heap = offline->heap, .warnings = warnings};
    return fb_loader_open(&options, error);
}

struct fb_map *offline_loader_load(const struct offline_loader *offline, const char *path,
                                   struct fb_error *error)
{
    struct fb_map *map = fb_loader_load(offline->loader, path, error);

    /* A refused path counts as a map that failed to load, and not as a bad config. */
    if (!map && error->status == FB_INVALID)
        error->status = FB_IO;
    if (map || error->status != FB_NOT_FOUND)
        return map;

    struct fb_buffer message = {0};
    fb_buffer_puts(&message, error->message);
    config_suggest_map(offline->folder, path, true, &message);
    fb_fail(error, FB_NOT_FOUND, "%s", fb_buffer_text(&message));
    fb_buffer_free(&message);
    return NULL;
}

/* firebreak cat */

static struct fb_map *load_operand(const struct offline_loader *offline, char *operand,
                                   struct fb_error *error)
{
    struct map_operands chosen;
    bool ok = map_operands_read(&chosen, offline->folder, &operand, 1, error) &&
              (!chosen.has_folder || fb_fail(error, FB_IO, "%s is a folder, not a map", operand));
    struct fb_map *map = ok ? offline_loader_load(offline, chosen.maps.paths[0], error) : NULL;
    fb_map_list_free(&chosen.maps);
    return map;
}

/* With --state a map is written as a server has it, so its treasure is rolled. */
static bool open_loader(struct offline_loader *offline, const struct config *config,
                        struct fb_loader_options options, struct fb_error *error)
{
    if (!offline_loader_open(offline, config, options, false, error))
        return false;
    if (!options.state || !config->treasure)
        return true;
    if (!fb_folder_read_treasures(offline->folder, NULL, error))
        return false;
    fb_loader_roll_treasure(offline->loader);
    return true;
}

static enum exit_status cat(struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct fb_loader_options options = {
        .state = config_is_overridden(config, "state") ? config->state : NULL,
        .reset_before = config->policy.reset ? fb_time_now().wall : 0,
        .warnings = {cli_warn, NULL},
    };
    struct offline_loader offline;
    struct fb_error error;
    struct fb_buffer text = {0};
    struct fb_map *map = open_loader(&offline, config, options, &error)
                             ? load_operand(&offline, invocation->operands[0], &error)
                             : NULL;
    if (map)
        fb_map_write(map, &text);
    bool ok = map && (!text.failed || fb_fail_memory(&error));
    if (ok)
        fwrite(text.data, 1, text.length, stdout);

    fb_buffer_free(&text);
    fb_map_free(map);
    offline_loader_close(&offline);
    return ok ? EXIT_FINE : cli_fail(&error);
}

const struct subcommand cat_command = {
    .name = "cat",
    .operands = "MAP",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "load a map, and write it back to standard output",
    .description =
        "Loads a map, such as /town, into objects and writes it back as a map file. With\n"
        "--state DIR it is written as it now stands, with its random treasure and what players\n"
        "have changed. That is safe while a server runs.",
    .run = cat,
};

/* firebreak compile */

/* If standard error is no terminal, a line of progress is written each time this many are done. */
enum { MAPS_PER_LINE = 500 };

struct tally {
    size_t compiled, up_to_date, broken;
};

static void show_progress(size_t done, size_t count)
{
    progress_show("compiling map %zu of %zu", done + 1, count);
    if (done > 0 && done % MAPS_PER_LINE == 0 && !isatty(STDERR_FILENO))
        progress_note("%zu of %zu maps done", done, count);
}

/* A private map is loaded from the compiled copy of the map that it was made from. */
static const char *file_of(const struct fb_folder *folder, const char *path)
{
    const char *original = fb_path_split_private(path, NULL);
    return original && fb_folder_has(folder, original) ? original : path;
}

static void report_broken(const struct fb_folder *folder, const char *path,
                          const struct fb_error *error)
{
    struct fb_buffer hint = {0};
    if (error->status == FB_NOT_FOUND)
        config_suggest_map(folder, path, true, &hint);
    progress_show("%s", "");
    cli_print_safe(stderr, "firebreak: %s%s", error->message, fb_buffer_text(&hint));
    fb_buffer_free(&hint);
}

struct compilation {
    const struct fb_folder *folder;
    const struct fb_map_list *maps;
    struct fb_compiler *compilers[PARALLEL_MAX_THREADS];
    struct outcome {
        enum fb_compiled result;
        struct fb_error cause;
    } * outcomes; /* One for each map. */
    struct tally *tally;
    struct fb_error *error;
};

static void compile_map(void *context, size_t index, unsigned thread)
{
    const struct compilation *all = context;
    struct outcome *outcome = &all->outcomes[index];
    outcome->result = fb_compiler_compile(
        all->compilers[thread], file_of(all->folder, all->maps->paths[index]), &outcome->cause);
}

static bool report_outcome(void *context, size_t index)
{
    const struct compilation *all = context;
    const struct outcome *outcome = &all->outcomes[index];
    show_progress(index, all->maps->count);
    all->tally->compiled += outcome->result == FB_COMPILED_NOW;
    all->tally->up_to_date += outcome->result == FB_COMPILED_ALREADY;
    all->tally->broken += outcome->result == FB_COMPILED_BAD_MAP;
    if (outcome->result == FB_COMPILED_BAD_MAP)
        report_broken(all->folder, all->maps->paths[index], &outcome->cause);
    return outcome->result != FB_COMPILED_UNWRITABLE ||
           fb_fail(all->error, FB_IO, "cannot write the cache: %s", outcome->cause.message);
}

/* Several operands may stand for the same file, and two threads that compiled it at once would both
 * count it as new. */
static unsigned count_threads(const struct invocation *invocation, const struct fb_map_list *maps)
{
    return invocation->operand_count > 1 ? 1 : parallel_threads(maps->count);
}

static bool compile_maps(const struct fb_folder *folder, const struct fb_map_list *maps,
                         unsigned threads, struct tally *tally, struct fb_error *error)
{
    struct compilation all = {.folder = folder, .maps = maps, .tally = tally, .error = error};
    struct parallel_work work = {maps->count, threads, compile_map, report_outcome, &all};
    all.outcomes = calloc(maps->count + 1, sizeof *all.outcomes);
    bool ok = all.outcomes || fb_fail_memory(error);
    for (unsigned i = 0; ok && i < work.threads; i++)
        ok = (all.compilers[i] = fb_compiler_open(folder, error)) != NULL;
    ok = ok && parallel_run(&work, error);
    progress_show("%s", "");
    for (unsigned i = 0; i < work.threads; i++)
        fb_compiler_close(all.compilers[i]);
    free(all.outcomes);
    return ok;
}

static bool choose_maps(const struct invocation *invocation, const struct fb_folder *folder,
                        struct map_operands *chosen, struct fb_error *error)
{
    return invocation->operand_count > 0 ? map_operands_read(chosen, folder, invocation->operands,
                                                             invocation->operand_count, error)
                                         : fb_folder_list(folder, &chosen->maps, error);
}

static enum exit_status compile(struct invocation *invocation)
{
    const struct config *config = &invocation->config;
    struct fb_error error;
    char path[PATH_MAX];
    if (!config_cache_folder(config, path)) {
        config_fail(config, "world.cache", &error,
                    "it is off, so there is no cache to fill; set it to `on` or to a folder");
        return cli_fail(&error);
    }

    /* Pruning comes first too, since it may make the room that the new copies need. */
    struct fb_folder *folder = config_open_folder(config, NULL, &error);
    struct map_operands chosen = {0};
    struct tally tally = {0};
    struct fb_cache_size before = {0};
    bool ok =
        folder && config_use_cache(config, folder, &error) &&
        choose_maps(invocation, folder, &chosen, &error) &&
        fb_folder_prune_cache(folder, &before, &error) &&
        compile_maps(folder, &chosen.maps, count_threads(invocation, &chosen.maps), &tally, &error);

    /* Pruning opens every copy, so it is not repeated on a cache that has not changed. */
    struct fb_cache_size after = {before.copies, before.bytes, 0};
    if (ok && tally.up_to_date < chosen.maps.count)
        ok = fb_folder_prune_cache(folder, &after, &error);
    fb_map_list_free(&chosen.maps);
    fb_folder_close(folder);
    if (!ok) {
        /* A folder that cannot be used is not a mistake in the command line. */
        if (folder && error.status == FB_NOT_FOUND)
            error.status = FB_IO;
        return cli_fail(&error);
    }

    printf("%zu compiled, %zu up to date, %zu failed, %zu removed\n", tally.compiled,
           tally.up_to_date, tally.broken, before.removed + after.removed);
    cli_print_safe(stdout, "%s holds %zu %s in %.1f MiB", path, after.copies,
                   after.copies == 1 ? "map" : "maps", (double)after.bytes / (1 << 20));
    return tally.broken == 0 ? EXIT_FINE : EXIT_FAILED;
}

const struct subcommand compile_command = {
    .name = "compile",
    .operands = "[MAP]...",
    .most_operands = SIZE_MAX,
    .summary = "fill the cache of compiled maps, so that first loads are fast too",
    .description =
        "Compiles each MAP, or else every map, into the folder that world.cache names: by default\n"
        "`cache` in the state folder. A server does the same for each map that it has had to\n"
        "parse. MAP is a map path, a map's file or a folder of maps. Good copies are left alone,\n"
        "and those of maps that are gone are removed. It is safe while a server runs. The exit\n"
        "status is 1 if a map does not load or the cache cannot be written.",
    .run = compile,
};
