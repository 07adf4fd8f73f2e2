#include "server/net/art/pictures.h"

#include "common/base/containers.h"
#include "common/base/store_files.h"
#include "server/base/text.h"
#include "server/net/art/tiles.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    UT_hash_handle hh;
    size_t size;
    char bytes[]; /* The PNG, and then the name. */
};

struct pictures {
    struct entry *by_name;
};

/* Returns NULL if memory ran out. */
static struct entry *add(struct pictures *pictures, const char *name, const void *png, size_t size)
{
    size_t length = strlen(name);
    struct entry *entry = malloc(sizeof *entry + size + length + 1);
    if (!entry)
        return NULL;
    entry->size = size;
    memcpy(entry->bytes, png, size);
    memcpy(entry->bytes + size, name, length + 1);
    HASH_ADD_KEYPTR(hh, pictures->by_name, entry->bytes + size, length, entry);
    if (HASH_ADDED(entry))
        return entry;
    free(entry);
    return NULL;
}

/* Each record is a line `IMAGE SIZE PATH` and then that many bytes. The path ends in the name. */
static bool read_records(struct pictures *pictures, FILE *file, const char *path,
                         struct fb_error *error)
{
    char line[512], png[LARGEST_PICTURE];
    for (size_t number = 1; fgets(line, sizeof line, file); number++) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        long size;
        if (strcmp(text_take_word(&rest), "IMAGE") != 0 ||
            !text_to_long(text_take_word(&rest), 1, LARGEST_PICTURE, &size) ||
            fread(png, (size_t)size, 1, file) != 1)
            return fb_fail(error, FB_IO, "%s: picture %zu is damaged, or larger than %d bytes",
                           path, number, LARGEST_PICTURE);
        const char *slash = strrchr(rest, '/');
        if (!add(pictures, slash ? slash + 1 : rest, png, (size_t)size))
            return fb_fail_memory(error);
    }
    return !ferror(file) || fb_fail_errno(error, path);
}

static bool read_file(struct pictures *pictures, const char *folder, const char *state,
                      struct fb_error *error)
{
    char path[PATH_MAX + sizeof "/crossfire.0"];
    snprintf(path, sizeof path, "%s/crossfire.0", folder);
    if (state && !fbi_check_outside_store(state, path, error))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno == ENOENT || fb_fail_errno(error, path);
    bool succeeded = read_records(pictures, file, path, error);
    fclose(file);
    return succeeded;
}

struct pictures *pictures_open(const char *folder, const char *state, struct fb_error *error)
{
    struct pictures *pictures = calloc(1, sizeof *pictures);
    if (pictures ? read_file(pictures, folder, state, error) : fb_fail_memory(error))
        return pictures;
    pictures_close(pictures);
    return NULL;
}

void pictures_close(struct pictures *pictures)
{
    if (!pictures)
        return;
    struct entry *entry = pictures->by_name;
    HASH_CLEAR(hh, pictures->by_name);
    for (struct entry *next; entry; entry = next) {
        next = entry->hh.next;
        free(entry);
    }
    free(pictures);
}

struct picture pictures_find(struct pictures *pictures, const struct face *face)
{
    struct entry *entry;
    HASH_FIND_STR(pictures->by_name, face->name, entry);
    if (!entry) {
        char png[LARGEST_PICTURE];
        size_t size = tile_draw(face, png, sizeof png);
        entry = size ? add(pictures, face->name, png, size) : NULL;
    }
    return entry ? (struct picture){entry->bytes, entry->size} : (struct picture){NULL, 0};
}
