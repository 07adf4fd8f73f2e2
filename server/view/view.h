/* view.h - what a player can see: the squares around, across tile edges, in line of sight.
 *
 * The game owns one table of summaries. A view is plain data that points into that table, and is
 * valid only until the next view is made. Loop thread only. */
#ifndef SERVER_VIEW_VIEW_H
#define SERVER_VIEW_VIEW_H

#include <firebreak/site.h>

#include "server/view/faces.h"

/* -------------------------------------------------------------------------------------------------
 * Summaries. A summary is all that a view needs to know of a square.
 *
 * With many players, each player's surroundings have left the processor's cache since the last
 * tick, and fetching their objects again would be most of what a step costs. But most squares look
 * alike, so a world of millions of squares has few different summaries. Each summary has a number
 * in a table, and the map keeps that number as the square's note until the square changes. */

/* It has no padding, so summaries are compared as bytes. */
struct summary {
    struct layers layers;
    struct symbol symbol; /* Of the most prominent object. All zeroes on a bare square. */
    bool opaque, has_exit;
};

enum {
    /* The summary of a place where there is no map. It is opaque, and otherwise all zeroes. */
    NO_SQUARE = 0,
    /* Once the table is full, a new summary gets a temporary number. That number is used again
     * after this many more have been given out. */
    TEMPORARY_SUMMARIES = 1024,
};

/* The archetypes must outlive the table. It keeps up to `most` summaries, or as many as 16-bit
 * notes can number, and takes memory only as it fills. Returns NULL if memory ran out. */
struct summaries *summaries_create(const struct fb_archetypes *archetypes, size_t most);
void summaries_free(struct summaries *summaries); /* Accepts NULL. */

/* The array of summaries, indexed by number, and the table of faces. Both last as long as
 * `summaries`. */
const struct summary *summaries_items(const struct summaries *summaries);
struct faces *summaries_faces(const struct summaries *summaries);

/* Writes the summary number of each square of `patch`, whose map must be in memory. The square at
 * x,y from the patch's own corner goes to numbers[x * stride + y]. */
void summaries_read(struct summaries *summaries, const struct fb_patch *patch, uint16_t *numbers,
                    size_t stride);

/* -------------------------------------------------------------------------------------------------
 * Line of sight, on a small grid of bits.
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

/* The squares that are seen from x,y, including walls. x,y is the centre of the area that is looked
 * at, which runs from 0,0 to 2x,2y. So neither coordinate may be over 15. */
struct grid sight_from(const struct grid *walls, int x, int y);

/* -------------------------------------------------------------------------------------------------
 * Views. */

enum { SIGHT_RADIUS = 12, VIEW_SIDE = 2 * SIGHT_RADIUS + 1 };

/* Squares are counted from the north-west, so the viewer stands on radius_x,radius_y. */
struct view {
    const struct fb_object *viewer;
    int radius_x, radius_y;
    const struct summary *summaries;
    uint16_t squares[VIEW_SIDE][VIEW_SIDE]; /* Indices into `summaries`, by x and then y. */
    struct grid seen;
};

/* Each radius is at most SIGHT_RADIUS. */
void view_make(struct view *view, struct summaries *summaries, const struct fb_object *viewer,
               int radius_x, int radius_y);

/* Fills in the layers of pictures for each square of the view, with the light that falls on it. The
 * light is 0 where nothing can be made out. */
void view_light(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE]);

#endif
