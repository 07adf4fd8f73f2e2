#include "common/world/load.h"

#include "common/world/folder.h"

#include <stdlib.h>
#include <unistd.h>

struct fb_loader {
    struct fb_loader_options options;
    struct heap_table table;
    struct reader *reader;
    struct store *store;
};

/* Tails come last, because a stored square may bring a head or take one away. */
static bool complete(struct load *load)
{
    if (load->store) {
        profile_enter(load->context.profile, FB_PHASE_STORED);
        if (!fbi_restore(load))
            return false;
    }
    profile_enter(load->context.profile, FB_PHASE_TAILS);
    return fbi_map_build_tails(load->map) || fb_fail_memory(load->context.error);
}

bool fbi_load(struct load *load)
{
    char name[PATH_MAX];
    struct read_context *context = &load->context;
    int file = fbi_folder_open_map(load->folder, load->path, name, context->error);
    if (file < 0)
        return false;
    context->name = name;
    context->archetypes = fb_folder_archetypes(load->folder);
    profile_enter(context->profile, FB_PHASE_PARSE);
    load->map = fbi_read_map(context, load->path, file);
    profile_enter(context->profile, FB_PHASE_OPEN);
    close(file);

    bool ok = load->map && complete(load);
    if (!ok) {
        fbi_map_free(load->map);
        load->map = NULL;
    }
    context->name = NULL;
    return ok;
}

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

struct fb_map *fb_loader_load(struct fb_loader *loader, const char *path, struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (!fb_path_resolve("/", path, resolved)) {
        fb_fail(error, FB_INVALID, "the map path is longer than %d bytes", FB_MAX_PATH - 1);
        return NULL;
    }
    struct load load = {
        .folder = loader->options.folder,
        .path = resolved,
        .store = loader->store,
        .without_world = true,
        .reset_before = loader->options.reset_before,
        .context = {.reader = loader->reader,
                    .warnings = &loader->options.warnings,
                    .error = error,
                    .origin = {.table = &loader->table},
                    .observer = loader->options.observer},
    };
    return fbi_load(&load) ? &load.map->public : NULL;
}

void fb_map_free(struct fb_map *map)
{
    fbi_map_free(map_of(map));
}

void fb_map_write(const struct fb_map *map, struct fb_buffer *out)
{
    fbi_write_map(out, map_of(map));
}
