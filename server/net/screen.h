/* screen.h - what a graphical client is showing, and what has changed since. Loop thread only.
 *
 * A protocol keeps a screen for each client. Whenever it is ready to send, it asks for the changes
 * and encodes them; it never compares anything itself. The changes are measured from what was last
 * asked for, so a tick that is skipped for a slow client loses nothing. */
#ifndef SERVER_NET_SCREEN_H
#define SERVER_NET_SCREEN_H

#include "server/player/player.h"
#include "server/view/view.h"

enum item_list { LIST_FLOOR, LIST_PACK, LIST_CONTAINER, ITEM_LISTS };

/* Each list is gone through every tick, so a hoard must not cost without limit. Typed commands
 * reach whatever is left out. */
enum { LONGEST_ITEM_LIST = 200 };

/* Start from all zeroes, and call screen_reset_map(). It owns nothing. */
struct screen {
    int width, height;      /* Of the map, in squares. */
    struct fb_place centre; /* The site is NULL if the client must start afresh. */
    struct layers squares[VIEW_SIDE][VIEW_SIDE]; /* All zeroes for one that is out of sight. */

    /* All that those were worked out from. Most updates find it the same, and stop there. */
    uint16_t summaries[VIEW_SIDE][VIEW_SIDE];
    int darkness, glow;

    size_t longest_floor_list;        /* At most LONGEST_ITEM_LIST, for which 0 stands too. */
    uint32_t body_tag, container_tag; /* 0 for none. */
    uint64_t digests[ITEM_LISTS];
    struct health health;
};

/* Sets the size of the map, at most VIEW_SIDE each way, and has all of it sent again. */
void screen_reset_map(struct screen *screen, int width, int height);

/* The client applies these in order: it clears its map, or scrolls it, and then sets the squares.
 */
struct map_changes {
    bool cleared;
    int scroll_x, scroll_y;
    size_t count;
    struct square_change {
        uint8_t x, y;
        uint8_t layers; /* A bit for each layer whose face has changed. */
        bool light;     /* Whether its light has. */

        /* In the screen, so good until its next update. NULL if the square has gone out of sight.
         */
        const struct layers *now;
    } squares[VIEW_SIDE * VIEW_SIDE];
};

/* The objects are borrowed until the end of the tick. */
struct item_changes {
    bool new_body; /* At first, and after the server has changed its allocator. */
    bool health;
    uint32_t closed_tag; /* A container that is no longer open, or 0. */
    struct listed_items {
        bool changed;    /* If so, this replaces the client's list. */
        uint32_t holder; /* Its tag, or 0 for the floor. */
        size_t count;
        struct fb_object *heads[LONGEST_ITEM_LIST];
        uint32_t tags[LONGEST_ITEM_LIST];
    } lists[ITEM_LISTS];
};

/* Both bring the screen up to date with a player who has a body, and fill in what that changed. The
 * second returns false, with nothing changed, if memory ran out. */
void screen_update_map(struct screen *screen, const struct player *player,
                       struct map_changes *changes);
bool screen_update_items(struct screen *screen, const struct player *player,
                         struct item_changes *changes);

#endif
