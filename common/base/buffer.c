/* Buffers of bytes and arrays of any one type, which grow as they are filled. */
#include <firebreak/buffer.h>

#include "common/base/array.h"
#include "common/base/util.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256 };

bool fb_buffer_reserve(struct fb_buffer *buffer, size_t count)
{
    if (buffer->failed)
        return false;
    size_t needed = buffer->length + count + 1;
    if (buffer->data && needed <= buffer->capacity)
        return true;

    size_t capacity = MAX(needed, MAX(2 * buffer->capacity, FIRST_CAPACITY));
    char *data = realloc(buffer->data, capacity);
    if (!data) {
        buffer->failed = true;
        return false;
    }
    data[buffer->length] = '\0';
    buffer->data = data;
    buffer->capacity = capacity;
    return true;
}

void fb_buffer_append(struct fb_buffer *buffer, const void *bytes, size_t count)
{
    if (count == 0 || !fb_buffer_reserve(buffer, count))
        return;
    memcpy(buffer->data + buffer->length, bytes, count);
    buffer->length += count;
    buffer->data[buffer->length] = '\0';
}

void fb_buffer_puts(struct fb_buffer *buffer, const char *text)
{
    fb_buffer_append(buffer, text, strlen(text));
}

void fb_buffer_vprintf(struct fb_buffer *buffer, const char *format, va_list arguments)
{
    /* If the text does not fit, vsnprintf() tells how much room it needs, and the loop runs
     * again. */
    for (size_t needed = 0; fb_buffer_reserve(buffer, needed);) {
        size_t room = buffer->capacity - buffer->length;
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf(buffer->data + buffer->length, room, format, copy);
        va_end(copy);
        if (length >= 0 && (size_t)length < room) {
            buffer->length += (size_t)length;
            return;
        }
        buffer->data[buffer->length] = '\0';
        buffer->failed = length < 0;
        needed = (size_t)length;
    }
}

void fb_buffer_printf(struct fb_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

const char *fb_buffer_text(const struct fb_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void fb_buffer_truncate(struct fb_buffer *buffer, size_t length)
{
    buffer->length = MIN(length, buffer->length);
    buffer->failed = false;
    if (buffer->data)
        buffer->data[buffer->length] = '\0';
}

void fb_buffer_consume(struct fb_buffer *buffer, size_t count)
{
    if (count == 0)
        return;
    buffer->length -= count;
    memmove(buffer->data, buffer->data + count, buffer->length + 1);
}

void fb_buffer_free(struct fb_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct fb_buffer){0};
}

/* Most arrays stay this short, such as the maps that one player can see. */
enum { FIRST_ARRAY_CAPACITY = 8 };

void *fbi_array_grow(void *items, size_t *capacity, bool *failed, size_t count, size_t more,
                     size_t item_size)
{
    size_t wanted = MAX(count + more, MAX(2 * *capacity, FIRST_ARRAY_CAPACITY));
    void *grown = more <= SIZE_MAX - count ? reallocarray(items, wanted, item_size) : NULL;
    *failed = !grown;
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}
