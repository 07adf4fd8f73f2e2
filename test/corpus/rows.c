/* rows WORLD: reads every map of a world as kinds and rows, from its text and from the copy that
 * this first read wrote. The two tables must be equal and in the file's order, a file that is
 * rebuilt from them must load to the same map, and no two kinds of the world may share a hash. */
#include <firebreak/backend.h>
#include <firebreak/cache.h>
#include <firebreak/rows.h>

#include "common/base/array.h"
#include "common/base/util.h"

#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct seen_kind {
    uint64_t hash;
    size_t text_at;
};

struct trial {
    const char *scratch; /* It holds the cache, and the file `rebuilt`. */
    struct fb_folder *folder, *scratch_folder;
    struct fb_heap *heap;
    struct fb_loader *tables, *observed, *rebuilt;
    struct fb_buffer observed_order;
    ARRAY(struct seen_kind) seen;
    struct fb_buffer seen_texts;
    size_t rows;
    struct fb_error error;
};

static void ignore_header(void *context UNUSED, const char *text UNUSED, unsigned line UNUSED)
{
}

static void note_square(struct fb_buffer *order, int16_t x, int16_t y)
{
    fb_buffer_append(order, (int16_t[]){x, y}, 2 * sizeof(int16_t));
}

/* The parser shows each object as it reaches its `end`. Only one that is on a square has a map. */
static void observe(void *order, const struct fb_object *object, unsigned line UNUSED)
{
    if (object->map)
        note_square(order, object->x, object->y);
}

static const struct fb_row *rebuild_object(const struct fb_rows *rows, const struct fb_row *row,
                                           struct fb_buffer *out)
{
    fb_buffer_puts(out, rows->kinds[row->kind].text);
    fb_buffer_printf(out, "x %d\ny %d\n", row->x, row->y);
    if (row->elevation != FB_NO_ELEVATION)
        fb_buffer_printf(out, "elevation %d\n", row->elevation);
    const struct fb_row *next = row + 1;
    while (next <= row + row->contents)
        next = rebuild_object(rows, next, out);
    fb_buffer_puts(out, "end\n");
    return next;
}

/* All that a table says. */
struct reading {
    struct fb_buffer file, numbers, order;
};

static bool read_table(struct trial *trial, const char *path, struct reading *reading,
                       bool notes_kinds)
{
    struct fb_rows *rows = fb_rows_open(trial->tables, path, &trial->error);
    if (!rows)
        return false;
    size_t by_kinds = 0, by_batches = 0;
    for (size_t i = 0; i < rows->kind_count; i++) {
        const struct fb_row_kind *kind = &rows->kinds[i];
        fb_buffer_printf(&reading->numbers, "%" PRIx64 " %zu\n", kind->hash, kind->rows);
        by_kinds += kind->rows;
        if (notes_kinds) {
            array_push(&trial->seen, (struct seen_kind){kind->hash, trial->seen_texts.length});
            fb_buffer_append(&trial->seen_texts, kind->text, strlen(kind->text) + 1);
        }
    }
    fb_buffer_printf(&reading->file, "arch map\n%send\n", rows->header);
    const struct fb_row *row;
    for (size_t count; (count = fb_rows_next(rows, &row)) > 0; by_batches += count) {
        fb_buffer_append(&reading->numbers, row, count * sizeof *row);
        for (const struct fb_row *end = row + count; row < end;) {
            note_square(&reading->order, row->x, row->y);
            row = rebuild_object(rows, row, &reading->file);
        }
    }
    bool ok = (by_kinds == rows->row_count && by_batches == rows->row_count) ||
              fb_fail(&trial->error, FB_INVALID, "%s: its counts of rows differ", path);
    trial->rows += notes_kinds ? rows->row_count : 0;
    fb_rows_close(rows);
    return ok;
}

static bool write_map(struct trial *trial, struct fb_loader *loader, const char *path,
                      struct fb_buffer *out)
{
    struct fb_map *map = fb_loader_load(loader, path, &trial->error);
    if (map)
        fb_map_write(map, out);
    fb_map_free(map);
    return map != NULL;
}

static bool save_rebuilt(struct trial *trial, const struct fb_buffer *text)
{
    char name[PATH_MAX + sizeof "/rebuilt"];
    snprintf(name, sizeof name, "%s/rebuilt", trial->scratch);
    unlink(name);
    FILE *file = fopen(name, "we");
    bool ok = file && fwrite(text->data, text->length, 1, file) == 1;
    return (file && fclose(file) == 0 && ok) || fb_fail_errno(&trial->error, name);
}

static bool expect_same(struct trial *trial, const char *path, const char *what,
                        const struct fb_buffer *a, const struct fb_buffer *b)
{
    return (!a->failed && !b->failed && a->length == b->length &&
            memcmp(fb_buffer_text(a), fb_buffer_text(b), a->length) == 0) ||
           fb_fail(&trial->error, FB_MALFORMED, "%s: %s", path, what);
}

static void free_reading(struct reading *reading)
{
    fb_buffer_free(&reading->file);
    fb_buffer_free(&reading->numbers);
    fb_buffer_free(&reading->order);
}

