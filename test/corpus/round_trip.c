/* round_trip WORLD: loads every map of a world and writes it back, on each backend in turn.
 *
 * The result is compared with the file by a reading of this program's own, which knows only how
 * blocks nest: each square must have the same objects in the same order, with the same lines.
 *
 * The objects are also written as a host would, from their listed differences. That must give the
 * same text. */
#include <firebreak/backend.h>
#include <firebreak/loader.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/util.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct text {
    char *at;
};

static char *next_line(struct text *text)
{
    return text->at && *text->at ? strsep(&text->at, "\n") : NULL;
}

static uint64_t mix(uint64_t hash, const char *line)
{
    return XXH3_64bits_withSeed(line, strlen(line), hash);
}

static uint64_t mix_text_block(struct text *text, const char *opener)
{
    uint64_t hash = mix(0, opener);
    for (char *line; (line = next_line(text)) &&
                     !(strncmp(line, "end", 3) == 0 && strcmp(line + 3, opener) == 0);)
        hash = mix(hash, line);
    return hash;
}

/* Reads to the `end` of a block. Its lines count in any order, and its inventory in the file's. */
static uint64_t mix_block(struct text *text, const char *opening, long position[2])
{
    uint64_t lines = mix(0, opening), inventory = 0;
    for (char *line; (line = next_line(text)) && strcmp(line, "end") != 0;) {
        long inner[2] = {0};
        if (strcmp(line, "msg") == 0 || strcmp(line, "maplore") == 0) {
            lines += mix_text_block(text, line);
        } else if (strncmp(line, "arch ", 5) == 0) {
            inventory = inventory * 31 + mix_block(text, line, inner);
        } else if ((line[0] == 'x' || line[0] == 'y') && line[1] == ' ') {
            position[line[0] - 'x'] = strtol(line + 2, NULL, 10);
        } else {
            line[0] |= 0x20; /* `Name` and `cha` come back as `name` and `Cha`. */
            lines += mix(0, line);
        }
    }
    return XXH3_64bits_withSeed(&inventory, sizeof inventory, lines);
}

/* Of the header and of each square's stack. It cuts `source` up. */
static uint64_t fingerprint(char *source, const struct fb_map *map)
{
    struct text text = {source};
    size_t area = (size_t)map->width * (size_t)map->height;
    uint64_t *squares = calloc(area, sizeof *squares);
    uint64_t header = mix_block(&text, next_line(&text), (long[2]){0});
    for (char *line; (line = next_line(&text));) {
        long position[2] = {0};
        uint64_t object = mix_block(&text, line, position);
        uint64_t *square = &squares[(size_t)(position[0] * map->height + position[1]) % area];
        *square = *square * 31 + object;
    }
    uint64_t hash = XXH3_64bits_withSeed(squares, area * sizeof *squares, header);
    free(squares);
    return hash;
}

static void write_line(struct fb_buffer *out, const char *name, const char *value)
{
    fb_buffer_puts(out, name);
    fb_buffer_append(out, " ", *value != '\0');
    fb_buffer_puts(out, value);
    fb_buffer_puts(out, "\n");
}

static void write_difference(void *out, const struct fb_attribute *attribute)
{
    const char *name = attribute->name, *text = attribute->text;
    if (attribute->type == FB_VALUE_TEXT)
        fb_buffer_printf(out, "%s\n%send%s\n", name, text, name);
    else
        write_line(out, name, text);
}

/* The position is not among the differences, so its lines are skipped wherever they stand. */
static const char *skip_position(const char *text)
{
    while ((text[0] == 'x' || text[0] == 'y') && text[1] == ' ')
        text = strchr(text, '\n') + 1;
    return text;
}

static void rebuild_list(struct fb_object *top, struct fb_buffer *out)
{
    for (const struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        if (object->flags & FB_OBJECT_TAIL)
            continue;
        write_line(out, "arch", fb_object_archetype_name(object));
        fb_object_each_difference(object, write_difference, out);
        rebuild_list(fb_object_contents(object), out);
        fb_buffer_puts(out, "end\n");
    }
}

static bool differences_rebuild(const struct fb_map *map, const char *written)
{
    struct fb_buffer rebuilt = {0};
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            rebuild_list(fb_map_top(map, x, y), &rebuilt);

    const char *ours = fb_buffer_text(&rebuilt), *theirs = strstr(written, "\nend\n") + 5;
    for (size_t length; *ours; ours = skip_position(ours + length)) {
        length = (size_t)(strchr(ours, '\n') + 1 - ours);
        if (strncmp(ours, theirs, length) != 0)
            break;
        theirs = skip_position(theirs + length);
    }
    bool is_same = !*ours && !*theirs;
    fb_buffer_free(&rebuilt);
    return is_same;
}

static bool round_trip(const struct fb_folder *folder, struct fb_loader *loader, const char *path,
                       struct fb_error *error)
{
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s%s", fb_folder_maps(folder), path);
    struct fb_buffer original = {0}, written = {0};
    struct fb_map *map = fb_loader_load(loader, path, error);
    bool ok = map && fbi_read_file(file, &original, FB_MAX_FILE_SIZE, error);
    if (ok) {
        fb_map_write(map, &written);
        if (!differences_rebuild(map, written.data))
            ok = fb_fail(error, FB_MALFORMED, "%s: its listed differences do not rebuild it", file);
        else if (fingerprint(original.data, map) != fingerprint(written.data, map))
            ok = fb_fail(error, FB_MALFORMED, "%s: it is not written back as it was", file);
    }
    fb_map_free(map);
    fb_buffer_free(&original);
    fb_buffer_free(&written);
    return ok;
}

/* Takes this backend's share of the maps, which are dealt out in turn. */
static bool run_backend(const struct fb_folder *folder, const struct fb_map_list *maps,
                        size_t backend, struct fb_error *error)
{
    struct fb_heap_options options = fb_heap_defaults();
    struct fb_heap *heap = fb_heap_create(fb_backend_at(backend), &options, error);
    struct fb_loader *loader =
        heap ? fb_loader_open(&(struct fb_loader_options){.folder = folder, .heap = heap}, error)
             : NULL;
    bool ok = loader != NULL;
    for (size_t i = backend; ok && i < maps->count; i += fb_backend_count())
        ok = round_trip(folder, loader, maps->paths[i], error);
    ok = ok &&
         (fb_heap_is_empty(heap) || fb_fail(error, FB_INVALID, "the maps were not freed in full"));
    fb_loader_close(loader);
    fb_heap_destroy(heap);
    return ok;
}

int main(int argc, char **argv)
{
    struct fb_error error = {.message = "usage: round_trip WORLD"};
    struct fb_map_list maps = {0};
    struct fb_folder *folder = argc == 2 ? fb_folder_open(argv[1], NULL, &error) : NULL;
    bool ok = folder && fb_folder_list(folder, &maps, &error) &&
              (maps.count > 0 || fb_fail(&error, FB_NOT_FOUND, "there are no maps"));
    for (size_t backend = 0; ok && backend < fb_backend_count(); backend++)
        ok = run_backend(folder, &maps, backend, &error);
    if (ok)
        printf("%zu maps are written back as they were\n", maps.count);
    else
        puts(error.message);
    fb_map_list_free(&maps);
    fb_folder_close(folder);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
