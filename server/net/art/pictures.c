/* A PNG for every face: the world's own, or else one that is drawn on first use.
 *
 * Crossfire's pictures take 4 MiB, which a server with no graphical players does not need. So the
 * pictures of an archive are only listed at the start, and a thread reads it for the first client.
 */
#include "server/net/art/pictures.h"

#include <firebreak/assets.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/base/text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <png.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tar.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Reading a world's pictures: crossfire.0, a tar archive, or a tree's PNG files. */

/* A picture must fit in one packet. The largest of Crossfire's is 8 KiB. */
enum { LARGEST_PICTURE = 60000 };

#define PICTURE_PATTERN "*.base.*.png"

struct reading {
    const struct picture_sink *sink;
    const char *path;
    FILE *file;
    int *archive; /* If not NULL, the first file of many pictures is kept open here. */
    bool is_kept; /* That is the file being read. */
    struct fb_error *error;
    unsigned char png[LARGEST_PICTURE + 1];
};

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool pass_to_sink(const struct reading *reading, const char *face, size_t size)
{
    const struct picture_sink *sink = reading->sink;
    off_t offset = reading->is_kept ? ftello(reading->file) - (off_t)size : 0;
    return sink->add(sink->context, face, (struct picture){reading->png, size, offset}) ||
           fb_fail_memory(reading->error);
}

/* Reads crossfire.0. Each record is a line `IMAGE SIZE PATH` and then SIZE bytes. The last part of
 * the path is the face's name. */
static bool read_collected(struct reading *reading)
{
    char line[512];
    for (size_t number = 1; fgets(line, sizeof line, reading->file); number++) {
        line[strcspn(line, "\n")] = '\0';
        char *rest = line;
        long size;
        if (strcmp(text_take_word(&rest), "IMAGE") != 0 ||
            !text_to_long(text_take_word(&rest), 1, LARGEST_PICTURE, &size) ||
            fread(reading->png, (size_t)size, 1, reading->file) != 1)
            return fb_fail(reading->error, FB_IO,
                           "%s: picture %zu is damaged, or larger than %d bytes", reading->path,
                           number, LARGEST_PICTURE);
        if (!pass_to_sink(reading, last_part(rest), (size_t)size))
            return false;
    }
    return true;
}

static const char *fault_of(const unsigned char *png, size_t size)
{
    static const char ending[] = "IEND\xae\x42\x60\x82";
    if (size > LARGEST_PICTURE)
        return "is too large for a packet";
    if (png_sig_cmp(png, 0, size) != 0)
        return "is not a PNG";
    return memmem(png, size, ending, strlen(ending)) ? NULL : "is cut short";
}

/* Reads at most `limit` bytes as the file NAME.base.NNN.png, which is the picture of the face
 * NAME.NNN. A bad picture is only a warning, because one among thousands is no reason to keep the
 * server from starting. */
static bool read_png(struct reading *reading, const char *name, size_t limit)
{
    const char *set = strstr(name, ".base."), *number = set + strlen(".base");
    char face[NAME_MAX + 1];
    snprintf(face, sizeof face, "%.*s%.*s", (int)(set - name), name,
             (int)(strlen(number) - strlen(".png")), number);

    size_t size = fread(reading->png, 1, MIN(limit, sizeof reading->png), reading->file);
    const char *fault = fault_of(reading->png, size);
    if (fault)
        fb_warn(reading->sink->warnings, "bad-picture", reading->path, 0,
                "the picture of `%s` %s, and is left out", face, fault);
    return fault || pass_to_sink(reading, face, size);
}

/* The block before each member of a tar archive. */
struct tar_header {
    char name[100], mode_and_owner[24], size[12], time_and_sum[20], type, rest[355];
};

static bool read_archive(struct reading *reading)
{
    struct tar_header header;
    while (fread(&header, sizeof header, 1, reading->file) == 1) {
        if (!header.name[0])
            return true;
        char name[sizeof header.name + 1] = "", digits[sizeof header.size + 1] = "", *end;
        memcpy(name, header.name, sizeof header.name);
        memcpy(digits, header.size, sizeof header.size);
        size_t size = strtoul(digits, &end, 8);
        if (end == digits || size > INT_MAX)
            break;

        long next = ftell(reading->file) + (long)round_up(size, sizeof header);
        if ((header.type == REGTYPE || header.type == AREGTYPE) &&
            fnmatch(PICTURE_PATTERN, last_part(name), FNM_PERIOD) == 0 &&
            !read_png(reading, last_part(name), size))
            return false;
        if (fseek(reading->file, next, SEEK_SET) != 0)
            break;
    }
    return fb_fail(reading->error, FB_IO, "%s: it is cut short, or is not a tar archive",
                   reading->path);
}

