#include "server/net/art/pictures.h"

#include <firebreak/assets.h>

#include "common/base/containers.h"
#include "server/net/art/tiles.h"

#include <stdlib.h>
#include <string.h>

#define ADVICE "; the server draws its own, and `firebreak check` lists them"

struct entry {
    UT_hash_handle hh;
    size_t size;
    char bytes[]; /* The PNG, and then the name. */
};

struct pictures {
    struct entry *by_name;
    struct log *log; /* Where to report a missing picture. NULL once that has been done. */
};

static struct entry *find(const struct pictures *pictures, const char *name)
{
    struct entry *entry;
    HASH_FIND_STR(pictures->by_name, name, entry);
    return entry;
}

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

static bool replace(void *context, const char *face, struct picture picture)
{
    struct pictures *pictures = context;
    struct entry *earlier = find(pictures, face);
    if (earlier)
        HASH_DEL(pictures->by_name, earlier);
    free(earlier);
    return add(pictures, face, picture.png, picture.size) != NULL;
}

struct pictures *pictures_open(const struct fb_folder *folder,
                               const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct pictures *pictures = calloc(1, sizeof *pictures);
    if (pictures
            ? picture_files_read(folder, &(struct picture_sink){replace, pictures, warnings}, error)
            : fb_fail_memory(error))
        return pictures;
    pictures_close(pictures);
    return NULL;
}

void pictures_close(struct pictures *pictures)
{
    if (!pictures)
        return;
    HASH_FREE_ALL(pictures->by_name, free);
    free(pictures);
}

bool pictures_are_optional(const struct fb_archetypes *archetypes)
{
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(archetypes, i);
        const struct fb_object plain = {.kind = archetype->kind};
        bool is_tail = fb_archetype_at(archetypes, i - 1)->next_part == archetype;
        if (!is_tail && fb_object_text(&plain, FB_KEY_FACE) && !fb_object_custom(&plain, "glyph") &&
            !fb_object_custom(&plain, "colour"))
            return false;
    }
    return true;
}

void pictures_report_missing(struct pictures *pictures, const struct fb_folder *folder,
                             struct log *log)
{
    const struct fb_archetypes *archetypes = fb_folder_archetypes(folder);
    if (!pictures->by_name) {
        log_write(log, pictures_are_optional(archetypes) ? LOG_INFO : LOG_WARNING,
                  "no pictures come with %s, so the server draws its own",
                  fb_folder_archetypes_path(folder));
        return;
    }

    size_t count = 0;
    const char *example = NULL;
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(archetypes, i);
        const char *face =
            fb_object_text(&(struct fb_object){.kind = archetype->kind}, FB_KEY_FACE);
        if (face && !find(pictures, face) &&
            fb_archetype_find(archetypes, archetype->name) == archetype && count++ == 0)
            example = face;
    }
    if (count == 0)
        pictures->log = log;
    else
        log_write(log, LOG_WARNING,
                  "pictures are missing for %zu archetype%s, such as the face `%s`" ADVICE, count,
                  count == 1 ? "" : "s", example);
}

struct picture pictures_find(struct pictures *pictures, const struct face *face)
{
    struct entry *entry = find(pictures, face->name);
    if (!entry) {
        /* A name without a dot stands in for an object that has no face. */
        if (pictures->log && strchr(face->name, '.')) {
            log_write(pictures->log, LOG_WARNING, "pictures are missing, such as `%s`" ADVICE,
                      face->name);
            pictures->log = NULL;
        }
        char png[LARGEST_PICTURE];
        size_t size = tile_draw(face, png, sizeof png);
        entry = size ? add(pictures, face->name, png, size) : NULL;
    }
    return entry ? (struct picture){entry->bytes, entry->size} : (struct picture){NULL, 0};
}
