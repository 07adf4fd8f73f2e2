/* view.h - what a player can see. Loop thread only. */
#ifndef SERVER_VIEW_VIEW_H
#define SERVER_VIEW_VIEW_H

#include <firebreak/site.h>

#include "server/view/faces.h"

#include <stdbool.h>
#include <stdint.h>

/* -------------------------------------------------------------------------------------------------
 * All that a view needs of a square, and a table of those met so far.
 *
 * With many players, each one's surroundings have left the processor's cache since the last tick,
 * and fetching their objects again would be most of what a step costs. But most squares look alike,
 * so a world of millions has few different summaries. Each summary has a number, which the map
 * keeps as the square's note until the square changes. */

/* It has no padding, so summaries are compared as bytes. */
struct summary {
    struct layers layers;
    struct symbol symbol; /* Of what stands out most. It is all zeroes on a bare square. */
    bool opaque, has_exit;
};

enum {
    /* The summary for where no map is. It is opaque, and otherwise all zeroes. */
    NO_SQUARE = 0,
    /* A full table gives new summaries numbers that last only until this many more are read. */
    TEMPORARY_SUMMARIES = 1024,
};

/* The archetypes must outlive it. It keeps up to `most` summaries, or as many as notes can number,
 * and takes memory only as it fills. Returns NULL if memory ran out. */
struct summaries *summaries_create(const struct fb_archetypes *archetypes, size_t most);
void summaries_free(struct summaries *summaries); /* Accepts NULL. */

/* These last as long as the table. The first is indexed by number. */
const struct summary *summaries_items(const struct summaries *summaries);
struct faces *summaries_faces(const struct summaries *summaries);

/* Writes the number of each square of a patch that has a map. The square x,y from the patch's own
 * corner goes to numbers[x * stride + y]. */
void summaries_read(struct summaries *summaries, const struct fb_patch *patch, uint16_t *numbers,
                    size_t stride);

/* -------------------------------------------------------------------------------------------------
 * Line of sight on a small grid of bits. It knows nothing of maps, and keeps no state.
 *
 * Sight is symmetric: of two open squares, each can be seen from the other or neither can. */

/* A bit per square: square x,y is bit y of column x. */
struct grid {
    uint32_t columns[32];
};

static inline bool grid_has(const struct grid *grid, int x, int y)
{
    return grid->columns[x] >> y & 1;
}

static inline void grid_add(struct grid *grid, int x, int y)
{
    grid->columns[x] |= UINT32_C(1) << y;
}

/* The squares that are seen from x,y, walls among them. The view reaches as far east and south as
 * the grid's edge lies west and north, so neither coordinate may be over 15. */
struct grid sight_from(const struct grid *walls, int x, int y);

/* -------------------------------------------------------------------------------------------------
 * What a player can see: the squares around, across tile edges, in line of sight.
 * A view lasts only until the next one is made. */

enum { SIGHT_RADIUS = 12, VIEW_SIDE = 2 * SIGHT_RADIUS + 1 };

/* Squares are counted from the north-west, so the viewer stands on radius_x,radius_y. */
struct view {
    const struct fb_object *viewer;
    int radius_x, radius_y;
    const struct summary *summaries;
    uint16_t squares[VIEW_SIDE][VIEW_SIDE]; /* Indices into those, by x and then y. */
    struct grid seen;
};

/* Each radius is at most SIGHT_RADIUS. */
void view_make(struct view *view, struct summaries *summaries, const struct fb_object *viewer,
               int radius_x, int radius_y);

/* The view in pictures, each with its light, which is 0 where nothing can be made out. */
void view_light(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE]);

#endif
