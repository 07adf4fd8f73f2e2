/* A map's file as a table. The map is loaded as usual, and its rows are listed a batch at a time,
 * so that they stay in the processor's cache. */
#include <firebreak/rows.h>

#include "common/base/hash.h"
#include "common/load/load.h"
#include "common/map/listing.h"

#include <string.h>
#include <unistd.h>

/* A batch has this many objects from the squares, and all that they hold. */
enum { BATCH_OBJECTS = 256 };

struct table {
    struct fb_rows public;
    struct fb_loader *loader;
    struct map *map;
    file_order order;
    size_t next; /* Within `order`. */
    struct listing listing;
    struct fb_row_kind *kinds;
    void **models;
    struct fb_buffer texts; /* The kinds', each with its NUL. */
};

static bool list_batch(struct table *table)
{
    size_t count = MIN(table->order.count - table->next, (size_t)BATCH_OBJECTS);
    array_truncate(&table->listing.rows, 0);
    table->next += count;
    return count == 0 ||
           fbi_listing_add(&table->listing, table->order.items + table->next - count, count);
}

/* Listing every batch once finds all the kinds, and leaves room for the largest batch. */
static bool find_kinds(struct table *table)
{
    while (table->next < table->order.count)
        if (!list_batch(table))
            return false;
    table->next = 0;
    return true;
}

static bool describe_kinds(struct table *table)
{
    size_t count = table->listing.kinds.count;
    if (!(table->kinds = calloc(count + 1, sizeof *table->kinds)) ||
        !(table->models = calloc(count + 1, sizeof *table->models)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct listed_kind *listed = &table->listing.kinds.items[i];
        struct fb_row_kind *kind = &table->kinds[i];
        kind->sample = (struct fb_object){.kind = listed->kind, .elevation = FB_NO_ELEVATION};
        if (!fb_object_is(&kind->sample, FB_TRAIT_PLACEHOLDER))
            kind->archetype = listed->kind->archetype;
        kind->rows = listed->rows;
        fbi_write_object_start(&table->texts, &kind->sample);
        fb_buffer_append(&table->texts, "", 1);
    }
    if (table->texts.failed)
        return false;

    /* The buffer has stopped moving. */
    const char *text = table->texts.data;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(text);
        table->kinds[i].text = text;
        table->kinds[i].hash = XXH3_64bits(text, length);
        text += length + 1;
    }
    return true;
}

/* Takes the map, which is NULL if its read failed, and its order. */
static struct fb_rows *make_table(struct fb_loader *loader, struct map *map, file_order *order,
                                  struct fb_error *error)
{
    struct table *table = map ? calloc(1, sizeof *table) : NULL;
    if (!table) {
        if (map)
            fb_fail_memory(error);
        fbi_map_free(map);
        array_free(order);
        return NULL;
    }
    fbi_map_close_group(map);
    table->loader = loader;
    table->map = map;
    table->order = *order;
    if (!find_kinds(table) || !describe_kinds(table)) {
        fb_rows_close(&table->public);
        fb_fail_memory(error);
        return NULL;
    }
    table->public = (struct fb_rows){.header = map->header,
                                     .width = map->public.width,
                                     .height = map->public.height,
                                     .kinds = table->kinds,
                                     .kind_count = table->listing.kinds.count,
                                     .row_count = map->public.objects,
                                     .models = table->models};
    return &table->public;
}

static struct read_context begin_read(struct fb_loader *loader, const char *name, file_order *order,
                                      struct fb_error *error)
{
    struct read_context context = fbi_loader_context(loader, error);
    context.name = name;
    context.order = order;
    return context;
}

struct fb_rows *fb_rows_open(struct fb_loader *loader, const char *path, struct fb_error *error)
{
    char resolved[FB_MAX_PATH], name[PATH_MAX];
    if (!fbi_resolve_map_path(path, resolved, error))
        return NULL;
    file_order order = {0};
    struct read_context context = begin_read(loader, name, &order, error);
    const struct source *files = &loader->options.folder->files.source;
    struct map_request request = {.path = resolved, .original = resolved};
    struct map *map = files->make(files, &request, name, &context);
    fbi_loader_write_copies(loader);
    return make_table(loader, map, &order, error);
}

struct fb_rows *fb_rows_open_file(struct fb_loader *loader, const char *name,
                                  struct fb_error *error)
{
    int file = fbi_files_open(&loader->options.folder->files, name, error);
    if (file < 0)
        return NULL;
    file_order order = {0};
    struct read_context context = begin_read(loader, name, &order, error);
    struct map *map = fbi_read_map(&context, "/", file);
    close(file);
    return make_table(loader, map, &order, error);
}

struct fb_rows *fb_rows_open_text(struct fb_loader *loader, const char *name, const char *text,
                                  size_t length, struct fb_error *error)
{
    if (length > FB_MAX_FILE_SIZE) {
        fb_fail(error, FB_MALFORMED, "%s:1: the text is larger than the limit of %zu MiB", name,
                FB_MAX_FILE_SIZE / MIB);
        return NULL;
    }
    file_order order = {0};
    struct read_context context = begin_read(loader, name, &order, error);
    struct span content = {length > 0 ? text : "", length};
    return make_table(loader, fbi_read_map_text(&context, "/", content), &order, error);
}

size_t fb_rows_next(struct fb_rows *rows, const struct fb_row **batch)
{
    struct table *table = CONTAINER_OF(rows, struct table, public);
    list_batch(table);
    *batch = table->listing.rows.items;
    return table->listing.rows.count;
}

void fb_rows_close(struct fb_rows *rows)
{
    if (!rows)
        return;
    struct table *table = CONTAINER_OF(rows, struct table, public);
    fbi_map_free(table->map);
    fbi_loader_release(table->loader);
    array_free(&table->order);
    fbi_listing_free(&table->listing);
    free(table->kinds);
    free(table->models);
    fb_buffer_free(&table->texts);
    free(table);
}
