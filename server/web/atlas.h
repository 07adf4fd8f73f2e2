/* atlas.h - where a world's tiled maps lie in relation to each other, and what they look like.
 *
 * A map file names only its four neighbours, so the whole is found by loading every map and
 * following the links. Maps that are linked together make a sheet. An atlas is plain data. */
#ifndef SERVER_WEB_ATLAS_H
#define SERVER_WEB_ATLAS_H

#include <firebreak/folder.h>
#include <firebreak/map.h>

#include <stdatomic.h>

/* A tile of the bundled world has this many squares a side, and so is sketched whole. */
enum { SKETCH_SIDE = 30 };

struct atlas_tile {
    const char *path;
    int width, height; /* In squares. */
    size_t sheet;      /* The index of the first tile of its sheet. */
    int column, row;   /* From the first tile of its sheet, so perhaps negative. */
    uint8_t sketch[SKETCH_SIDE][SKETCH_SIDE]; /* Row by row, in xterm's palette of 256. */
};

/* All zeroes is an empty atlas. */
struct atlas {
    struct atlas_tile *tiles; /* Sheet by sheet. */
    size_t count;
    struct fb_map_list maps; /* Owns the paths. */
};

/* Takes as long as loading every map, on a heap of its own, and leaves out those that do not load.
 * It fails soon after another thread sets `*stop`. Free the atlas either way. */
bool atlas_build(struct atlas *atlas, const struct fb_folder *folder, const atomic_bool *stop,
                 struct fb_error *error);

void atlas_free(struct atlas *atlas);

#endif
