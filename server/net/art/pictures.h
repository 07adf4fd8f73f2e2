/* pictures.h - a PNG for every face: the world's own, or else one that is drawn on first use.
 *
 * struct pictures owns every picture until it is closed. Loop thread only. */
#ifndef SERVER_NET_ART_PICTURES_H
#define SERVER_NET_ART_PICTURES_H

#include <firebreak/folder.h>

#include "server/base/log.h"
#include "server/view/faces.h"

#include <sys/types.h>

struct picture {
    const void *png;
    size_t size;
    off_t offset; /* Private to pictures.c: where it lies in the archive that is kept open, or 0. */
};

/* Checks the world's pictures, if it has any, and may keep one of their files open. Returns NULL on
 * failure. `warnings` may be NULL. */
struct pictures *pictures_open(const struct fb_folder *folder,
                               const struct fb_warning_sink *warnings, struct fb_error *error);
void pictures_close(struct pictures *pictures); /* Accepts NULL. */

/* The first call starts reading that file on another thread. pictures_find() must not be called
 * until this has returned true. */
bool pictures_are_ready(struct pictures *pictures);

/* Logs one line if pictures are missing: now if an archetype's face has none, or else when a map
 * first names such a face. The log must outlive `pictures`. */
void pictures_report_missing(struct pictures *pictures, const struct fb_folder *folder,
                             struct log *log);

/* Whether every archetype that has a face says how to draw it, so that no pictures are needed. */
bool pictures_are_optional(const struct fb_archetypes *archetypes);

/* The picture lasts as long as `pictures`. Its `png` is NULL if memory ran out. */
struct picture pictures_find(struct pictures *pictures, const struct face *face);

struct picture_sink {
    /* Borrows its arguments for the call. Returns false if memory ran out. */
    bool (*add)(void *context, const char *face, struct picture picture);
    void *context;
    const struct fb_warning_sink *warnings; /* Told of each PNG file that cannot be used. */
};

/* Gives `sink` each of the world's pictures, from crossfire.0, a tar archive, or a tree's PNG
 * files. A face may come more than once, and then its last picture counts. */
bool picture_files_read(const struct fb_folder *folder, const struct picture_sink *sink,
                        struct fb_error *error);

/* tiles.c: draws a PNG, which is always the same for the same face. Returns its size, or 0 if
 * memory ran out or it would not fit in `room` bytes. */
size_t tile_draw(const struct face *face, void *png, size_t room);

#endif
