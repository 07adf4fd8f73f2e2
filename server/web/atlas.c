/* The dashboard's atlas: indexing the map files, laying the maps out, and the thread that does
 * both. */
#include "server/web/atlas.h"

#include <firebreak/backend.h>
#include <firebreak/dungeon.h>
#include <firebreak/loader.h>

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/view/symbols.h"
#include "server/web/snapshot.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* -------------------------------------------------------------------------------------------------
 * The index. The first update reads every map. Later updates look at the files' times, and read
 * only those that have changed. */

/* What is needed to load maps. Most updates find nothing to read, so it is opened only on first
 * use. */
struct reader {
    struct fb_loader *loader;
    struct symbols *symbols;
};

static bool open_reader(struct reader *reader, const struct fb_folder *folder,
                        struct fb_error *error)
{
    reader->loader = fb_loader_open(&(struct fb_loader_options){.folder = folder}, error);
    if (!reader->loader)
        return false;
    reader->symbols = symbols_create(fb_folder_archetypes(folder));
    return reader->symbols || fb_fail_memory(error);
}

static void close_reader(struct reader *reader)
{
    symbols_free(reader->symbols);
    fb_loader_close(reader->loader);
}

/* Returns NULL if memory ran out. */
static struct indexed_map *find_or_add(struct map_index *index, const char *path)
{
    struct indexed_map *entry;
    HASH_FIND_STR(index->maps, path, entry);
    if (entry)
        return entry;
    size_t length = strlen(path);
    entry = calloc(1, sizeof *entry + length + 1);
    if (!entry)
        return NULL;
    memcpy(entry->path, path, length + 1);
    HASH_ADD_KEYPTR(hh, index->maps, entry->path, length, entry);
    if (!HASH_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    entry->number = index->count++;
    return entry;
}

static bool list_folder(struct map_index *index, struct fb_error *error)
{
    struct fb_map_list list;
    if (!fb_folder_list(index->folder, &list, error))
        return false;
    size_t added = 0;
    while (added < list.count && find_or_add(index, list.paths[added]))
        added++;
    index->is_listed = added == list.count;
    fb_map_list_free(&list);
    return index->is_listed || fb_fail_memory(error);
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

static bool record_sketch(struct indexed_map *entry, struct symbols *symbols,
                          const struct fb_map *map)
{
    if (!entry->sketch && !(entry->sketch = malloc(SKETCH_SIZE)))
        return false;
    for (int y = 0; y < SKETCH_SIDE; y++)
        for (int x = 0; x < SKETCH_SIDE; x++)
            entry->sketch[y * SKETCH_SIDE + x] = colour_at(
                symbols, map, x * map->width / SKETCH_SIDE, y * map->height / SKETCH_SIDE);
    return true;
}

static bool record_tiles(struct map_index *index, struct indexed_map *entry,
                         const struct fb_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        entry->tiles[edge] = NULL;
        if (!map->tiles[edge])
            continue;
        struct indexed_map *neighbour = find_or_add(index, map->tiles[edge]);
        if (!neighbour)
            return false;
        entry->tiles[edge] = neighbour;

        /* A neighbour that names no tile itself may have been read already without being
         * sketched. */
        neighbour->must_read |= neighbour->has_file && !neighbour->is_linked;
        entry->is_linked = neighbour->is_linked = true;
    }
    return true;
}

/* Sets `path` to the map file that an exit leads to, or returns false if there is none. The levels
 * of a random dungeon have no files, so its exit counts as leading to its `final_map`. */
static bool find_target(const struct fb_object *exit, const char *from, char path[FB_MAX_PATH])
{
    const char *name = fb_object_text(exit, FB_KEY_SLAYING);
    if (!name || strncmp(name, FB_DUNGEON_PATH, strlen(FB_DUNGEON_PATH)) != 0)
        return name && fb_path_resolve(from, name, path);

    static const char key[] = "final_map ";
    struct fb_dungeon_level level;
    if (!fb_dungeon_describe(fb_object_text(exit, FB_KEY_MSG), from, exit->x, exit->y, &level,
                             &(struct fb_error){0}))
        return false;
    char *rest = level.parameters.data, *line;
    while ((line = strsep(&rest, "\n")) && strncmp(line, key, strlen(key)) != 0)
        continue;
    if (line)
        snprintf(path, FB_MAX_PATH, "%s", line + strlen(key));
    fb_buffer_free(&level.parameters);
    return line != NULL;
}

static bool record_exit(struct map_index *index, struct indexed_map *entry,
                        const struct fb_object *object)
{
    int type = fb_object_traits(object)->type;
    if ((type != FB_TYPE_EXIT && type != FB_TYPE_TELEPORTER) || object->flags & FB_OBJECT_TAIL)
        return true;
    char path[FB_MAX_PATH];
    if (!find_target(object, entry->path, path))
        return true;
    const struct indexed_map *target = find_or_add(index, path);

    /* A wide way out is a row of exits, of which one is enough. */
    if (entry->exits.count > 0 && entry->exits.items[entry->exits.count - 1].target == target)
        return true;
    return target && array_push(&entry->exits, (struct indexed_exit){target, object->x, object->y});
}

/* Returns false if memory ran out. */
static bool record_map(struct map_index *index, struct indexed_map *entry, struct symbols *symbols,
                       const struct fb_map *map)
{
    entry->width = map->width;
    entry->height = map->height;
    array_truncate(&entry->exits, 0);
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            for (const struct fb_object *object = fb_map_top(map, x, y); object;
                 object = object->below)
                if (!record_exit(index, entry, object))
                    return false;
    return record_tiles(index, entry, map) &&
           (!entry->is_linked || record_sketch(entry, symbols, map));
}

static bool read_map(struct map_index *index, struct indexed_map *entry, struct reader *reader,
                     struct fb_error *error)
{
    if (!reader->loader && !open_reader(reader, index->folder, error))
        return false;
    struct fb_error cause;
    struct fb_map *map = fb_loader_load(reader->loader, entry->path, &cause);
    char *failure = map || cause.status == FB_NO_MEMORY ? NULL : strdup(cause.message);
    bool ok = map ? record_map(index, entry, reader->symbols, map) : failure != NULL;

