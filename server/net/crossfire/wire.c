/* Writing the parts of Crossfire's packets, and the packets that carry text. */
#include "server/net/crossfire/wire.h"

#include "server/base/text.h"

#include <assert.h>
#include <string.h>

/* The client copies a message through buffers of its own, so a longer message is cut short here. */
enum { LONGEST_MESSAGE = 16 * 1024 };

static void store_number(char *bytes, uint32_t number, size_t size)
{
    for (; size > 0; number >>= 8)
        bytes[--size] = (char)(number & 0xFF);
}

void wire_put(struct fb_buffer *out, uint32_t number, size_t size)
{
    char bytes[sizeof number];
    store_number(bytes, number, size);
    fb_buffer_append(out, bytes, size);
}

uint32_t wire_get(const void *bytes, size_t size)
{
    uint32_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | ((const uint8_t *)bytes)[i];
    return number;
}

size_t wire_begin(struct fb_buffer *out, const char *opening)
{
    size_t start = out->length;
    wire_put(out, 0, WIRE_HEADER);
    fb_buffer_puts(out, opening);
    return start;
}

void wire_end(struct fb_buffer *out, size_t start)
{
    if (out->failed)
        return;
    size_t length = out->length - start - WIRE_HEADER;
    assert(length <= WIRE_LONGEST);
    store_number(out->data + start, (uint32_t)length, WIRE_HEADER);
}

void wire_printf(struct fb_buffer *out, const char *format, ...)
{
    size_t start = wire_begin(out, "");
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(out, format, arguments);
    va_end(arguments);
    wire_end(out, start);
}

void wire_put_text(struct fb_buffer *out, const char *text, const char *newline, size_t most)
{
    size_t start = out->length;
    text_append_safe(out, text, newline);
    if (out->failed)
        return;
    fb_buffer_truncate(out, start + text_prefix_size(fb_buffer_text(out) + start, most));

    /* The client takes square brackets for markup, and has no escape for them. */
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == '[' || out->data[i] == ']')
            out->data[i] = out->data[i] == '[' ? '(' : ')';
}

void wire_query(struct fb_buffer *out, const char *reason, const char *question, bool secret)
{
    size_t start = wire_begin(out, secret ? "query 4 " : "query 0 ");
    wire_put_text(out, reason, "\n", LONGEST_MESSAGE);
    if (*reason)
        fb_buffer_puts(out, "\n");
    wire_put_text(out, question, " ", LONGEST_MESSAGE);
    wire_end(out, start);
}

/* Whether the text is a line of a table. Such a line is padded with spaces, which the client's
 * usual font would not line up. */
static bool is_in_columns(enum tone tone, const char *text)
{
    const char *gap = strstr(text + strspn(text, " "), "  ");
    return (tone == TONE_PLAIN || tone == TONE_TITLE) && gap && gap[-1] != '\n';
}

void wire_message(struct fb_buffer *out, enum tone tone, const char *text)
{
    /* The colour, and then the type and subtype by which the client sorts and styles messages. */
    static const char *const openings[] = {
        [TONE_PLAIN] = "drawextinfo 0 10 0 ",   [TONE_TITLE] = "drawextinfo 1 10 0 ",
        [TONE_SPEECH] = "drawextinfo 0 15 2 ",  [TONE_READING] = "drawextinfo 2 4 1 ",
        [TONE_REFUSAL] = "drawextinfo 3 10 0 ", [TONE_NOTICE] = "drawextinfo 1 10 0 ",
    };
    size_t start = wire_begin(out, openings[tone]);
    if (is_in_columns(tone, text))
        fb_buffer_puts(out, "[fixed]");
    wire_put_text(out, *text ? text : " ", "\n", LONGEST_MESSAGE);
    wire_end(out, start);
}
