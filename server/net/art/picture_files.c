#include "server/net/art/picture_files.h"

#include <firebreak/assets.h>

#include "common/base/util.h"
#include "server/base/text.h"

#include <fnmatch.h>
#include <limits.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tar.h>
#include <unistd.h>

#define PICTURE_PATTERN "*.base.*.png"

struct reading {
    const struct picture_sink *sink;
    const char *path;
    FILE *file;
    struct fb_error *error;
    unsigned char png[LARGEST_PICTURE + 1];
};

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool add(const struct reading *reading, const char *face, size_t size)
{
    const struct picture_sink *sink = reading->sink;
    return sink->add(sink->context, face, (struct picture){reading->png, size}) ||
           fb_fail_memory(reading->error);
}

/* Each record is a line `IMAGE SIZE PATH` and then that many bytes. The path ends in the name. */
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
        if (!add(reading, last_part(rest), (size_t)size))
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

/* Reads at most `limit` bytes as the file NAME.base.NNN.png, which is the face NAME.NNN. One bad
 * picture among thousands is no reason to keep the world down. */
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
    return fault || add(reading, face, size);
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
    if (fnmatch(PICTURE_PATTERN, name, 0) == 0)
        return read_png(reading, name, SIZE_MAX);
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
