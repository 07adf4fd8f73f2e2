#include "common/format/reader.h"

#include <stdlib.h>

/* Enough for the header, the longest text and the most overrides of any published map. */
enum { KEPT_CAPACITY = 8192 };

static bool prepare(struct fb_buffer *buffer)
{
    if (!fb_buffer_reserve(buffer, KEPT_CAPACITY - 1))
        return false;
    memset(buffer->data, 0, buffer->capacity);
    return true;
}

struct reader *fbi_reader_create(void)
{
    struct reader *reader = aligned_alloc(_Alignof(struct reader), sizeof *reader);
    if (!reader)
        return NULL;
    reader->text = reader->settings = (struct fb_buffer){0};
    fbi_key_index_init(&reader->keys);
    fbi_memo_init(&reader->memo);
    if (!fbi_lines_init(&reader->lines) || !prepare(&reader->text) || !prepare(&reader->settings)) {
        fbi_reader_destroy(reader);
        return NULL;
    }
    return reader;
}

void fbi_reader_destroy(struct reader *reader)
{
    if (!reader)
        return;
    fbi_lines_destroy(&reader->lines);
    fb_buffer_free(&reader->text);
    fb_buffer_free(&reader->settings);
    free(reader);
}

static void shrink(struct fb_buffer *buffer)
{
    if (buffer->capacity > KEPT_CAPACITY)
        fb_buffer_free(buffer);
    fb_buffer_truncate(buffer, 0);
}

void fbi_reader_finish(struct reader *reader)
{
    fbi_memo_clear(&reader->memo);
    shrink(&reader->text);
    shrink(&reader->settings);
}

bool fbi_read_setting(const struct read_context *context, enum fb_key key,
                      const struct field *field, struct setting *setting)
{
    *setting = (struct setting){.key = key, .name = field->key, .value = field->value};
    if (fbi_setting_parse(setting))
        return true;
    if (fbi_key_type(key) == VALUE_FLOAT)
        READ_WARN(context, "bad-number", "`%s %.*s` is not a number; it counts as %g",
                  fb_key_name(key), SPAN_ARGS(field->value), setting->number.real);
    else
        READ_WARN(context, "bad-number", "`%s %.*s` is not a whole number; it counts as %lld",
                  fb_key_name(key), SPAN_ARGS(field->value), (long long)setting->number.integer);
    return false;
}
