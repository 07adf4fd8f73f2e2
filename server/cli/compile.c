/* firebreak compile */
#include "server/cli/cli.h"

#include <firebreak/cache.h>
#include <firebreak/lifetime.h>

#include "server/base/text.h"
#include "server/cli/map_operands.h"
#include "server/lab/progress.h"

#include <unistd.h>

/* Where standard error is no terminal, a line of progress is written for each so many maps. */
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

/* A private map is made from the copy of its original. */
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

static bool compile_maps(const struct fb_folder *folder, const struct fb_map_list *maps,
                         struct tally *tally, struct fb_error *error)
{
    struct fb_compiler *compiler = fb_compiler_open(folder, error);
    bool ok = compiler != NULL;
    for (size_t i = 0; ok && i < maps->count; i++) {
        struct fb_error cause;
        show_progress(i, maps->count);
        switch (fb_compiler_compile(compiler, file_of(folder, maps->paths[i]), &cause)) {
        case FB_COMPILED_NOW:
            tally->compiled++;
            break;
        case FB_COMPILED_ALREADY:
            tally->up_to_date++;
            break;
        case FB_COMPILED_BAD_MAP:
            tally->broken++;
            report_broken(folder, maps->paths[i], &cause);
            break;
        case FB_COMPILED_UNWRITABLE:
            ok = fb_fail(error, FB_IO, "cannot write the cache: %s", cause.message);
            break;
        }
    }
    progress_show("%s", "");
    fb_compiler_close(compiler);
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
    struct fb_cache_size before, after;
    bool ok = folder && config_use_cache(config, folder, &error) &&
              choose_maps(invocation, folder, &chosen, &error) &&
              fb_folder_prune_cache(folder, &before, &error) &&
              compile_maps(folder, &chosen.maps, &tally, &error) &&
              fb_folder_prune_cache(folder, &after, &error);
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
