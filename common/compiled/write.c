/* Compiling a map. No player waits for this, so it is written for plainness. */
#include "common/compiled/compiled.h"

#include "common/base/containers.h"
#include "common/compiled/layout.h"

struct numbered_kind {
    const struct fb_kind *kind;
    uint32_t number; /* Among the plain kinds, or among the others. */
    UT_hash_handle hh;
};

struct writer {
    const struct map *map;
    struct fb_buffer *out;
    struct numbered_kind *kinds; /* In the order in which they were met. */
    struct numbered_kind *latest;
    uint32_t plain_kinds, other_kinds;
};

static struct numbered_kind *find_kind(struct writer *writer, const struct fb_kind *kind)
{
    if (!writer->latest || writer->latest->kind != kind)
        HASH_FIND_PTR(writer->kinds, &kind, writer->latest);
    return writer->latest;
}

static bool number_kind(struct writer *writer, const struct fb_kind *kind)
{
    if (find_kind(writer, kind))
        return true;
    struct numbered_kind *added = calloc(1, sizeof *added);
    if (!added)
        return false;
    added->kind = kind;
    added->number = kind_is_plain(kind) ? writer->plain_kinds++ : writer->other_kinds++;
    HASH_ADD_PTR(writer->kinds, kind, added);
    if (HASH_ADDED(added))
        return true;
    free(added);
    return false;
}

static bool number_list(struct writer *writer, const struct fb_object *top)
{
    for (const struct fb_object *object = top; object; object = object->below)
        if (!number_kind(writer, object->kind) || !number_list(writer, object->inventory))
            return false;
    return true;
}

static bool number_kinds(struct writer *writer)
{
    const struct fb_map *map = &writer->map->public;
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            if (!number_list(writer, fb_map_top(map, x, y)))
                return false;
    return true;
}

static void forget_kinds(struct writer *writer)
{
    struct numbered_kind *each = writer->kinds;
    HASH_CLEAR(hh, writer->kinds);
    for (struct numbered_kind *next; each; each = next) {
        next = each->hh.next;
        free(each);
    }
}

static uint32_t number_of(struct writer *writer, const struct fb_kind *kind)
{
    return find_kind(writer, kind)->number + (kind_is_plain(kind) ? 0 : writer->plain_kinds);
}

static void put_string(struct fb_buffer *out, const char *text)
{
    fb_buffer_append(out, text, strlen(text) + 1);
}

static void write_header(const struct writer *writer, const struct header_spelling *spelling,
                         size_t warning_bytes)
{
    const struct map *map = writer->map;
    struct fb_buffer strings = {0};
    put_string(&strings, map->header);
    put_string(&strings, spelling->has_name ? map->public.name : "");
    for (int edge = 0; edge < FB_EDGES; edge++)
        put_string(&strings, spelling->tiles[edge]);

    struct compiled_header header = {
        .width = map->public.width,
        .height = map->public.height,
        .enter_x = map->public.enter_x,
        .enter_y = map->public.enter_y,
        .reset_timeout = map->public.reset_timeout,
        .darkness = map->public.darkness,
        .difficulty = map->difficulty,
        .fixed_reset = map->public.fixed_reset,
        .is_unique = map->lifetime == FB_LIFETIME_UNIQUE,
        .group_at = (uint32_t)(map->reset_group.text - map->header),
        .group_length = (uint32_t)map->reset_group.length,
        .string_bytes = (uint32_t)strings.length,
        .warning_bytes = (uint32_t)warning_bytes,
        .plain_kinds = writer->plain_kinds,
        .other_kinds = writer->other_kinds,
    };
    fb_buffer_append(writer->out, &header, sizeof header);
    fb_buffer_append(writer->out, strings.data, strings.length);
    writer->out->failed |= strings.failed;
    fb_buffer_free(&strings);

    for (size_t i = 0; i < COUNT_OF(compiled_marks); i++)
        fb_buffer_append(writer->out, map->marks[compiled_marks[i]],
                         mark_words(&map->public) * sizeof(uint64_t));
}

