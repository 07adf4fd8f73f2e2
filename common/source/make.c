#include "common/source/make.h"

#include "common/base/hash.h"
#include "common/source/dungeon.h"
#include "common/source/folder.h"

#include <endian.h>
#include <string.h>

uint64_t fbi_map_seed(uint64_t store_seed, const char *path, int64_t resets)
{
    uint64_t count = htole64((uint64_t)resets);
    return XXH3_64bits_withSeed(&count, sizeof count,
                                XXH3_64bits_withSeed(path, strlen(path), store_seed));
}

static struct map *make_level(const struct fb_folder *folder, const struct map_request *request,
                              char name[PATH_MAX], const struct read_context *context)
{
    const struct source *source = fbi_folder_source(folder, request->path);
    if (source != &folder->files.source)
        return source->make(source, request, name, context);
    stpcpy(name, request->path);
    return fbi_dungeon_make(&folder->files, request->path, request->seed, request->parameters,
                            context);
}

/* The path of the map that `path` is a private copy of, or NULL if it is none. */
static const char *original_of(const struct fb_folder *folder, const char *path)
{
    const char *original = fb_path_split_private(path, NULL);
    const struct source *source = original ? fbi_folder_source(folder, path) : NULL;
    return source && !source->has(source, path) ? original : NULL;
}

/* Nothing asks who may cross a tile edge, so only an owner's own copies may link to each other. */
static void cut_links_to_others(const struct fb_folder *folder, struct fb_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        const char *link = map->tiles[edge], *original = link ? original_of(folder, link) : NULL;
        if (original && strncmp(map->path, link, (size_t)(original - link) + 1) != 0)
            map->tiles[edge] = NULL;
    }
}

struct map *fbi_make_map(const struct fb_folder *folder, struct map_request request,
                         char name[PATH_MAX], const struct read_context *context)
{
    const char *original = request.parameters ? NULL : original_of(folder, request.path);
    request.original = original ? original : request.path;
    const struct source *source = fbi_folder_source(folder, request.original);
    struct map *map = request.parameters ? make_level(folder, &request, name, context)
                                         : source->make(source, &request, name, context);
    if (!map)
        return NULL;
    if (request.parameters || original) {
        map->lifetime = original ? FB_LIFETIME_PRIVATE : FB_LIFETIME_LEVEL;
        map->reset_group = (struct span){0};
    }
    cut_links_to_others(folder, &map->public);
    return map;
}
