/* The map header. Every line is kept for writing back, and the ones that matter here are parsed. */
#include "common/format/reader.h"

enum header_key {
    WIDTH,
    HEIGHT,
    ENTER_X,
    ENTER_Y,
    RESET_TIMEOUT,
    FIXED_RESET,
    DARKNESS,
    UNIQUE,
    DIFFICULTY,
    OTHER_NUMBER,
    NAME,
    RESET_GROUP,
    TILE_PATH, /* Each edge uses this plus its enum fb_edge. */
    OTHER_STRING = TILE_PATH + FB_EDGES,
    TEXT_BLOCK,
    UNKNOWN,
};

struct header {
    int64_t numbers[OTHER_NUMBER + 1];
    char name[256];
    char tiles[FB_EDGES][FB_MAX_PATH];
    size_t group_at, group_length; /* Within the text that is kept. */
    unsigned size_line;            /* The last line that gave the width or the height. */
};

static enum header_key classify(struct span name)
{
    static const struct {
        char name[19];
        uint8_t key;
    } keys[] = {
        {"name", NAME},
        {"width", WIDTH},
        {"height", HEIGHT},
        {"msg", TEXT_BLOCK},
        {"enter_x", ENTER_X},
        {"enter_y", ENTER_Y},
        {"tile_path_1", TILE_PATH + FB_NORTH},
        {"tile_path_2", TILE_PATH + FB_EAST},
        {"tile_path_3", TILE_PATH + FB_SOUTH},
        {"tile_path_4", TILE_PATH + FB_WEST},
        {"reset_timeout", RESET_TIMEOUT},
        {"fixed_resettime", FIXED_RESET},
        {"region", OTHER_STRING},
        {"difficulty", DIFFICULTY},
        {"outdoor", OTHER_NUMBER},
        {"darkness", DARKNESS},
        {"swap_time", OTHER_NUMBER},
        {"unique", UNIQUE},
        {"reset_group", RESET_GROUP},
        {"template", OTHER_NUMBER},
        {"nosmooth", OTHER_NUMBER},
        {"first_load", OTHER_NUMBER},
        {"shopmin", OTHER_NUMBER},
        {"shopmax", OTHER_NUMBER},
        {"shopgreed", OTHER_STRING},
        {"shopitems", OTHER_STRING},
        {"shoprace", OTHER_STRING},
        {"background_music", OTHER_STRING},
        {"maplore", TEXT_BLOCK},
    };
    for (size_t i = 0; name.length < sizeof keys[0].name && i < COUNT_OF(keys); i++)
        if (keys[i].name[name.length] == '\0' && memcmp(keys[i].name, name.text, name.length) == 0)
            return keys[i].key;
    return UNKNOWN;
}

static bool copy_span(char *into, size_t size, struct span text)
{
    size_t length = MIN(text.length, size - 1);
    memcpy(into, text.text, length);
    into[length] = '\0';
    return length == text.length;
}

static bool keep_text_block(struct reader *reader, const struct field *field)
{
    const char *opener = field->key.length == strlen("msg") ? "msg" : "maplore";
    fb_buffer_puts(&reader->text, opener);
    fb_buffer_puts(&reader->text, "\n");
    if (!fbi_lines_read_text(&reader->lines, opener, field->indent, &reader->text))
        return false;
    fb_buffer_puts(&reader->text, "end");
    fb_buffer_puts(&reader->text, opener);
    fb_buffer_puts(&reader->text, "\n");
    return true;
}

static void keep_line(struct fb_buffer *text, const struct field *field)
{
    fb_buffer_append(text, field->key.text, field->key.length);
    fb_buffer_append(text, " ", field->value.length > 0);
    fb_buffer_append(text, field->value.text, field->value.length);
    fb_buffer_append(text, "\n", 1);
}

static bool read_line(const struct read_context *context, const char *path,
                      const struct field *field, struct header *header)
{
    struct lines *lines = &context->reader->lines;
    enum header_key key = classify(field->key);
    if (key == TEXT_BLOCK)
        return keep_text_block(context->reader, field);
    if (key == UNKNOWN && fbi_span_is(field->key, "arch"))
        return fbi_lines_fail(lines, lines_number(lines),
                              "an object begins before the header's `end`");

    size_t kept_at = context->reader->text.length;
    keep_line(&context->reader->text, field);
    if (context->observer && !context->reader->text.failed)
        context->observer->header(context->observer->context, context->reader->text.data + kept_at,
                                  lines_number(lines));

    if (key == UNKNOWN) {
        READ_WARN(context, "bad-header", "unknown header key `%.*s`", SPAN_ARGS(field->key));
    } else if (field->value.length == 0) {
        READ_WARN(context, "bad-header", "`%.*s` has no value", SPAN_ARGS(field->key));
    } else if (key <= OTHER_NUMBER) {
        if (!fbi_parse_integer(field->value, &header->numbers[key]))
            READ_WARN(context, "bad-number", "`%.*s %.*s` is not a whole number; it counts as %lld",
                      SPAN_ARGS(field->key), SPAN_ARGS(field->value),
                      (long long)header->numbers[key]);
        if (key <= HEIGHT && (header->numbers[key] < 1 || header->numbers[key] > FB_MAX_MAP_SIDE ||
                              field->value.length > 18))
            return fbi_lines_fail(lines, lines_number(lines), "`%.*s %.*s` is not from 1 to %d",
                                  SPAN_ARGS(field->key), SPAN_ARGS(field->value), FB_MAX_MAP_SIDE);
        if (key <= HEIGHT)
            header->size_line = lines_number(lines);
    } else if (key == NAME) {
        copy_span(header->name, sizeof header->name, field->value);
        if (context->spelling)
            context->spelling->has_name = true;
    } else if (key == RESET_GROUP) {
        header->group_at = kept_at + field->key.length + 1;
        header->group_length = field->value.length;
        while (header->group_length > 1 &&
               strchr(" \t", field->value.text[header->group_length - 1]))
            header->group_length--;
    } else if (key < OTHER_STRING) {
        char target[FB_MAX_PATH];
        if (!copy_span(target, sizeof target, field->value) ||
            !fb_path_resolve(path, target, header->tiles[key - TILE_PATH]))
            return fbi_lines_fail(lines, lines_number(lines), "the path is longer than %d bytes",
                                  FB_MAX_PATH - 1);
        if (context->spelling)
            copy_span(context->spelling->tiles[key - TILE_PATH], FB_MAX_PATH, field->value);
    }
    return true;
}

