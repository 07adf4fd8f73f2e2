/* screen.h - what a graphical client is showing, and what has changed since. Loop thread only.
 *
 * A protocol keeps a screen for each client. Whenever it is ready to send, it asks for the changes
 * and encodes them; it never compares anything itself. The changes are measured from the last time
 * that it asked, so a tick that is skipped for a slow client loses nothing. */
#ifndef SERVER_NET_SCREEN_H
#define SERVER_NET_SCREEN_H

#include "server/player/player.h"
#include "server/view/view.h"

/* LIST_OUTER is for an open container that lies inside others. A client must have it in some list,
 * so this list has it alone, as the contents of the outermost. */
enum item_list { LIST_FLOOR, LIST_PACK, LIST_OUTER, LIST_CONTAINER, ITEM_LISTS };

/* Each list is gone through in every tick, so its length must be limited. Typed commands can still
 * reach whatever is left out. */
enum { LONGEST_ITEM_LIST = 200 };

/* Start from all zeroes, and call screen_reset_map(). It owns nothing. */
struct screen {
    int width, height;          /* Of the map, in squares. */
    struct fb_place centre;     /* The site is NULL if the client must start afresh. */
    int scrolled_x, scrolled_y; /* In all, since the map was last cleared. */
    struct layers squares[VIEW_SIDE][VIEW_SIDE]; /* All zeroes for a square that is out of sight. */

    /* What `squares` was worked out from. Most updates find these unchanged, and stop there. */
    uint16_t summaries[VIEW_SIDE][VIEW_SIDE];
    int darkness, glow;

    size_t longest_floor_list;        /* At most LONGEST_ITEM_LIST. 0 means that limit too. */
    uint32_t body_tag, container_tag; /* 0 for none. */
    uint64_t digests[ITEM_LISTS];
    struct health health;
};

/* Sets the size of the map, at most VIEW_SIDE each way, and has all of it sent again. */
void screen_reset_map(struct screen *screen, int width, int height);

/* The client applies these in order: it clears its map, or scrolls it, and then sets the
 * squares. */
struct map_changes {
    bool cleared;
    int scroll_x, scroll_y;
    size_t count;
    struct square_change {
        uint8_t x, y;
        uint8_t layers; /* A bit for each layer whose face has changed. */
        bool light;     /* Whether its light has changed. */

        /* Points into the screen, and is valid until its next update. NULL if the square has gone
         * out of sight. */
        const struct layers *now;
    } squares[VIEW_SIDE * VIEW_SIDE];
};

/* The objects are borrowed until the end of the tick. */
struct item_changes {
    bool new_body; /* The player has a first body, or a new one, as after a change of allocator. */
    bool health;
    uint32_t closed_tag; /* A container that is no longer open, or 0. */
    struct listed_items {
        bool changed;    /* If so, this replaces the client's list. */
        uint32_t holder; /* The tag of what holds the list, or 0 for the floor. */
        size_t count;
        struct fb_object *heads[LONGEST_ITEM_LIST];
        uint32_t tags[LONGEST_ITEM_LIST];
    } lists[ITEM_LISTS];
};

/* Both bring the screen up to date with a player who has a body, and fill in `changes`.
 * screen_update_items() returns false, with nothing changed, if memory ran out. */
void screen_update_map(struct screen *screen, const struct player *player,
                       struct map_changes *changes);
bool screen_update_items(struct screen *screen, const struct player *player,
                         struct item_changes *changes);

#endif