    /* An I/O error, such as too many open files, may pass with no change to the file. */
    entry->must_read = !ok || (!map && cause.status == FB_IO);
    index->changes += !failure || !entry->failure || strcmp(failure, entry->failure) != 0;
    free(entry->failure);
    entry->failure = failure;
    fb_map_free(map);
    return ok || fb_fail_memory(error);
}

static void look_at_file(struct map_index *index, struct indexed_map *entry)
{
    char file[PATH_MAX + FB_MAX_PATH];
    snprintf(file, sizeof file, "%s%s", fb_folder_maps(index->folder), entry->path);

    /* After a new release of the maps has been deployed, this path leads to that release. So the
     * open folder is asked whether the map exists. */
    struct stat status;
    bool has_file = fb_folder_has(index->folder, entry->path);
    struct file_stamp stamp = {has_file, 0, 0};
    if (has_file && stat(file, &status) == 0)
        stamp = (struct file_stamp){(int64_t)status.st_ino, status.st_size,
                                    status.st_ctim.tv_sec * INT64_C(1000000000) +
                                        status.st_ctim.tv_nsec};
    if (memcmp(&stamp, &entry->stamp, sizeof stamp) == 0)
        return;
    entry->stamp = stamp;
    entry->must_read = entry->has_file = has_file;
    index->changes++;
}

/* Maps that are found on the way are added at the end of the index, and so this loop reaches them
 * too. */
static bool read_changed(struct map_index *index, struct reader *reader, const atomic_bool *stop,
                         struct fb_error *error)
{
    for (struct indexed_map *entry = index->maps; entry; entry = entry->hh.next) {
        if (atomic_load(stop))
            return fb_fail(error, FB_BUSY, "the server is stopping");
        look_at_file(index, entry);
        if (entry->must_read && !read_map(index, entry, reader, error))
            return false;
    }
    return true;
}

/* Reads the maps that have changed, on a heap of its own. It fails soon after another thread sets
 * `*stop`. After a failure the index is still valid, and the next update goes on with the work. */
static bool map_index_update(struct map_index *index, const atomic_bool *stop,
                             struct fb_error *error)
{
    if (!index->is_listed && !list_folder(index, error))
        return false;

