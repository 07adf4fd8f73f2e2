#include "server/cli/desk.h"

bool desk_open(struct desk *desk, const struct config *config, struct fb_loader_options options,
               struct fb_error *error)
{
    *desk = (struct desk){0};
    options.folder = desk->folder = config_open_folder(config, &options.warnings, error);
    if (!desk->folder)
        return false;
    options.heap = desk->heap = fb_heap_create(config->backend, &config->heap, error);
    if (!desk->heap)
        return false;
    desk->loader = fb_loader_open(&options, error);
    if (!desk->loader && error->status == FB_INVALID)
        error->status = FB_IO;
    return desk->loader != NULL;
}

void desk_close(struct desk *desk)
{
    fb_loader_close(desk->loader);
    fb_heap_destroy(desk->heap);
    fb_folder_close(desk->folder);
}

struct fb_map *desk_load(const struct desk *desk, const char *path, struct fb_error *error)
{
    struct fb_map *map = fb_loader_load(desk->loader, path, error);

    /* A path that is refused is a map that failed to load, and no mistake in the config. */
    if (!map && error->status == FB_INVALID)
        error->status = FB_IO;
    if (map || error->status != FB_NOT_FOUND)
        return map;

    struct fb_buffer message = {0};
    fb_buffer_puts(&message, error->message);
    config_suggest_map(desk->folder, path, &message);
    fb_fail(error, FB_NOT_FOUND, "%s", fb_buffer_text(&message));
    fb_buffer_free(&message);
    return NULL;
}
