#include "server/cli/offline_loader.h"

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
