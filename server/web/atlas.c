#include "server/web/atlas.h"

#include <firebreak/backend.h>
#include <firebreak/loader.h>

#include "common/base/util.h"
#include "server/view/symbols.h"

#include <stdlib.h>
#include <string.h>

/* What is known of one map of the list. */
struct entry {
    struct atlas_tile *tile; /* NULL unless it loaded. */
    struct entry *neighbours[FB_EDGES];
    bool is_placed;
};

struct builder {
    struct atlas *atlas;
    struct entry *entries; /* One for each of the atlas's maps. */
    struct entry **placed; /* In the order of the atlas's tiles. */
    struct fb_loader *loader;
    struct symbols *symbols;
};

static int by_path(const void *key, const void *element)
{
    return strcmp(key, *(char *const *)element);
}

static struct entry *find(const struct builder *builder, const char *path)
{
    const struct fb_map_list *maps = &builder->atlas->maps;
    char **found = path ? bsearch(path, maps->paths, maps->count, sizeof(char *), by_path) : NULL;
    return found ? &builder->entries[found - maps->paths] : NULL;
}

/* The colour of the ground, ignoring what stands on it. It comes from the archetype, so that it is
 * worked out once and not for each of a world's millions of squares. */
static uint8_t colour_at(struct symbols *symbols, const struct fb_map *map, int x, int y)
{
    for (const struct fb_object *object = fb_map_top(map, x, y); object; object = object->below) {
        if (fb_object_is(object, FB_TRAIT_INVISIBLE | FB_TRAIT_PLACEHOLDER))
            continue;
        const struct fb_object plain = {.kind = object->kind->archetype->kind};
        struct symbol symbol = symbol_of(symbols, &plain);
        if (symbol.prominence == PROMINENCE_GROUND)
            return symbol.colour;
    }
    return 0;
}

/* A link counts in both directions, so that a tile is found even if nothing names it. */
static bool record(struct builder *builder, struct entry *entry, const char *path,
                   const struct fb_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        struct entry *neighbour = find(builder, map->tiles[edge]);
        if (!neighbour)
            continue;
        entry->neighbours[edge] = neighbour;
        struct entry **back = &neighbour->neighbours[(edge + FB_EDGES / 2) % FB_EDGES];
        if (!*back)
            *back = entry;
    }

    struct atlas_tile *tile = entry->tile = malloc(sizeof *tile);
    if (!tile)
        return false;
    *tile = (struct atlas_tile){.path = path, .width = map->width, .height = map->height};
    for (int y = 0; y < SKETCH_SIDE; y++)
        for (int x = 0; x < SKETCH_SIDE; x++)
            tile->sketch[y][x] = colour_at(builder->symbols, map, x * map->width / SKETCH_SIDE,
                                           y * map->height / SKETCH_SIDE);
    return true;
}

static bool read_maps(struct builder *builder, const atomic_bool *stop, struct fb_error *error)
{
    const struct fb_map_list *maps = &builder->atlas->maps;
    for (size_t i = 0; i < maps->count; i++) {
        if (atomic_load(stop))
            return fb_fail(error, FB_BUSY, "the server is stopping");
        struct fb_map *map = fb_loader_load(builder->loader, maps->paths[i], error);
        bool ok = map ? record(builder, &builder->entries[i], maps->paths[i], map)
                      : error->status != FB_NO_MEMORY;
        fb_map_free(map);
        if (!ok)
            return fb_fail_memory(error);
    }
    return true;
}

/* `first` is the first tile of the sheet. Links need not agree with each other, so a place may be
 * taken already. The later tile is then left for another sheet. */
static void place(struct builder *builder, struct entry *entry, size_t first, int column, int row)
{
    struct atlas *atlas = builder->atlas;
    if (!entry || !entry->tile || entry->is_placed)
        return;
    for (size_t i = first; i < atlas->count; i++)
        if (atlas->tiles[i].column == column && atlas->tiles[i].row == row)
            return;
    entry->is_placed = true;
    entry->tile->sheet = first;
    entry->tile->column = column;
    entry->tile->row = row;
    builder->placed[atlas->count] = entry;
    atlas->tiles[atlas->count++] = *entry->tile;
}

/* Breadth first, with the atlas's tiles as the queue. A map on its own is no sheet. */
static void lay_out_sheet(struct builder *builder, struct entry *origin)
{
    static const int steps[FB_EDGES][2] = {
        [FB_NORTH] = {0, -1}, [FB_EAST] = {1, 0}, [FB_SOUTH] = {0, 1}, [FB_WEST] = {-1, 0}};
    struct atlas *atlas = builder->atlas;
    size_t first = atlas->count;
    place(builder, origin, first, 0, 0);
    for (size_t i = first; i < atlas->count; i++)
        for (int edge = 0; edge < FB_EDGES; edge++)
            place(builder, builder->placed[i]->neighbours[edge], first,
                  atlas->tiles[i].column + steps[edge][0], atlas->tiles[i].row + steps[edge][1]);
    if (atlas->count == first + 1)
        atlas->count = first;
}

static bool compile(struct builder *builder, const atomic_bool *stop, struct fb_error *error)
{
    struct atlas *atlas = builder->atlas;
    size_t count = atlas->maps.count;
    builder->entries = calloc(count + 1, sizeof(struct entry));
    builder->placed = calloc(count + 1, sizeof(void *));
    atlas->tiles = calloc(count + 1, sizeof(struct atlas_tile));
    bool ok = builder->entries && builder->placed && atlas->tiles && builder->symbols;
    if (!ok)
        fb_fail_memory(error);

    ok = ok && read_maps(builder, stop, error);
    for (size_t i = 0; ok && i < count; i++)
        lay_out_sheet(builder, &builder->entries[i]);

    for (size_t i = 0; builder->entries && i < count; i++)
        free(builder->entries[i].tile);
    free(builder->entries);
    free(builder->placed);
    return ok;
}

bool atlas_build(struct atlas *atlas, const struct fb_folder *folder, const atomic_bool *stop,
                 struct fb_error *error)
{
    *atlas = (struct atlas){0};
    if (!fb_folder_list(folder, &atlas->maps, error))
        return false;
    struct fb_heap_options options = fb_heap_defaults();
    options.reserve = 0;
    struct fb_heap *heap = fb_heap_create(fb_backend_at(0), &options, error);
    if (!heap)
        return false;

    struct fb_loader_options loading = {.folder = folder, .heap = heap};
    struct builder builder = {.atlas = atlas,
                              .loader = fb_loader_open(&loading, error),
                              .symbols = symbols_create(fb_folder_archetypes(folder))};
    bool ok = builder.loader && compile(&builder, stop, error);
    symbols_free(builder.symbols);
    fb_loader_close(builder.loader);
    fb_heap_destroy(heap);
    return ok;
}

void atlas_free(struct atlas *atlas)
{
    free(atlas->tiles);
    fb_map_list_free(&atlas->maps);
    *atlas = (struct atlas){0};
}