static bool read_any(struct reading *reading)
{
    const char *name = last_part(reading->path);
    reading->is_kept = false;
    if (fnmatch(PICTURE_PATTERN, name, 0) == 0)
        return read_png(reading, name, SIZE_MAX);
    if (reading->archive && *reading->archive < 0) {
        *reading->archive = fcntl(fileno(reading->file), F_DUPFD_CLOEXEC, 0);
        reading->is_kept = *reading->archive >= 0;
    }
    return fnmatch("*.tar", name, 0) == 0 ? read_archive(reading) : read_collected(reading);
}

static bool read_file(void *context, const char *path, int file, struct fb_error *error)
{
    struct reading *reading = context;
    int copy = dup(file);
    reading->path = path;
    reading->file = copy >= 0 ? fdopen(copy, "rb") : NULL;
    if (!reading->file) {
        fb_fail_errno(error, path);
        if (copy >= 0)
            close(copy);
        return false;
    }
    bool ok = read_any(reading) && (!ferror(reading->file) || fb_fail_errno(error, path));
    fclose(reading->file);
    return ok;
}

bool picture_files_read(const struct fb_folder *folder, const struct picture_sink *sink,
                        struct fb_error *error)
{
    struct reading reading = {.sink = sink, .error = error};
    return fb_folder_read_assets(folder, FB_ASSET_PICTURES, read_file, &reading, error);
}

/* -------------------------------------------------------------------------------------------------
 * The table of pictures. */

#define MISSING_ADVICE "; the server draws its own, and `firebreak check` lists them"

struct entry {
    UT_hash_handle hh;
    size_t size;
    char bytes[]; /* The PNG, and then the name. */
};

/* A picture in the archive. */
struct listing {
    uint64_t name_hash;
    off_t offset;
    uint32_t size, checksum;
};

struct pictures {
    struct entry *by_name;          /* Those in memory, which take precedence. */
    int archive;                    /* Or -1. */
    ARRAY(struct listing) listings; /* Sorted by compare_listings(). */
    struct log *log;                /* NULL until pictures_report_missing(). */
    bool has_reported_missing, has_reported_change;

    /* The archive's bytes, which belong to the thread until `is_loaded`. */
    struct fb_buffer content;
    pthread_t thread;
    bool has_thread;
    atomic_bool is_loaded;
};

static struct entry *find_picture(const struct pictures *pictures, const char *name)
{
    struct entry *entry;
    HASH_FIND_STR(pictures->by_name, name, entry);
    return entry;
}

static uint64_t hash_name(const char *name)
{
    return XXH3_64bits(name, strlen(name));
}

