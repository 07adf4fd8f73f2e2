/* wire.h - Crossfire's packets: a 16-bit length, a word, and then a space and data if there is any.
 * Numbers are big-endian. Any thread. If memory runs out, `out->failed` is set. */
#ifndef SERVER_NET_CROSSFIRE_WIRE_H
#define SERVER_NET_CROSSFIRE_WIRE_H

#include <firebreak/buffer.h>

#include "server/player/player.h"

#include <stdint.h>

enum { WIRE_HEADER = 2, WIRE_LONGEST = UINT16_MAX };

/* Begins a packet with `opening`. Append the rest, and then give wire_end() what this returned. */
size_t wire_begin(struct fb_buffer *out, const char *opening);
void wire_end(struct fb_buffer *out, size_t start);

void wire_printf(struct fb_buffer *out, const char *format, ...) FB_PRINTF(2, 3);

/* wire_put() appends the low `size` bytes of a number, and wire_get() reads them. `size` is at most
 * 4. */
void wire_put(struct fb_buffer *out, uint32_t number, size_t size);
uint32_t wire_get(const void *bytes, size_t size);

/* Appends at most `most` bytes of `text`, as UTF-8 with no markup and no control characters other
 * than `newline`. */
void wire_put_text(struct fb_buffer *out, const char *text, const char *newline, size_t most);

/* A question for the player to answer, under the lines of `reason`. Either may be empty. */
void wire_query(struct fb_buffer *out, const char *reason, const char *question, bool secret);

/* A packet for the client's message pane. */
void wire_message(struct fb_buffer *out, enum tone tone, const char *text);

#endif
