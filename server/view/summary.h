/* summary.h - all that a view needs of a square, and a table of those met so far. Loop thread only.
 *
 * With many players, each one's surroundings have left the processor's cache since the last tick,
 * and fetching their objects again would be most of what a step costs. But most squares look alike,
 * so a world of millions has few different summaries. Each summary has a number, which the map
 * keeps as the square's note until the square changes. */
#ifndef SERVER_VIEW_SUMMARY_H
#define SERVER_VIEW_SUMMARY_H

#include <firebreak/site.h>

#include "server/view/layers.h"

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

#endif