static void write_kind(struct fb_buffer *out, const struct fb_kind *kind)
{
    struct kind_image image = kind_image_of(kind);

    /* The traits end in padding, which is zeroed so that the same text always compiles to the same
     * bytes. */
    struct compiled_kind compiled;
    memset(&compiled, 0, sizeof compiled);
    memcpy(&compiled.traits, &image.traits, offsetof(struct fb_traits, move_on) + 1);
    compiled.archetype = (uint16_t)kind->archetype->index;
    compiled.artifact = image.artifact;
    compiled.count = image.count;
    compiled.size = (uint32_t)image.body.length;
    fb_buffer_append(out, &compiled, sizeof compiled);
    fb_buffer_append(out, image.body.text, image.body.length);
}

static void write_kinds(const struct writer *writer)
{
    for (const struct numbered_kind *each = writer->kinds; each; each = each->hh.next)
        if (kind_is_plain(each->kind))
            fb_buffer_append(writer->out, &(uint16_t){(uint16_t)each->kind->archetype->index},
                             sizeof(uint16_t));
    for (const struct numbered_kind *each = writer->kinds; each; each = each->hh.next)
        if (!kind_is_plain(each->kind))
            write_kind(writer->out, each->kind);
    fb_buffer_append(writer->out, "\0\0\0", -writer->out->length % sizeof(struct record));
}

static void put_record(const struct writer *writer, unsigned code, int value)
{
    struct record record = {(uint16_t)code, (int16_t)value};
    fb_buffer_append(writer->out, &record, sizeof record);
}

static void put_command(const struct writer *writer, enum command command, int operand)
{
    put_record(writer, command * 2, operand);
}

static void write_long(struct writer *writer, const struct fb_object *object)
{
    struct long_record record = {.kind = number_of(writer, object->kind),
                                 .x = object->x,
                                 .y = object->y,
                                 .elevation = object->elevation};
    for (const struct fb_object *item = object->inventory; item; item = item->below)
        record.holds++;
    fb_buffer_append(writer->out, &record, sizeof record);
    for (const struct fb_object *item = fb_object_bottom(object->inventory); item;
         item = item->above)
        write_long(writer, item);
}

/* `step` is how many squares down the column the object is from the last. */
static void write_object(struct writer *writer, const struct fb_object *object, int step)
{
    uint32_t kind = number_of(writer, object->kind);
    bool is_long = object->inventory || kind >= SHORT_KINDS;
    if (step > !is_long) {
        put_command(writer, SKIP_ROWS, step);
        step = 0;
    }
    if (is_long) {
        put_command(writer, LONG_OBJECT, 0);
        write_long(writer, object);
    } else {
        put_record(writer, (kind + FIRST_KIND) * 2 + (unsigned)step, object->elevation);
    }
}

static void write_objects(struct writer *writer)
{
    const struct fb_map *map = &writer->map->public;
    for (int x = 0; x < map->width; x++) {
        if (x > 0)
            put_command(writer, NEXT_COLUMN, 0);
        for (int y = 0, last_y = 0; y < map->height; y++) {
            for (const struct fb_object *object = fb_object_bottom(fb_map_top(map, x, y)); object;
                 object = object->above) {
                write_object(writer, object, y - last_y);
                last_y = y;
            }
        }
    }
    put_command(writer, END_OF_MAP, 0);
}

static void keep_warning(void *warnings, const struct fb_warning *warning)
{
    fb_buffer_append(warnings, &(uint32_t){warning->line}, sizeof(uint32_t));
    put_string(warnings, warning->code);
    put_string(warnings, warning->message);
}

bool fbi_compile_map(const struct read_context *context, const char *path, int file,
                     struct fb_buffer *out, uint64_t *source_hash)
{
    struct fb_buffer warnings = {0};
    struct header_spelling spelling = {0};
    struct read_context reading = *context;
    reading.warnings = &(struct fb_warning_sink){keep_warning, &warnings};
    reading.spelling = &spelling;
    struct map *map = fbi_read_map(&reading, path, file);

    struct writer writer = {.map = map, .out = out};
    bool ok =
        map && ((number_kinds(&writer) && !warnings.failed && warnings.length <= UINT32_MAX) ||
                fb_fail_memory(context->error));
    if (ok) {
        write_header(&writer, &spelling, warnings.length);
        write_kinds(&writer);
        write_objects(&writer);
        fb_buffer_append(out, warnings.data, warnings.length);
        *source_hash = map->source_hash;
        ok = !out->failed || fb_fail_memory(context->error);
    }
    forget_kinds(&writer);
    fb_buffer_free(&warnings);
    fbi_map_free(map);
    return ok;
}
