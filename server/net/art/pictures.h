/* pictures.h - a PNG for every face: the world's own, or else one that is drawn on first use.
 * Loop thread only. */
#ifndef SERVER_NET_ART_PICTURES_H
#define SERVER_NET_ART_PICTURES_H

#include <firebreak/folder.h>

#include "server/base/log.h"
#include "server/view/faces.h"

/* Reads the world's pictures, if it has any. Returns NULL on failure. `warnings` may be NULL. */
struct pictures *pictures_open(const struct fb_folder *folder,
                               const struct fb_warning_sink *warnings, struct fb_error *error);
void pictures_close(struct pictures *pictures); /* Accepts NULL. */

/* Logs one line if pictures are missing: now if the archetypes show it, or else when a map first
 * names such a face. The log must outlive `pictures`. */
void pictures_report_missing(struct pictures *pictures, const struct fb_folder *folder,
                             struct log *log);

/* Whether every archetype that has a face says how to draw it, so that no pictures are needed. */
bool pictures_are_optional(const struct fb_archetypes *archetypes);

/* The picture lasts as long as `pictures`. Its `png` is NULL if memory ran out. */
struct picture pictures_find(struct pictures *pictures, const struct face *face);

/* -------------------------------------------------------------------------------------------------
 * Reading a world's pictures: crossfire.0, a tar archive, or a tree's PNGs. */

struct picture {
    const void *png;
    size_t size;
};

struct picture_sink {
    /* Borrows its arguments for the call. Returns false if memory ran out. */
    bool (*add)(void *context, const char *face, struct picture picture);
    void *context;
    const struct fb_warning_sink *warnings; /* Told of each PNG file that cannot be used. */
};

/* A face may come more than once, and then the last counts. */
bool picture_files_read(const struct fb_folder *folder, const struct picture_sink *sink,
                        struct fb_error *error);

/* -------------------------------------------------------------------------------------------------
 * Pictures for faces that have none, drawn from their names, traits and colours. */

/* Writes a PNG, always the same for the same face. Returns its size, or 0 if memory or room ran
 * out. */
size_t tile_draw(const struct face *face, void *png, size_t room);

#endif