    /* A second pass sketches the maps that were found to be tiles only after they had been read. */
    struct reader reader = {0};
    uint64_t before = index->changes;
    bool ok = read_changed(index, &reader, stop, error) &&
              (index->changes == before || read_changed(index, &reader, stop, error));
    close_reader(&reader);
    return ok;
}

static void map_index_free(struct map_index *index)
{
    struct indexed_map *entry = index->maps;
    HASH_CLEAR(hh, index->maps);
    for (struct indexed_map *next; entry; entry = next) {
        next = entry->hh.next;
        array_free(&entry->exits);
        free(entry->sketch);
        free(entry->failure);
        free(entry);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Laying out the atlas. */

struct node {
    const struct indexed_map *neighbours[FB_EDGES];
    struct atlas_place *place; /* Or NULL. */
    bool is_reached;           /* By the search for entrances. */
    struct node *next;         /* In that search's queue. */
};

struct builder {
    struct atlas *atlas;
    struct node *nodes; /* By the maps' numbers. */
    struct node *last;  /* The end of the search's queue. */
};

/* A link counts in both directions, so that a tile is found even if no map names it. Where they
 * disagree, a map's own link wins over another map's link to it. */
static void link_neighbours(struct builder *builder, const struct indexed_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        const struct indexed_map *neighbour = map->tiles[edge];
        if (!map->has_file || !neighbour || !neighbour->has_file)
            continue;
        builder->nodes[map->number].neighbours[edge] = neighbour;
        const struct indexed_map **back =
            &builder->nodes[neighbour->number].neighbours[(edge + FB_EDGES / 2) % FB_EDGES];
        if (!*back)
            *back = map;
    }
}

static bool needs_place(const struct builder *builder, const struct indexed_map *map)
{
    return map && map->has_file && !builder->nodes[map->number].place;
}

static void add_place(struct builder *builder, struct atlas_place place)
{
    if (!needs_place(builder, place.map))
        return;
    builder->nodes[place.map->number].place = &builder->atlas->places[builder->atlas->count];
    builder->atlas->places[builder->atlas->count++] = place;
}

/* Links need not agree with each other, so a place may be taken already. The later tile is then
 * left for another sheet. */
static void add_tile(struct builder *builder, const struct indexed_map *map, size_t sheet,
                     int column, int row)
{
    const struct atlas *atlas = builder->atlas;
    if (!needs_place(builder, map))
        return;
    for (size_t i = sheet; i < atlas->count; i++)
        if (atlas->places[i].column == column && atlas->places[i].row == row)
            return;
    add_place(builder,
              (struct atlas_place){.map = map, .sheet = sheet, .column = column, .row = row});
}

/* Breadth first, with the atlas's places as the queue. A map on its own is no sheet. */
static void lay_out_sheet(struct builder *builder, const struct indexed_map *origin)
{
    static const int steps[FB_EDGES][2] = {
        [FB_NORTH] = {0, -1}, [FB_EAST] = {1, 0}, [FB_SOUTH] = {0, 1}, [FB_WEST] = {-1, 0}};
    struct atlas *atlas = builder->atlas;
    size_t first = atlas->count;
    add_tile(builder, origin, first, 0, 0);
    for (size_t i = first; i < atlas->count; i++) {
        const struct atlas_place *from = &atlas->places[i];
        for (int edge = 0; edge < FB_EDGES; edge++)
            add_tile(builder, builder->nodes[from->map->number].neighbours[edge], first,
                     from->column + steps[edge][0], from->row + steps[edge][1]);
    }
    if (atlas->count == first + 1) {
        atlas->count = first;
        builder->nodes[origin->number].place = NULL;
    }
}

/* Queues the map, unless the search has reached it already. */
static void reach(struct builder *builder, const struct indexed_map *map,
                  struct atlas_entrance entrance)
{
    struct node *node = map ? &builder->nodes[map->number] : NULL;
    if (!node || !node->place || node->is_reached)
        return;
    node->is_reached = true;
    node->place->entrance = entrance;
    builder->last = builder->last->next = node;
}

/* The largest sheet that the search has not reached, as a run of `*size` places, or NULL. */
static const struct atlas_place *next_sheet(const struct builder *builder, size_t *size)
{
    const struct atlas *atlas = builder->atlas;
    const struct atlas_place *largest = NULL;
    *size = 0;
    for (size_t i = 0; i < atlas->tile_count; i++) {
        const struct atlas_place *tile = &atlas->places[i];
        if (!builder->nodes[tile->map->number].is_reached && i - tile->sheet >= *size) {
            largest = &atlas->places[tile->sheet];
            *size = i - tile->sheet + 1;
        }
    }
    return largest;
}

/* This is breadth first too, from all of a sheet's tiles at once. */
static void find_entrances(struct builder *builder)
{
    const struct atlas *atlas = builder->atlas;
    size_t size;
    for (const struct atlas_place *sheet; (sheet = next_sheet(builder, &size));) {
        struct node head = {0};
        builder->last = &head;
        for (size_t i = 0; i < size; i++)
            reach(builder, sheet[i].map, (struct atlas_entrance){0});
        for (const struct node *node = head.next; node; node = node->next) {
            const struct atlas_place *from = node->place;
            bool is_tile = from < atlas->places + atlas->tile_count;
            for (int edge = 0; is_tile && edge < FB_EDGES; edge++)
                reach(builder, node->neighbours[edge], from->entrance);
            for (size_t i = 0; i < from->map->exits.count; i++) {
                const struct indexed_exit *way = &from->map->exits.items[i];
                reach(builder, way->target,
                      is_tile ? (struct atlas_entrance){from->map, way->x, way->y}
                              : from->entrance);
            }
        }
        builder->last = NULL;
    }
}

/* The atlas points into the index. Returns false if memory ran out. The caller frees
 * `atlas->places` either way. */
static bool atlas_build(struct atlas *atlas, const struct map_index *index)
{
    *atlas = (struct atlas){.places = calloc(index->count + 1, sizeof(struct atlas_place))};
    struct builder builder = {.atlas = atlas,
                              .nodes = calloc(index->count + 1, sizeof(struct node))};
    bool ok = atlas->places && builder.nodes;
    if (ok) {
        for (const struct indexed_map *map = index->maps; map; map = map->hh.next)
            link_neighbours(&builder, map);
        for (const struct indexed_map *map = index->maps; map; map = map->hh.next)
            lay_out_sheet(&builder, map);
        atlas->tile_count = atlas->count;
        for (const struct indexed_map *map = index->maps; map; map = map->hh.next)
            add_place(&builder, (struct atlas_place){.map = map});
        find_entrances(&builder);
    }
    free(builder.nodes);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * The cache. */

/* This is soon enough for somebody who is mending a map. Each look costs one stat() for each
 * map. */
enum { LOOK_EVERY_MS = 2000 };

static void *update_in_thread(void *context)
{
    struct atlas_cache *cache = context;
    struct fb_error error;
    bool ok = map_index_update(&cache->index, &cache->must_stop, &error);
    if (!ok || !cache->is_written || cache->index.changes != cache->changes_written) {
        struct atlas atlas;
        if (atlas_build(&atlas, &cache->index))
            dashboard_json_atlas(&atlas, ok ? NULL : error.message, &cache->next);
        free(atlas.places);
        if (cache->next.failed)
            fb_buffer_free(&cache->next);
        cache->is_written = ok && cache->next.length > 0;
        cache->changes_written = cache->index.changes;
    }
    atomic_store(&cache->is_done, true);
    return NULL;
}

void atlas_cache_free(struct atlas_cache *cache)
{
    atomic_store(&cache->must_stop, true);
    if (cache->is_running)
        pthread_join(cache->thread, NULL);
    map_index_free(&cache->index);
    fb_buffer_free(&cache->json);
    fb_buffer_free(&cache->next);
}

void atlas_cache_refresh(struct atlas_cache *cache, int64_t now)
{
    if (atomic_exchange(&cache->is_done, false)) {
        pthread_join(cache->thread, NULL);
        cache->is_running = false;
        if (cache->next.length > 0) {
            fb_buffer_free(&cache->json);
            cache->json = cache->next;
            cache->next = (struct fb_buffer){0};
            cache->revision++;
        }
    }
    if (!cache->is_running && now >= cache->due) {
        cache->is_running =
            system_start_thread(&cache->thread, "fb-atlas", update_in_thread, cache);
        cache->due = now + LOOK_EVERY_MS;
    }
}
