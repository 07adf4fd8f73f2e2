/* outdoors.h - a plan of a world's tiled maps, made ahead of a benchmark and apart from the server,
 * so that scripted players can walk without running into things. */
#ifndef SERVER_LAB_OUTDOORS_H
#define SERVER_LAB_OUTDOORS_H

#include <firebreak/folder.h>
#include <firebreak/map.h>

#define NO_TILE SIZE_MAX

struct tile {
    const char *path;
    int width, height;
    size_t neighbours[FB_EDGES]; /* Indices, or NO_TILE. */
    size_t open_squares;
    bool *open; /* By x and then y: free to walk on, and without an exit. */
};

struct outdoors {
    struct fb_map_list maps;
    struct tile *tiles;
    size_t count;
};

/* Takes the maps that have tile links; only those under /world/ if there are any, as that is where
 * Crossfire keeps its outdoors. Free the plan even if this fails. */
bool outdoors_load(struct outdoors *outdoors, const struct fb_folder *folder,
                   struct fb_error *error);
void outdoors_free(struct outdoors *outdoors);

/* The route of one scripted player. The same start always gives the same route. */
struct random_walk {
    size_t tile;
    int x, y;
    int heading; /* 0 is north, going clockwise to 7. */
    unsigned seed;
};

/* Starts walk `number` of `count` on open ground, spreading them evenly over the tiles that have
 * room to walk. Returns false if none has. */
bool random_walk_start(struct random_walk *walk, const struct outdoors *outdoors, size_t number,
                       size_t count);

/* Takes a step, straight on where it can, and returns its command. */
const char *random_walk_step(struct random_walk *walk, const struct outdoors *outdoors);

#endif
