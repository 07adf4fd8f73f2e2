#include "common/import/import.h"

#include <firebreak/clock.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "common/format/reader.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool fbi_contents_fetch(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, struct contents *contents)
{
    *contents = (struct contents){0};
    struct stat status;
    if (stat(file->path, &status) != 0)
        return fb_fail_errno(importer->error, file->path);
    if (!fbi_check_outside_store(importer->options->state, file->path, importer->error) ||
        !fbi_read_file(file->path, text, FB_MAX_FILE_SIZE, importer->error))
        return false;
    contents->hash = XXH3_64bits(fb_buffer_text(text), text->length);
    contents->age = fb_time_now().wall / 1000 - status.st_mtime;
    return true;
}

static bool keep_text(struct lines *lines, const struct field *field, char **text)
{
    free(*text);
    *text = strndup(field->value.length > 0 ? field->value.text : "", field->value.length);
    return *text || fbi_lines_fail_memory(lines);
}

static bool keep_coordinate(struct lines *lines, const struct field *field, int *coordinate)
{
    int64_t number;
    if (field->value.length == 0 || !fbi_parse_integer(field->value, &number))
        return fbi_lines_fail(lines, lines_number(lines), "`%.*s %.*s` is not a whole number",
                              SPAN_ARGS(field->key), SPAN_ARGS(field->value));
    *coordinate = (int)MAX(-1, MIN(number, FB_MAX_MAP_SIDE));
    return true;
}

static bool read_preamble_line(struct lines *lines, const struct field *field,
                               struct contents *contents)
{
    if (fbi_span_is(field->key, "password"))
        return keep_text(lines, field, &contents->password);
    if (fbi_span_is(field->key, "map"))
        return keep_text(lines, field, &contents->place.map);
    if (fbi_span_is(field->key, "savebed_map"))
        return keep_text(lines, field, &contents->bed.map);
    if (fbi_span_is(field->key, "bed_x"))
        return keep_coordinate(lines, field, &contents->bed.x);
    if (fbi_span_is(field->key, "bed_y"))
        return keep_coordinate(lines, field, &contents->bed.y);
    return !fbi_span_is(field->key, "arch") ||
           fbi_lines_fail(lines, lines_number(lines), "an object begins before `endplst`");
}

/* Reads the lines of a character's file up to `endplst`. Returns how many they are, or 0. */
static unsigned read_preamble(const struct read_context *context, struct span text,
                              struct contents *contents)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_text(lines, context->name, text, context->error);
    for (struct field field; fbi_lines_next_field(lines, &field);) {
        if (field_is(&field, "endplst"))
            return lines_number(lines);
        if (!read_preamble_line(lines, &field, contents))
            return 0;
    }
    if (!lines->failed)
        fbi_lines_fail(lines, MAX(lines_number(lines), 1), "the file ends before `endplst`");
    return 0;
}

/* Blanking, unlike skipping, leaves the later lines their numbers. */
static void blank_lines(struct fb_buffer *text, unsigned count)
{
    for (size_t i = 0; count > 0 && i < text->length; i++) {
        if (text->data[i] == '\n')
            count--;
        else
            text->data[i] = ' ';
    }
}

struct body_reading {
    const struct fb_warning_sink *warnings;
    unsigned body_line;
};

/* The body is not imported, so the world need not know its archetype. */
static void warn_of_belongings(void *context, const struct fb_warning *warning)
{
    const struct body_reading *reading = context;
    if (warning->line != reading->body_line)
        fb_warn(reading->warnings, warning->code, warning->file, warning->line, "%s",
                warning->message);
}

static bool read_character(struct read_context context, struct fb_buffer *text,
                           struct contents *contents)
{
    struct span all = {fb_buffer_text(text), text->length};
    unsigned preamble = read_preamble(&context, all, contents);
    if (preamble == 0)
        return false;
    blank_lines(text, preamble);
    struct body_reading reading = {context.warnings, preamble + 1};
    struct fb_warning_sink filter = {warn_of_belongings, &reading};
    context.warnings = &filter;
    if (!fbi_read_objects(&context, all, &contents->objects))
        return false;
    if (!contents->objects || contents->objects->below)
        return fb_fail(context.error, FB_MALFORMED, "%s:%u: %s object follows `endplst`",
                       context.name, preamble, contents->objects ? "more than one" : "no");
    contents->place.x = contents->objects->x;
    contents->place.y = contents->objects->y;
    return true;
}

static bool read_map(const struct read_context *context, struct contents *contents)
{
    int file = open(context->name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fb_fail_errno(context->error, context->name);
    contents->map = fbi_read_map(context, "/", file);
    close(file);
    return contents->map != NULL;
}

static bool clear_treasure(const struct origin *origin, struct fb_object *list)
{
    static const struct setting none = {.key = FB_KEY_RANDOMITEMS, .value = {"none", 4}};
    for (struct fb_object *object = list; object; object = object->below) {
        const char *name = fb_object_text(object, FB_KEY_RANDOMITEMS);
        if ((name && strcmp(name, "none") != 0 && !fbi_object_set(origin, object, &none)) ||
            !clear_treasure(origin, object->inventory))
            return false;
    }
    return true;
}

static bool clear_all_treasure(const struct origin *origin, const struct contents *contents)
{
    const struct map *map = contents->map;
    for (int x = 0; map && x < map->public.width; x++)
        for (int y = 0; y < map->public.height; y++)
            if (!clear_treasure(origin, fb_map_top(&map->public, x, y)))
                return false;
    return clear_treasure(origin, contents->objects);
}

bool fbi_contents_parse(struct importer *importer, const struct saved_file *file,
                        struct fb_buffer *text, const struct fb_warning_sink *warnings,
                        struct contents *contents)
{
    struct read_context context = fbi_offline_context(&importer->offline, file->path);
    context.warnings = warnings;
    struct span all = {fb_buffer_text(text), text->length};
    bool ok;
    if (file->type == SAVED_CHARACTER)
        ok = read_character(context, text, contents);
    else if (file->type == SAVED_UNIQUE_ITEMS)
        ok = fbi_read_objects(&context, all, &contents->objects);
    else
        ok = read_map(&context, contents);
    return ok && (clear_all_treasure(&context.origin, contents) || fb_fail_memory(context.error));
}

void fbi_contents_free(struct importer *importer, struct contents *contents)
{
    fbi_map_free(contents->map);
    fbi_objects_free(&importer->offline.heaps, contents->objects);
    free(contents->password);
    free(contents->place.map);
    free(contents->bed.map);
}
