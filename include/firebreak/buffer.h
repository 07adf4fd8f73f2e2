/* buffer.h - a growing run of bytes. One thread at a time.
 *
 * Running out of memory sets `failed` and makes later appends do nothing, so a writer checks once,
 * when it is done. */
#ifndef FIREBREAK_BUFFER_H
#define FIREBREAK_BUFFER_H

#include <firebreak/error.h>

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* All zeroes is an empty buffer. `data`, once there is any, is followed by a NUL. */
struct fb_buffer {
    char *data;
    size_t length;
    size_t capacity;
    bool failed;
};

void fb_buffer_append(struct fb_buffer *buffer, const void *bytes, size_t count);
void fb_buffer_puts(struct fb_buffer *buffer, const char *text);
void fb_buffer_printf(struct fb_buffer *buffer, const char *format, ...) FB_PRINTF(2, 3);
void fb_buffer_vprintf(struct fb_buffer *buffer, const char *format, va_list arguments)
    FB_PRINTF(2, 0);

/* Makes room for `count` more bytes, so that appending them cannot fail. */
bool fb_buffer_reserve(struct fb_buffer *buffer, size_t count);

/* The contents as a string, never NULL. Valid until the buffer next changes. */
const char *fb_buffer_text(const struct fb_buffer *buffer);

/* Keeps the first `length` bytes and the memory, and forgets an earlier failure. */
void fb_buffer_truncate(struct fb_buffer *buffer, size_t length);

/* Removes the first `count` bytes. */
void fb_buffer_consume(struct fb_buffer *buffer, size_t count);

/* Leaves the buffer empty and usable. */
void fb_buffer_free(struct fb_buffer *buffer);

#ifdef __cplusplus
}
#endif

#endif
