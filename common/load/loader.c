/* Loading maps on the calling thread, with no world. */
#include <firebreak/backend.h>
#include <firebreak/loader.h>
#include <firebreak/treasure.h>

#include "common/load/load.h"
#include "common/source/cache.h"
#include "common/store/read.h"

#include <stdlib.h>

struct fb_loader *fb_loader_open(const struct fb_loader_options *options, struct fb_error *error)
{
    struct fb_loader *loader = calloc(1, sizeof *loader);
    if (!loader || !(loader->reader = fbi_reader_create())) {
        free(loader);
        fb_fail_memory(error);
        return NULL;
    }
    loader->options = *options;
    struct fb_heap_options defaults = fb_heap_defaults();
    if (!options->heap &&
        !(loader->own_heap = fb_heap_create(fb_backend_find("pool"), &defaults, error))) {
        fb_loader_close(loader);
        return NULL;
    }
    loader->table.heaps[0] = options->heap ? options->heap : loader->own_heap;
    if (options->state) {
        loader->store = fbi_store_open_reader(options->state, error);
        if (!loader->store && error->status != FB_NOT_FOUND) {
            fb_loader_close(loader);
            return NULL;
        }
        if (loader->store)
            fbi_store_exclude_from(loader->store, options->folder);
    }
    return loader;
}

struct fb_loader *fb_loader_open_folder(const char *path, const char *archetypes, const char *cache,
                                        const struct fb_warning_sink *warnings,
                                        struct fb_error *error)
{
    struct fb_folder *folder = fb_folder_open_with_archetypes(path, archetypes, NULL, NULL, error);
    struct fb_loader_options options = {.folder = folder};
    if (warnings)
        options.warnings = *warnings;
    struct fb_loader *loader = NULL;
    if (!folder || (cache && !fb_folder_use_cache(folder, cache, error)) ||
        !(loader = fb_loader_open(&options, error))) {
        fb_folder_close(folder);
        return NULL;
    }
    loader->own_folder = folder;
    fb_heap_warm(loader->own_heap, 1);
    fb_loader_fill_cache(loader);
    return loader;
}

void fb_loader_close(struct fb_loader *loader)
{
    if (!loader)
        return;
    fbi_store_close(loader->store);
    fbi_reader_destroy(loader->reader);
    fb_heap_destroy(loader->own_heap);
    fb_folder_close(loader->own_folder);
    free(loader);
}

void fb_loader_roll_treasure(struct fb_loader *loader)
{
    loader->treasures = loader->options.folder->treasures;
}

void fb_loader_fill_cache(struct fb_loader *loader)
{
    loader->fills_cache = true;
}

void fbi_loader_release(struct fb_loader *loader)
{
    if (!loader->own_heap)
        return;

    /* Twice the reserve is more than any published map needs, so a release is rare. */
    struct fb_heap_stats stats = fb_heap_measure(loader->own_heap);
    if (stats.held_bytes > stats.live_bytes + stats.wasted_bytes + 2 * fb_heap_defaults().reserve)
        fb_heap_release(loader->own_heap);
}

struct read_context fbi_loader_context(struct fb_loader *loader, struct fb_error *error)
{
    return (struct read_context){.reader = loader->reader,
                                 .warnings = &loader->options.warnings,
                                 .error = error,
                                 .archetypes = fb_folder_archetypes(loader->options.folder),
                                 .origin = {.table = &loader->table},
                                 .observer = loader->options.observer,
                                 .uncompiled = loader->fills_cache ? &loader->uncompiled : NULL};
}

void fbi_loader_write_copies(struct fb_loader *loader)
{
    if (LIKELY(loader->uncompiled.length == 0))
        return;
    const struct fb_folder *folder = loader->options.folder;
    struct fb_error error;
    for (size_t i = 0; loader->fills_cache && i < wanted_count(&loader->uncompiled); i++) {
        if (fbi_wanted_write(folder, wanted_at(&loader->uncompiled, i), &error) ==
            FB_COMPILED_UNWRITABLE) {
            loader->fills_cache = false;
            fb_warn(&loader->options.warnings, "unwritable-cache", folder->files.cache->folder, 0,
                    UNWRITABLE_WARNING, error.message);
        }
    }
    fbi_wanted_free_all(&loader->uncompiled);
}

/* One transaction, so that the seed and the squares are those of one checkpoint. */
static bool load_as_stored(struct load *load)
{
    bool ok = fbi_store_begin_reading(load->store, load->context.error) && fbi_load_recall(load) &&
              fbi_load(load);
    fbi_store_end_reading(load->store);
    fbi_checkpoint_clear(&load->changes);
    free((char *)load->parameters);
    return ok;
}

struct fb_map *fb_loader_load(struct fb_loader *loader, const char *path, struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (!fbi_resolve_map_path(path, resolved, error))
        return NULL;
    struct load load = {
        .folder = loader->options.folder,
        .treasures = loader->treasures,
        .path = resolved,
        .store = loader->store,
        .may_have_overlay = true,
        .without_world = true,
        .reset_before = loader->options.reset_before,
        .context = fbi_loader_context(loader, error),
    };
    fbi_loader_release(loader);
    bool ok = loader->store ? load_as_stored(&load) : fbi_load(&load);
    fbi_loader_write_copies(loader);
    return ok ? &load.map->public : NULL;
}

void fb_map_free(struct fb_map *map)
{
    fbi_map_free(map_of(map));
}
