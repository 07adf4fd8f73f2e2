/* map.h - a grid of squares, each with a stack of objects.
 *
 * A map has one owner at a time: the thread that loads it, then the world's loop, then the thread
 * that frees it. Read its fields freely; change it only through edit.h. */
#ifndef FIREBREAK_MAP_H
#define FIREBREAK_MAP_H

#include <firebreak/object.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Limits, far above the published maps: the largest of those is 140 by 140, in 1.7 MB. */
#define FB_MAX_MAP_SIDE 32767
#define FB_MAX_MAP_AREA (2048LL * 2048)
#define FB_MAX_FILE_SIZE ((size_t)256 << 20)
#define FB_MAX_PATH 512 /* Of a map path, with its NUL. */

#define FB_MAX_DARKNESS 5 /* Pitch black. */

enum fb_edge { FB_NORTH, FB_EAST, FB_SOUTH, FB_WEST, FB_EDGES };

struct fb_map {
    const char *path;
    const char *name;            /* For display. The path, if the header gives none. */
    const char *tiles[FB_EDGES]; /* The neighbours' map paths, or NULL. */
    int width, height;
    int enter_x, enter_y; /* As the header gives them, so perhaps outside the map. */
    int reset_timeout;    /* Seconds, from 1 to 7200. */
    int darkness;         /* From 0 to FB_MAX_DARKNESS. */
    bool fixed_reset;     /* Visits do not restart the reset clock. */
    size_t objects;       /* How many it has at any depth, tails included. */
    struct fb_object ***columns;
};

static inline bool fb_map_contains(const struct fb_map *map, int x, int y)
{
    return x >= 0 && x < map->width && y >= 0 && y < map->height;
}

/* The top object of a square that the map contains, or NULL. */
static inline struct fb_object *fb_map_top(const struct fb_map *map, int x, int y)
{
    return map->columns[x][y];
}

/* Returns the next object below `object`, which is on a square, skipping plain items; or NULL. A
 * plain item can be picked up, blocks nothing, and neither acts nor is set off. On a world's map,
 * skipping a long run of them takes no longer than skipping a short one. The searches below all
 * skip plain items in this way. */
struct fb_object *fb_map_skip_items(const struct fb_object *object);

/* The lines of the map's header, such as "width 50\n", borrowed from the map. */
const char *fb_map_header(const struct fb_map *map);

/* What the map and its objects asked of their heaps, without the backend's overhead. */
size_t fb_map_bytes(const struct fb_map *map);

/* Two bytes per square in which the host may cache something, indexed by x * height + y. A square's
 * note goes back to zero whenever anything on it changes. Reading notes touches a twentieth of the
 * memory that reading the objects does. They are made on first use; NULL means memory ran out. */
uint16_t *fb_map_notes(struct fb_map *map);

/* What stops something that moves as `move_type` from entering a square, or NULL. Living things
 * always do. Of several, this is the topmost. */
struct fb_object *fb_map_obstacle(const struct fb_map *map, int x, int y, unsigned move_type);

/* Like fb_map_obstacle(), for `mover`, which moves as its `move_type` says, or else walks. Its own
 * parts do not stop it. */
struct fb_object *fb_map_obstacle_to(const struct fb_map *map, int x, int y,
                                     const struct fb_object *mover);

/* A square with a unique floor is kept whole when its map resets. */
bool fb_map_has_unique_floor(const struct fb_map *map, int x, int y);

/* Visits the actors, without looking at the squares that have none. Squares are numbered x * height
 * + y. It begins at square `from` and returns where to go on: after the square on which `visit`
 * returned false, or SIZE_MAX at the end. `visit` must not move or destroy anything. */
size_t fb_map_each_actor(struct fb_map *map, size_t from,
                         bool (*visit)(void *context, struct fb_object *actor), void *context);

/* Visits the heads of the mechanisms in the order of their squares, each square from the top down.
 * It does not look at the squares that have none. `visit` must not move or destroy anything. */
void fb_map_each_mechanism(struct fb_map *map,
                           void (*visit)(void *context, struct fb_object *mechanism),
                           void *context);

/* Whether any part of a mechanism is on a square. For most squares this reads one bit. */
bool fb_map_has_mechanism(const struct fb_map *map, int x, int y);

/* Sets `path` to the map path that `target` means when the map at `from` names it. The result is
 * absolute and holds no `.` or `..`, so it cannot leave the world. Returns false if it is too
 * long. */
bool fb_path_resolve(const char *from, const char *target, char path[FB_MAX_PATH]);

#ifdef __cplusplus
}
#endif

#endif