static bool check_map(struct trial *trial, const char *path)
{
    struct reading text = {0}, copy = {0};
    struct fb_buffer original = {0}, rebuilt = {0};
    fb_buffer_truncate(&trial->observed_order, 0);
    bool ok = read_table(trial, path, &text, true) && read_table(trial, path, &copy, false) &&
              expect_same(trial, path, "its copy has other rows", &text.numbers, &copy.numbers) &&
              expect_same(trial, path, "its copy has other kinds", &text.file, &copy.file) &&
              write_map(trial, trial->observed, path, &original) &&
              expect_same(trial, path, "its rows are not in the file's order", &text.order,
                          &trial->observed_order) &&
              save_rebuilt(trial, &copy.file) &&
              write_map(trial, trial->rebuilt, "/rebuilt", &rebuilt) &&
              expect_same(trial, path, "its rows make another map", &original, &rebuilt);
    free_reading(&text);
    free_reading(&copy);
    fb_buffer_free(&original);
    fb_buffer_free(&rebuilt);
    return ok;
}

static int by_hash(const void *left, const void *right)
{
    const struct seen_kind *a = left, *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static bool check_hashes(struct trial *trial, size_t *different)
{
    if (trial->seen.failed || trial->seen_texts.failed)
        return fb_fail_memory(&trial->error);
    array_sort(&trial->seen, by_hash);
    const char *texts = trial->seen_texts.data;
    for (size_t i = 0; i < trial->seen.count; i++) {
        const struct seen_kind *kind = &trial->seen.items[i];
        if (i == 0 || kind[-1].hash != kind->hash)
            ++*different;
        else if (strcmp(texts + kind[-1].text_at, texts + kind->text_at) != 0)
            return fb_fail(&trial->error, FB_INVALID, "two kinds have the hash %" PRIx64,
                           kind->hash);
    }
    return true;
}

static bool open_trial(struct trial *trial, const char *world,
                       const struct fb_line_observer *observer)
{
    struct fb_error *error = &trial->error;
    struct fb_heap_options heap = fb_heap_defaults();
    if (!(trial->folder = fb_folder_open(world, NULL, error)) ||
        !fb_folder_use_cache(trial->folder, trial->scratch, error) ||
        !(trial->scratch_folder =
              fb_folder_open_with_archetypes(trial->scratch, world, NULL, NULL, error)) ||
        !(trial->heap = fb_heap_create(fb_backend_at(0), &heap, error)))
        return false;
    struct fb_loader_options plain = {.folder = trial->folder, .heap = trial->heap};
    struct fb_loader_options observed = plain, rebuilt = plain;
    observed.observer = observer;
    rebuilt.folder = trial->scratch_folder;
    if (!(trial->tables = fb_loader_open(&plain, error)) ||
        !(trial->observed = fb_loader_open(&observed, error)) ||
        !(trial->rebuilt = fb_loader_open(&rebuilt, error)))
        return false;
    fb_loader_fill_cache(trial->tables);
    return true;
}

static void close_trial(struct trial *trial)
{
    fb_loader_close(trial->tables);
    fb_loader_close(trial->observed);
    fb_loader_close(trial->rebuilt);
    fb_heap_destroy(trial->heap);
    fb_folder_close(trial->folder);
    fb_folder_close(trial->scratch_folder);
    fb_buffer_free(&trial->observed_order);
    fb_buffer_free(&trial->seen_texts);
    array_free(&trial->seen);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

int main(int argc, char **argv)
{
    char scratch[PATH_MAX];
    const char *temporary = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/firebreak-XXXXXX", temporary ? temporary : "/tmp");
    struct trial trial = {.scratch = scratch, .error = {.message = "usage: rows WORLD"}};
    struct fb_error *error = &trial.error;
    bool has_scratch = argc == 2 && (mkdtemp(scratch) || fb_fail_errno(error, scratch));

    struct fb_line_observer observer = {ignore_header, observe, &trial.observed_order};
    struct fb_map_list maps = {0};
    size_t kinds = 0;
    bool ok = has_scratch && open_trial(&trial, argv[1], &observer) &&
              fb_folder_list(trial.folder, &maps, error) &&
              (maps.count > 0 || fb_fail(error, FB_NOT_FOUND, "there are no maps"));
    for (size_t i = 0; ok && i < maps.count; i++)
        ok = check_map(&trial, maps.paths[i]);
    ok = ok && check_hashes(&trial, &kinds) &&
         (fb_folder_cache_stats(trial.folder).hits == maps.count ||
          fb_fail(error, FB_INVALID, "some maps were not read from their copies")) &&
         (fb_heap_is_empty(trial.heap) ||
          fb_fail(error, FB_INVALID, "the tables were not freed in full"));
    if (ok)
        printf("%zu maps are the same from their %zu rows, of %zu different kinds\n", maps.count,
               trial.rows, kinds);
    else
        puts(error->message);
    fb_map_list_free(&maps);
    close_trial(&trial);
    if (has_scratch)
        nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
