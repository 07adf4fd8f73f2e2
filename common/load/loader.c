/* Loading maps on the calling thread, with no world. */
#include <firebreak/loader.h>
#include <firebreak/treasure.h>

#include "common/load/load.h"
#include "common/source/source.h"
#include "common/store/read.h"

#include <stdlib.h>

struct fb_loader {
    struct fb_loader_options options;
    struct heap_table table;
    struct reader *reader;
    struct store *store;
    const struct treasures *treasures; /* NULL unless it has been asked to roll. */
};

struct fb_loader *fb_loader_open(const struct fb_loader_options *options, struct fb_error *error)
{
    struct fb_loader *loader = calloc(1, sizeof *loader);
    if (!loader || !(loader->reader = fbi_reader_create())) {
        free(loader);
        fb_fail_memory(error);
        return NULL;
    }
    loader->options = *options;
    loader->table.heaps[0] = options->heap;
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

void fb_loader_close(struct fb_loader *loader)
{
    if (!loader)
        return;
    fbi_store_close(loader->store);
    fbi_reader_destroy(loader->reader);
    free(loader);
}

void fb_loader_roll_treasure(struct fb_loader *loader)
{
    loader->treasures = loader->options.folder->treasures;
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
        .context = {.reader = loader->reader,
                    .warnings = &loader->options.warnings,
                    .error = error,
                    .archetypes = fb_folder_archetypes(loader->options.folder),
                    .origin = {.table = &loader->table},
                    .observer = loader->options.observer},
    };
    return (loader->store ? load_as_stored(&load) : fbi_load(&load)) ? &load.map->public : NULL;
}

void fb_map_free(struct fb_map *map)
{
    fbi_map_free(map_of(map));
}
