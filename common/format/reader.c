#include "common/format/reader.h"

#include <stdlib.h>

/* Enough for the header, the longest text and the most overrides of any published map. */
enum { KEPT_TEXT = 8192, KEPT_SETTINGS = 170 };

/* Writing to the memory now takes the page faults out of the first load. */
static bool prepare(struct reader *reader)
{
    if (!fb_buffer_reserve(&reader->text, KEPT_TEXT - 1) ||
        !array_make_room(&reader->settings, KEPT_SETTINGS))
        return false;
    memset(reader->text.data, 0, reader->text.capacity);
    memset(reader->settings.items, 0, reader->settings.capacity * sizeof(struct setting));
    return true;
}

struct reader *fbi_reader_create(void)
{
    struct reader *reader = aligned_alloc(_Alignof(struct reader), sizeof *reader);
    if (!reader)
        return NULL;
    reader->text = (struct fb_buffer){0};
    memset(&reader->settings, 0, sizeof reader->settings);
    fbi_key_index_init(&reader->keys);
    fbi_memo_init(&reader->memo);
    if (!fbi_lines_init(&reader->lines) || !prepare(reader)) {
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
    array_free(&reader->settings);
    free(reader);
}

void fbi_reader_finish_text(struct reader *reader)
{
    if (reader->text.capacity > KEPT_TEXT)
        fb_buffer_free(&reader->text);
    fb_buffer_truncate(&reader->text, 0);
}

void fbi_reader_finish(struct reader *reader)
{
    fbi_memo_clear(&reader->memo);
    fbi_reader_finish_text(reader);
    if (reader->settings.capacity > KEPT_SETTINGS)
        array_free(&reader->settings);
    array_truncate(&reader->settings, 0);
}

static bool is_letter(char c)
{
    return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* Any word may be a custom key. But text that has strayed from its `msg` begins with a word too, so
 * a line that reads as a sentence is not taken for one. */
static bool can_be_key(const struct field *field)
{
    struct span key = field->key, value = field->value;
    for (size_t i = 0; i < key.length; i++)
        if (!is_letter(key.text[i]) && !strchr(i > 0 ? "_-.0123456789" : "_", key.text[i]))
            return false;
    return !(key.text[0] <= 'Z' && value.length > 0 && memchr(value.text, ' ', value.length) &&
             strchr(".!?", value.text[value.length - 1]));
}

bool fbi_read_setting(const struct read_context *context, enum fb_key key,
                      const struct field *field, struct setting *setting)
{
    *setting = (struct setting){.key = key, .name = field->key, .value = field->value};
    bool is_parsed = fbi_setting_parse(setting);
    if (key == FB_KEY_CUSTOM && !can_be_key(field)) {
        READ_WARN(
            context, "bad-key", "`%.*s%s%.*s` is not `key value`; it is kept, but does nothing",
            SPAN_ARGS(field->key), field->value.length > 0 ? " " : "", SPAN_ARGS(field->value));
        return false;
    }
    if (is_parsed)
        return true;
    if (fbi_key_type(key) == VALUE_FLOAT)
        READ_WARN(context, "bad-number", "`%s %.*s` is not a number; it counts as %g",
                  fb_key_name(key), SPAN_ARGS(field->value), setting->number.real);
    else
        READ_WARN(context, "bad-number", "`%s %.*s` is not a whole number; it counts as %lld",
                  fb_key_name(key), SPAN_ARGS(field->value), (long long)setting->number.integer);
    return false;
}
