/* visitors.h - the players near one map during one tick, sorted by square so that an actor finds
 * those around it without going through the whole crowd. Loop thread only. */
#ifndef SERVER_RULES_VISITORS_H
#define SERVER_RULES_VISITORS_H

#include "server/player/player.h"

/* The position is given from the map's corner, and may lie beyond its edges. */
struct visitor {
    struct player *player;
    struct fb_handle body;
    int x, y;
};

typedef ARRAY(struct visitor) visitor_array;

/* Call it after the last push, and before a search. */
void visitors_sort(visitor_array *visitors);

/* Steps through the squares in a box that have visitors. */
struct visitor_search {
    int left, top, right, bottom;      /* All four are within the box. */
    const struct visitor *first, *end; /* The visitors on the square that was last found. */
};

struct visitor_search visitors_around(int x, int y, int radius);

/* Returns false when there is no further square. */
bool visitors_next_square(const visitor_array *visitors, struct visitor_search *search);

/* The visitor in the box who has this body, or NULL. */
const struct visitor *visitors_find(const visitor_array *visitors, struct visitor_search search,
                                    struct fb_handle body);

#endif
