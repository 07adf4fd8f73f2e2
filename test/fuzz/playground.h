/* playground.h - a game in the tiny world, for the fuzzers that play.
 *
 * Each game starts from the same state and runs on one thread, so an input does the same whatever
 * ran before it. The operator's token is "token". Two characters are stored, both with the password
 * "secret": Ann, and Old, whose hash is an imported one. */
#ifndef TEST_FUZZ_PLAYGROUND_H
#define TEST_FUZZ_PLAYGROUND_H

#include "server/game.h"
#include "server/net/art/pictures.h"
#include "server/net/connection.h"
#include "test/fuzz/fuzz.h"

struct game *playground_open(void);

/* Returns false, and does nothing, once the game has had its share of ticks or is shut down. */
bool playground_tick(void);

/* Dismisses the players, and requires that everything is saved. */
void playground_close(void);

/* Plays a whole game, in which one client sends `input` by `protocol` and then hangs up. No socket
 * is used. What the client is sent goes in `sent`. */
void playground_connect(struct protocol protocol, struct span input, struct fb_buffer *sent);

/* The same for Crossfire's protocol. A mutation would seldom keep a packet's length right, so each
 * line of `input` that begins with a small letter is a packet, and `put_header` writes what goes
 * before it. Any other line is sent as it is, with its newline. */
void playground_send_packets(struct protocol (*make)(struct pictures *pictures),
                             void (*put_header)(struct fb_buffer *out, size_t size),
                             struct span input, struct fb_buffer *sent);

/* Requires that a packet begins with a word, and that one of text has no markup or controls. */
void require_sound_packet(const char *packet, size_t size);

#endif
