#include "common/format/format.h"

#include "common/format/reader.h"

static bool opens_block(const struct field *field)
{
    return field->value.length > 0 &&
           (fbi_span_is(field->key, "anim") || fbi_span_is(field->key, "animation") ||
            fbi_span_is(field->key, "face"));
}

static void append_string(struct fb_buffer *out, const char *start, struct span last)
{
    fb_buffer_append(out, start, (size_t)(last.text + last.length - start));
    fb_buffer_append(out, "", 1);
}

static size_t read_facings(const struct read_context *context, const struct field *field)
{
    if (field->value.length == 1 && strchr("12345678", field->value.text[0]))
        return (size_t)(field->value.text[0] - '0');
    READ_WARN(context, "bad-animation", "`facings %.*s` is not from 1 to 8; it counts as 1",
              SPAN_ARGS(field->value));
    return 1;
}

/* `strings` holds the name, and the line that opens the block has been read. */
static bool read_frames(const struct read_context *context, struct fb_buffer *strings,
                        struct fb_animations *animations)
{
    struct lines *lines = &context->reader->lines;
    struct fb_file_line origin = {context->name, lines_number(lines)};
    size_t count = 0, facings = 1;
    bool is_closed = false;
    struct field field;
    while (!is_closed && fbi_lines_next_field(lines, &field) && !opens_block(&field)) {
        if (field_is(&field, "mina")) {
            is_closed = true;
        } else if (fbi_span_is(field.key, "facings")) {
            facings = read_facings(context, &field);
        } else {
            append_string(strings, field.key.text, field.value.length ? field.value : field.key);
            count++;
        }
    }
    if (lines->failed)
        return false;
    if (strings->failed)
        return fbi_lines_fail_memory(lines);
    if (!is_closed)
        return fbi_lines_fail(lines, origin.line, "the animation `%.80s` is never closed by `mina`",
                              strings->data);
    if (count == 0) {
        fb_warn(context->warnings, "bad-animation", origin.file, origin.line,
                "the animation `%.80s` has no frames, and is left out", strings->data);
        return true;
    }
    return fbi_animations_add(animations, (struct span){strings->data, strings->length}, count,
                              count % facings == 0 ? facings : 1, origin) ||
           fbi_lines_fail_memory(lines);
}

static void set_name(struct fb_buffer *strings, struct span name)
{
    fb_buffer_truncate(strings, 0);
    append_string(strings, name.text, name);
}

/* A face's own keys say how it looks on the magic map, which nothing here shows. But an animation
 * may stand among them. */
static bool read_face(const struct read_context *context, struct fb_buffer *strings,
                      struct fb_animations *animations)
{
    struct lines *lines = &context->reader->lines;
    unsigned opened_at = lines_number(lines);
    struct field field;
    while (fbi_lines_next_field(lines, &field) && !fbi_span_is(field.key, "face")) {
        if (field_is(&field, "end"))
            return true;
        if (!opens_block(&field))
            continue;
        set_name(strings, field.value);
        if (!read_frames(context, strings, animations))
            return false;
    }
    return !lines->failed && fbi_lines_fail(lines, opened_at, "`face` is never closed by `end`");
}

static bool read_block(const struct read_context *context, const struct field *field,
                       struct fb_buffer *strings, struct fb_animations *animations)
{
    struct lines *lines = &context->reader->lines;
    if (!opens_block(field))
        return fbi_lines_fail(
            lines, lines_number(lines),
            "`%.*s` is outside any block; expected `animation NAME` or `face NAME`",
            SPAN_ARGS(field->key));
    if (fbi_span_is(field->key, "face"))
        return read_face(context, strings, animations);
    set_name(strings, field->value);
    return read_frames(context, strings, animations);
}

static bool read_archetype_line(const struct read_context *context, const struct field *field,
                                struct fb_buffer *strings, struct fb_animations *animations)
{
    struct reader *reader = context->reader;
    enum fb_key key = fbi_key_find(&reader->keys, field->key);
    if (fbi_key_type(key) == VALUE_TEXT) {
        fb_buffer_truncate(&reader->text, 0);
        return fbi_lines_read_text(&reader->lines, fb_key_name(key), field->indent, &reader->text);
    }
    if (fbi_span_is(field->key, "object"))
        set_name(strings, field->value);
    if (!field_is(field, "anim") || strings->length == 0)
        return true;
    fb_buffer_truncate(strings, strlen(strings->data) + 1);
    return read_frames(context, strings, animations);
}

static bool read_file(const struct read_context *context, int file,
                      struct fb_animations *animations,
                      bool (*read_line)(const struct read_context *, const struct field *,
                                        struct fb_buffer *, struct fb_animations *))
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_file(lines, context->name, file, context->error);
    struct fb_buffer strings = {0};
    struct field field;
    bool ok = true;
    while (ok && fbi_lines_next_field(lines, &field))
        ok = read_line(context, &field, &strings, animations);
    ok = ok && !lines->failed && (!strings.failed || fbi_lines_fail_memory(lines));
    fb_buffer_free(&strings);
    fbi_reader_finish(context->reader);
    return ok;
}

bool fbi_read_animations(const struct read_context *context, int file,
                         struct fb_animations *animations)
{
    return read_file(context, file, animations, read_block);
}

bool fbi_read_archetype_animations(const struct read_context *context, int file,
                                   struct fb_animations *animations)
{
    return read_file(context, file, animations, read_archetype_line);
}
