/* pictures.h - a PNG for every face: the world's own, or else one that is drawn on first use.
 * Loop thread only. */
#ifndef SERVER_NET_ART_PICTURES_H
#define SERVER_NET_ART_PICTURES_H

#include <firebreak/error.h>

#include "server/view/faces.h"

/* A picture must fit in one packet. The largest of Crossfire's is 8 KiB. */
enum { LARGEST_PICTURE = 60000 };

struct picture {
    const void *png;
    size_t size;
};

/* Reads the file `crossfire.0` of a world's folder, if there is one. Returns NULL on failure, as
 * when that file is really one of the store's. `state` is NULL if there is no store. */
struct pictures *pictures_open(const char *folder, const char *state, struct fb_error *error);
void pictures_close(struct pictures *pictures); /* Accepts NULL. */

/* The picture lasts as long as `pictures`. Its `png` is NULL if memory ran out. */
struct picture pictures_find(struct pictures *pictures, const struct face *face);

#endif
