/* tiles.h - pictures for faces that have none, drawn from their names, traits and colours. */
#ifndef SERVER_NET_ART_TILES_H
#define SERVER_NET_ART_TILES_H

#include "server/view/faces.h"

/* Writes a PNG, always the same for the same face. Returns its size, or 0 if memory or room ran
 * out. */
size_t tile_draw(const struct face *face, void *png, size_t room);

#endif
