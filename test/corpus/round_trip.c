/* round_trip WORLD: loads every map of a world and writes it back, on each backend in turn.
 *
 * The result is compared with the file by a reading of this program's own, which knows only how
 * blocks nest: each square must have the same objects in the same order, with the same lines. */
#include <firebreak/backend.h>
#include <firebreak/loader.h>

#include "common/base/hash.h"
#include "common/base/util.h"
#include "server/base/system.h"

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
        ok = fingerprint(original.data, map) == fingerprint(written.data, map) ||
             fb_fail(error, FB_MALFORMED, "%s: it is not written back as it was", file);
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
