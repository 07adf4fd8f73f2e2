/* telnet.h - the protocols that carry lines of text, and how text and views are drawn for a
 * terminal. Loop thread only. */
#ifndef SERVER_NET_TELNET_H
#define SERVER_NET_TELNET_H

#include <firebreak/buffer.h>

#include "server/net/connection.h"
#include "server/player/player.h"

/* For telnet, MUD clients and nc. A prompt ends in GA (RFC 854), or in EOR if the client accepts
 * that (RFC 885), or in nothing if it only suppresses GA (RFC 858). The server echoes for a client
 * that asks it to (RFC 857). No client has to answer any negotiation. */
extern const struct protocol telnet_protocol;

/* For the terminal of `firebreak play`: no login and no prompts, as that terminal has its own. */
extern const struct protocol console_protocol;

/* Appends a message as a terminal shows it: safe, coloured, and with CRLF line ends. If memory runs
 * out, this and draw_view() set `out->failed`. */
void draw_text(struct fb_buffer *out, enum tone tone, const char *text, bool colour);

/* Each square is two columns wide, and a legend stands beside them. It all fits 80 columns. */
void draw_view(struct fb_buffer *out, const struct view *view, bool colour);

#endif
