/* fake_connection.h - stands in for connection.c, so that a protocol is fuzzed with no socket. */
#ifndef TEST_FUZZ_FAKE_CONNECTION_H
#define TEST_FUZZ_FAKE_CONNECTION_H

#include "server/net/crossfire/crossfire.h"

/* Gives the bytes to a new session in the playground, and ends it. What it sent goes in `sent`. */
void fake_connection_run(struct protocol (*make)(struct pictures *pictures), const uint8_t *data,
                         size_t size, struct fb_buffer *sent);

/* Requires that a packet begins with a word, and that a message has no markup or controls. */
void require_sound_packet(const char *packet, size_t size);

#endif
