/* compiled WORLD: compiles every map of a world, and loads each from its text and from its copy,
 * with treasure. The two must give the same map, the same warnings and the same hash of the file,
 * and the cache must stay within its size. */
#include <firebreak/backend.h>
#include <firebreak/cache.h>
#include <firebreak/loader.h>
#include <firebreak/treasure.h>

#include "common/base/util.h"
#include "test/unit/support_same.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* For Crossfire's world, which is the largest known. */
#define MOST_BYTES (80 * MIB)

/* One way to load. */
struct route {
    struct fb_folder *folder;
    struct fb_heap *heap;
    struct fb_loader *loader;
    struct fb_buffer warnings;
};

static void note_warning(void *warnings, const struct fb_warning *warning)
{
    fb_buffer_printf(warnings, "%s:%u: [%s] %s\n", warning->file, warning->line, warning->code,
                     warning->message);
}

static bool open_route(struct route *route, const char *world, const char *cache,
                       struct fb_error *error)
{
    struct fb_heap_options options = fb_heap_defaults();
    if (!(route->folder = fb_folder_open(world, NULL, error)) ||
        !fb_folder_read_treasures(route->folder, NULL, error) ||
        (cache && !fb_folder_use_cache(route->folder, cache, error)) ||
        !(route->heap = fb_heap_create(fb_backend_at(0), &options, error)))
        return false;
    route->loader =
        fb_loader_open(&(struct fb_loader_options){.folder = route->folder,
                                                   .heap = route->heap,
                                                   .warnings = {note_warning, &route->warnings}},
                       error);
    if (route->loader)
        fb_loader_roll_treasure(route->loader);
    return route->loader != NULL;
}

static void close_route(struct route *route)
{
    fb_loader_close(route->loader);
    fb_heap_destroy(route->heap);
    fb_folder_close(route->folder);
    fb_buffer_free(&route->warnings);
}

static bool compare(struct route *text, struct route *compiled, const char *path,
                    struct fb_error *error)
{
    fb_buffer_truncate(&text->warnings, 0);
    fb_buffer_truncate(&compiled->warnings, 0);
    struct fb_map *ours = fb_loader_load(text->loader, path, error);
    struct fb_map *theirs = ours ? fb_loader_load(compiled->loader, path, error) : NULL;
    const char *difference = theirs ? map_difference(ours, theirs) : NULL;
    if (theirs && strcmp(fb_buffer_text(&text->warnings), fb_buffer_text(&compiled->warnings)) != 0)
        difference = "the warnings";
    bool ok = theirs && (!difference || fb_fail(error, FB_MALFORMED, "%s: its copy differs in %s",
                                                path, difference));
    fb_map_free(ours);
    fb_map_free(theirs);
    return ok;
}

static bool compare_all(struct route *text, struct route *compiled, const struct fb_map_list *maps,
                        struct fb_error *error)
{
    struct fb_compiler *compiler = fb_compiler_open(compiled->folder, error);
    bool ok = compiler != NULL;
    for (size_t i = 0; ok && i < maps->count; i++)
        ok = fb_compiler_compile(compiler, maps->paths[i], error) == FB_COMPILED_NOW &&
             compare(text, compiled, maps->paths[i], error);
    fb_compiler_close(compiler);
    return ok &&
           (fb_folder_cache_stats(compiled->folder).hits == maps->count ||
            fb_fail(error, FB_INVALID, "some maps were not loaded from their copies")) &&
           (fb_heap_is_empty(compiled->heap) ||
            fb_fail(error, FB_INVALID, "the maps were not freed in full"));
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    struct fb_error error = {.message = "usage: compiled WORLD"};
    char cache[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(cache, sizeof cache, "%s/firebreak-XXXXXX", temporary ? temporary : "/tmp");
    bool has_cache = argc == 2 && (mkdtemp(cache) || fb_fail_errno(&error, cache));

    struct route text = {0}, compiled = {0};
    struct fb_map_list maps = {0};
    struct fb_cache_size size;
    bool ok = has_cache && open_route(&text, argv[1], NULL, &error) &&
              open_route(&compiled, argv[1], cache, &error) &&
              fb_folder_list(text.folder, &maps, &error) &&
              (maps.count > 0 || fb_fail(&error, FB_NOT_FOUND, "there are no maps")) &&
              compare_all(&text, &compiled, &maps, &error) &&
              fb_folder_prune_cache(compiled.folder, &size, &error) &&
              ((size.copies == maps.count && size.bytes <= MOST_BYTES) ||
               fb_fail(&error, FB_INVALID, "the cache has %zu copies in %.1f MiB", size.copies,
                       (double)size.bytes / MIB));
    if (ok)
        printf("%zu maps are the same from their copies, which take %.1f MiB\n", maps.count,
               (double)size.bytes / MIB);
    else
        puts(error.message);
    fb_map_list_free(&maps);
    close_route(&text);
    close_route(&compiled);
    if (has_cache)
        nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