static bool is_opening(const struct field *field)
{
    return fbi_span_is(field->key, "arch") && field->value.length == 3 &&
           memcmp(field->value.text, "map", 3) == 0;
}

static bool read_lines(const struct read_context *context, const char *path, struct header *header)
{
    struct lines *lines = &context->reader->lines;
    struct field field;
    if (!fbi_lines_next_field(lines, &field) || !is_opening(&field))
        return !lines->failed && fbi_lines_fail(lines, lines_number(lines),
                                                "not a map: it does not begin with `arch map`");

    while (fbi_lines_next_field(lines, &field)) {
        if (fbi_span_is(field.key, "end"))
            return true;
        if (!read_line(context, path, &field, header))
            return false;
        if (context->reader->text.length > 4 * MAX_TEXT_SIZE)
            return fbi_lines_fail(lines, lines_number(lines), "the header is larger than %zu MiB",
                                  4 * MAX_TEXT_SIZE / MIB);
    }
    return !lines->failed &&
           fbi_lines_fail(lines, lines_number(lines), "the file ends inside the header");
}

static bool check_size(struct lines *lines, const struct header *header)
{
    long long width = header->numbers[WIDTH], height = header->numbers[HEIGHT];
    if (width == 0 || height == 0)
        return fbi_lines_fail(lines, lines_number(lines), "the header gives no `%s`",
                              width == 0 ? "width" : "height");
    if (width * height > FB_MAX_MAP_AREA)
        return fbi_lines_fail(lines, header->size_line,
                              "%lld by %lld is too large: the limit is %lld squares", width, height,
                              FB_MAX_MAP_AREA);
    return true;
}

static int coordinate(int64_t number)
{
    return (int)MAX(-1, MIN(number, FB_MAX_MAP_SIDE));
}

bool fbi_read_header(const struct read_context *context, const char *path, struct builder *builder)
{
    struct reader *reader = context->reader;
    struct header header = {0};
    if (!read_lines(context, path, &header) || !check_size(&reader->lines, &header))
        return false;

    int64_t reset = header.numbers[RESET_TIMEOUT];
    struct fb_map like = {
        .path = path,
        .name = header.name[0] ? header.name : path,
        .width = (int)header.numbers[WIDTH],
        .height = (int)header.numbers[HEIGHT],
        .enter_x = coordinate(header.numbers[ENTER_X]),
        .enter_y = coordinate(header.numbers[ENTER_Y]),
        .reset_timeout = reset > 0 && reset < LONGEST_RESET ? (int)reset : LONGEST_RESET,
        .darkness = (int)MAX(0, MIN(header.numbers[DARKNESS], FB_MAX_DARKNESS)),
        .fixed_reset = header.numbers[FIXED_RESET] != 0,
    };
    for (int edge = 0; edge < FB_EDGES; edge++)
        like.tiles[edge] = header.tiles[edge][0] ? header.tiles[edge] : NULL;

    if (reader->text.failed || !fbi_builder_make_map(builder, &like, fb_buffer_text(&reader->text)))
        return fbi_lines_fail_memory(&reader->lines);
    struct map *map = builder->map;
    map->lifetime = header.numbers[UNIQUE] != 0 ? FB_LIFETIME_UNIQUE : FB_LIFETIME_RESETS;
    map->difficulty = (int)MAX(0, MIN(header.numbers[DIFFICULTY], INT32_MAX));
    map->reset_group = (struct span){map->header + header.group_at, header.group_length};
    return true;
}

bool fbi_read_header_text(const struct read_context *context, const char *path, struct span text,
                          struct builder *builder)
{
    struct lines *lines = &context->reader->lines;
    struct field field;
    fbi_lines_from_text(lines, context->name, text, context->error);
    if (fbi_read_header(context, path, builder) && fbi_lines_next_field(lines, &field))
        fbi_lines_fail(lines, lines_number(lines), "`%.*s` follows the header's `end`",
                       SPAN_ARGS(field.key));
    fbi_reader_finish(context->reader);
    return !lines->failed;
}

bool fbi_read_is_map(struct reader *reader, int file)
{
    struct fb_error ignored;
    struct field field;
    fbi_lines_from_file(&reader->lines, "", file, &ignored);
    return fbi_lines_next_field(&reader->lines, &field)
               ? is_opening(&field)
               : fbi_lines_raw_begins_with(&reader->lines, "arch map");
}