static int compare_listings(const void *left, const void *right)
{
    const struct listing *a = left, *b = right;
    if (a->name_hash != b->name_hash)
        return a->name_hash < b->name_hash ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Returns the face's last listing, or NULL. */
static const struct listing *find_listing(const struct pictures *pictures, const char *name)
{
    const struct listing *items = pictures->listings.items;
    uint64_t hash = hash_name(name);
    size_t low = 0, high = pictures->listings.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (items[middle].name_hash <= hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && items[low - 1].name_hash == hash ? &items[low - 1] : NULL;
}

/* The PNG is NULL if the picture is not listed, or the archive no longer had it. */
static struct picture find_listed(const struct pictures *pictures, const char *name)
{
    const struct listing *listing = find_listing(pictures, name);
    if (!listing || (size_t)listing->offset + listing->size > pictures->content.length)
        return (struct picture){0};
    const char *png = pictures->content.data + listing->offset;
    bool is_whole = (uint32_t)XXH3_64bits(png, listing->size) == listing->checksum;
    return (struct picture){.png = is_whole ? png : NULL, .size = listing->size};
}

/* Returns NULL if memory ran out. */
static struct entry *store_picture(struct pictures *pictures, const char *name, const void *png,
                                   size_t size)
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

static bool replace_picture(void *context, const char *face, struct picture picture)
{
    struct pictures *pictures = context;
    struct entry *earlier = find_picture(pictures, face);
    if (earlier)
        HASH_DEL(pictures->by_name, earlier);
    free(earlier);
    if (!picture.offset)
        return store_picture(pictures, face, picture.png, picture.size) != NULL;
    struct listing listing = {hash_name(face), picture.offset, (uint32_t)picture.size,
                              (uint32_t)XXH3_64bits(picture.png, picture.size)};
    return array_push(&pictures->listings, listing);
}

struct pictures *pictures_open(const struct fb_folder *folder,
                               const struct fb_warning_sink *warnings, struct fb_error *error)
{
    struct pictures *pictures = calloc(1, sizeof *pictures);
    if (!pictures) {
        fb_fail_memory(error);
        return NULL;
    }
    pictures->archive = -1;
    struct reading reading = {.sink = &(struct picture_sink){replace_picture, pictures, warnings},
                              .archive = &pictures->archive,
                              .error = error};
    if (!fb_folder_read_assets(folder, FB_ASSET_PICTURES, read_file, &reading, error)) {
        pictures_close(pictures);
        return NULL;
    }
    array_sort(&pictures->listings, compare_listings);
    return pictures;
}

static void *load_archive(void *argument)
{
    struct pictures *pictures = argument;
    if (lseek(pictures->archive, 0, SEEK_SET) == 0)
        fbi_read_all(pictures->archive, &pictures->content, SIZE_MAX);
    pictures->is_loaded = true;
    return NULL;
}

bool pictures_are_ready(struct pictures *pictures)
{
    if (pictures->archive < 0 || pictures->is_loaded)
        return true;
    if (!pictures->has_thread)
        pictures->has_thread =
            system_start_thread(&pictures->thread, "fb-pictures", load_archive, pictures);
    return false;
}

void pictures_close(struct pictures *pictures)
{
    if (!pictures)
        return;
    HASH_FREE_ALL(pictures->by_name, free);
    if (pictures->has_thread)
        pthread_join(pictures->thread, NULL);
    fb_buffer_free(&pictures->content);
    array_free(&pictures->listings);
    if (pictures->archive >= 0)
        close(pictures->archive);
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
    pictures->log = log;
    pictures->has_reported_missing = true;
    if (!pictures->by_name && pictures->listings.count == 0) {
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
        if (face && !find_picture(pictures, face) && !find_listing(pictures, face) &&
            fb_archetype_find(archetypes, archetype->name) == archetype && count++ == 0)
            example = face;
    }
    if (count == 0)
        pictures->has_reported_missing = false;
    else
        log_write(log, LOG_WARNING,
                  "pictures are missing for %zu archetype%s, such as the face `%s`" MISSING_ADVICE,
                  count, count == 1 ? "" : "s", example);
}

static void report_drawing(struct pictures *pictures, const char *name)
{
    bool is_listed = find_listing(pictures, name) != NULL;
    bool *has_reported =
        is_listed ? &pictures->has_reported_change : &pictures->has_reported_missing;

    /* A name without a dot stands in for an object that has no face. */
    if (!pictures->log || *has_reported || (!is_listed && !strchr(name, '.')))
        return;
    *has_reported = true;
    if (is_listed)
        log_write(pictures->log, LOG_WARNING,
                  "the file of pictures has changed or cannot be read, so until a restart the "
                  "server draws its own, such as `%s`",
                  name);
    else
        log_write(pictures->log, LOG_WARNING, "pictures are missing, such as `%s`" MISSING_ADVICE,
                  name);
}

struct picture pictures_find(struct pictures *pictures, const struct face *face)
{
    struct entry *entry = find_picture(pictures, face->name);
    if (!entry) {
        struct picture listed = find_listed(pictures, face->name);
        if (listed.png)
            return listed;
        report_drawing(pictures, face->name);
        char png[LARGEST_PICTURE];
        size_t size = tile_draw(face, png, sizeof png);
        entry = size ? store_picture(pictures, face->name, png, size) : NULL;
    }
    return entry ? (struct picture){.png = entry->bytes, .size = entry->size} : (struct picture){0};
}
