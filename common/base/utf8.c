/* Reading text as UTF-8, with Latin-1 as the fallback. */
#include "common/base/utf8.h"

#include <utf8proc.h>

size_t fbi_utf8_read(const char *text, size_t size, int32_t *character)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, character);
    if (length > 0)
        return (size_t)length;
    *character = (unsigned char)text[0];
    return 1;
}

void fbi_utf8_append_character(struct fb_buffer *out, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    fb_buffer_append(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

void fbi_utf8_append(struct fb_buffer *out, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        int32_t character;
        text += fbi_utf8_read(text, (size_t)(end - text), &character);
        fbi_utf8_append_character(out, character);
    }
}
