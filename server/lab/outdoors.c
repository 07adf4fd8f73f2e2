#include "server/lab/outdoors.h"

#include <firebreak/backend.h>
#include <firebreak/loader.h>

#include "common/base/util.h"

#include <stdlib.h>
#include <string.h>

#define CROSSFIRE_OUTDOORS "/world/"

static bool is_open(const struct fb_map *map, int x, int y)
{
    for (const struct fb_object *object = fb_map_top(map, x, y); object; object = object->below)
        if (fb_object_traits(object)->type == FB_TYPE_EXIT)
            return false;
    return !fb_map_obstacle(map, x, y, FB_MOVE_WALK);
}

static int by_path(const void *key, const void *element)
{
    return strcmp(key, *(char *const *)element);
}

/* Its neighbours are at first indices into the list of all maps. */
static bool add_tile(struct outdoors *outdoors, const char *path, const struct fb_map *map)
{
    struct tile tile = {.path = path, .width = map->width, .height = map->height};
    bool is_tiled = false;
    for (int edge = 0; edge < FB_EDGES; edge++) {
        char **found = map->tiles[edge] ? bsearch(map->tiles[edge], outdoors->maps.paths,
                                                  outdoors->maps.count, sizeof(char *), by_path)
                                        : NULL;
        tile.neighbours[edge] = found ? (size_t)(found - outdoors->maps.paths) : NO_TILE;
        is_tiled |= found != NULL;
    }
    if (!is_tiled)
        return true;

    tile.open = calloc((size_t)map->width, (size_t)map->height);
    if (!tile.open)
        return false;
    for (int i = 0; i < map->width * map->height; i++)
        tile.open_squares += tile.open[i] = is_open(map, i / map->height, i % map->height);
    outdoors->tiles[outdoors->count++] = tile;
    return true;
}

static void link_tiles(struct outdoors *outdoors)
{
    for (size_t i = 0; i < outdoors->count * FB_EDGES; i++) {
        size_t *neighbour = &outdoors->tiles[i / FB_EDGES].neighbours[i % FB_EDGES];
        const struct tile *found = *neighbour == NO_TILE
                                       ? NULL
                                       : bsearch(outdoors->maps.paths[*neighbour], outdoors->tiles,
                                                 outdoors->count, sizeof(struct tile), by_path);
        *neighbour = found ? (size_t)(found - outdoors->tiles) : NO_TILE;
    }
}

static bool load_tiles(struct outdoors *outdoors, struct fb_loader *loader, const char *prefix)
{
    bool ok = true;
    for (size_t i = 0; ok && i < outdoors->maps.count; i++) {
        const char *path = outdoors->maps.paths[i];
        struct fb_error ignored;
        struct fb_map *map = strncmp(path, prefix, strlen(prefix)) == 0
                                 ? fb_loader_load(loader, path, &ignored)
                                 : NULL;
        ok = !map || add_tile(outdoors, path, map);
        fb_map_free(map);
    }
    return ok;
}

bool outdoors_load(struct outdoors *outdoors, const struct fb_folder *folder,
                   struct fb_error *error)
{
    *outdoors = (struct outdoors){0};
    if (!fb_folder_list(folder, &outdoors->maps, error))
        return false;
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heap = fb_heap_create(fb_backend_at(0), &options, error);
    struct fb_loader *loader =
        heap ? fb_loader_open(&(struct fb_loader_options){.folder = folder, .heap = heap}, error)
             : NULL;
    outdoors->tiles = calloc(outdoors->maps.count + 1, sizeof(struct tile));

    bool ok = loader && ((outdoors->tiles && load_tiles(outdoors, loader, CROSSFIRE_OUTDOORS) &&
                          (outdoors->count > 0 || load_tiles(outdoors, loader, "/"))) ||
                         fb_fail_memory(error));
    fb_loader_close(loader);
    fb_heap_destroy(heap);
    if (ok && outdoors->tiles)
        link_tiles(outdoors);
    return ok &&
           (outdoors->count > 0 || fb_fail(error, FB_INVALID, "this world has no tiled maps"));
}

void outdoors_free(struct outdoors *outdoors)
{
    for (size_t i = 0; i < outdoors->count; i++)
        free(outdoors->tiles[i].open);
    free(outdoors->tiles);
    fb_map_list_free(&outdoors->maps);
}

static int random_below(struct random_walk *walk, int limit)
{
    return rand_r(&walk->seed) % limit;
}

/* Much of Crossfire's world is sea. A player who started on a small island would never cross a tile
 * edge. */
static bool has_room(const struct tile *tile)
{
    return tile->open_squares * 5 > (size_t)tile->width * (size_t)tile->height;
}

bool random_walk_start(struct random_walk *walk, const struct outdoors *outdoors, size_t number,
                       size_t count)
{
    size_t roomy = 0;
    for (size_t i = 0; i < outdoors->count; i++)
        roomy += has_room(&outdoors->tiles[i]);
    if (roomy == 0)
        return false;

    *walk = (struct random_walk){.seed = (unsigned)number + 1};
    for (size_t skip = number * roomy / count;
         !has_room(&outdoors->tiles[walk->tile]) || skip-- > 0;)
        walk->tile++;
    const struct tile *tile = &outdoors->tiles[walk->tile];
    do {
        walk->x = random_below(walk, tile->width);
        walk->y = random_below(walk, tile->height);
    } while (!tile->open[walk->x * tile->height + walk->y]);
    walk->heading = random_below(walk, 8);
    return true;
}

static bool cross(struct random_walk *walk, const struct outdoors *outdoors, enum fb_edge edge)
{
    walk->tile = outdoors->tiles[walk->tile].neighbours[edge];
    if (walk->tile == NO_TILE)
        return false;
    const struct tile *tile = &outdoors->tiles[walk->tile];
    if (edge == FB_EAST || edge == FB_WEST)
        walk->x = edge == FB_EAST ? 0 : tile->width - 1;
    else
        walk->y = edge == FB_SOUTH ? 0 : tile->height - 1;
    return true;
}

static bool try_step(struct random_walk *walk, const struct outdoors *outdoors, int heading)
{
    static const int east[8] = {0, 1, 1, 1, 0, -1, -1, -1};
    struct random_walk next = *walk;
    next.heading = heading;
    next.x += east[heading];
    next.y += east[(heading + 6) % 8];
    if ((next.x < 0 || next.x >= outdoors->tiles[next.tile].width) &&
        !cross(&next, outdoors, next.x < 0 ? FB_WEST : FB_EAST))
        return false;
    if ((next.y < 0 || next.y >= outdoors->tiles[next.tile].height) &&
        !cross(&next, outdoors, next.y < 0 ? FB_NORTH : FB_SOUTH))
        return false;

    const struct tile *tile = &outdoors->tiles[next.tile];
    if (next.x >= tile->width || !tile->open[next.x * tile->height + next.y])
        return false;
    *walk = next;
    return true;
}

const char *random_walk_step(struct random_walk *walk, const struct outdoors *outdoors)
{
    static const char *const commands[8] = {"n", "ne", "e", "se", "s", "sw", "w", "nw"};
    int turn = random_below(walk, 2) ? 1 : 7;
    for (int i = 0; i < 8 && !try_step(walk, outdoors, (walk->heading + i * turn) % 8); i++)
        continue;
    return commands[walk->heading];
}
