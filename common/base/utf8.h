/* utf8.h - text that should be UTF-8 but may be Latin-1. Any thread.
 * It needs utf8proc, which a host that reads no config file does not link. */
#ifndef COMMON_BASE_UTF8_H
#define COMMON_BASE_UTF8_H

#include <firebreak/buffer.h>

#include <stdint.h>

/* Reads one character, and returns how many of the `size` bytes it took. A byte that does not begin
 * valid UTF-8 is read as Latin-1. */
size_t fbi_utf8_read(const char *text, size_t size, int32_t *character);

void fbi_utf8_append_character(struct fb_buffer *out, int32_t character);

/* Appends `size` bytes as UTF-8, converting those that are Latin-1 and changing nothing else. */
void fbi_utf8_append(struct fb_buffer *out, const char *text, size_t size);

#endif
