#include "server/lab/setup.h"

#include <firebreak/backend.h>
#include <firebreak/edit.h>
#include <firebreak/loader.h>

#include "common/base/util.h"
#include "server/view/things.h"

#include <stdio.h>
#include <sys/stat.h>

struct fb_world *setup_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error)
{
    struct fb_world_options options = config_world_options(config, folder);
    return fb_world_open(&options, fb_time_now(), error);
}

struct fb_site *setup_hold(struct fb_world *world, const char *path, struct fb_error *error)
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

static const char *largest_loadable(const struct fb_folder *folder, const struct fb_map_list *maps,
                                    struct fb_loader *loader)
{
    const char *largest = NULL;
    off_t most = 0;
    for (size_t i = 0; i < maps->count; i++) {
        char file[PATH_MAX];
        struct stat status;
        snprintf(file, sizeof file, "%s%s", fb_folder_maps(folder), maps->paths[i]);
        if (stat(file, &status) != 0 || status.st_size <= most)
            continue;
        struct fb_error ignored;
        struct fb_map *map = fb_loader_load(loader, maps->paths[i], &ignored);
        if (map) {
            most = status.st_size;
            largest = maps->paths[i];
        }
        fb_map_free(map);
    }
    return largest;
}

const char *setup_largest_map(const struct fb_folder *folder, const struct fb_map_list *maps,
                              struct fb_error *error)
{
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heap = fb_heap_create(fb_backend_at(0), &options, error);
    struct fb_loader *loader =
        heap ? fb_loader_open(&(struct fb_loader_options){.folder = folder, .heap = heap}, error)
             : NULL;
    const char *largest = loader ? largest_loadable(folder, maps, loader) : NULL;
    if (loader && !largest)
        fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s", fb_folder_maps(folder));
    fb_loader_close(loader);
    fb_heap_destroy(heap);
    return largest;
}

const struct fb_archetype *setup_item(const struct fb_world *world)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(world);
    const struct fb_archetype *item = fb_archetype_find(archetypes, "apple");
    for (size_t i = 1; !item && i < fb_archetypes_count(archetypes); i++)
        if (thing_can_be_taken(&(struct fb_object){.kind = fb_archetype_at(archetypes, i)->kind}))
            item = fb_archetype_at(archetypes, i);
    return item ? item : fb_archetype_at(archetypes, 1);
}

void setup_change_squares(struct fb_world *world, struct fb_map *map, int squares)
{
    int area = map->width * map->height, count = MIN(area, squares);
    for (int i = 0; i < count; i++) {
        int square = (int)((int64_t)i * area / count);
        struct fb_object *object = fb_object_create(world, setup_item(world), 0);
        if (object)
            fb_object_drop(world, object, map, square % map->width, square / map->width);
    }
}
