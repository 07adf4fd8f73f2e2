/* draw.h - text and views as a terminal shows them: safe, coloured, and with CRLF line ends. */
#ifndef SERVER_NET_DRAW_H
#define SERVER_NET_DRAW_H

#include <firebreak/buffer.h>

#include "server/player/front.h"

void draw_text(struct fb_buffer *out, enum tone tone, const char *text, bool colour);

/* Each square is two columns wide, and a legend stands beside them. It all fits 80 columns. */
void draw_view(struct fb_buffer *out, const struct view *view, bool colour);

#endif
