/* behaviour.h - what one type of object does. Each type's file defines one of these, and types.c
 * has the table of them. Any member may be zero. Loop thread only. */
#ifndef SERVER_RULES_BEHAVIOUR_H
#define SERVER_RULES_BEHAVIOUR_H

#include "server/rules/actors.h"

/* What came of a step into something that is in the way. */
enum bump {
    BUMP_LOOK_AGAIN, /* It may have left the square, so the step is taken if it now can be. */
    BUMP_WALK_ON,    /* The step was spent on it, and the walk goes on. */
    BUMP_WALK_ENDS,  /* The step was spent on it, and the walk is over. */
};

struct behaviour {
    /* For a type that Crossfire has given two meanings: whether this row is the object's. */
    bool (*covers)(const struct fb_object *head);

    /* A player applies it. Returns false if that is of no use. */
    bool (*apply)(struct player *player, struct fb_object *head);

    /* A player has stepped onto this part of it. It must not move or destroy anything. */
    void (*arrive)(struct player *player, const struct fb_object *part);

    /* A player has stepped onto a part that `move_on` arms, and every `arrive` has run. Only the
     * topmost such object is asked. Returns whether that ends the walk. */
    bool (*carry_off)(struct player *player, struct fb_object *head);

    /* A player walks into it while it is shut. Returns whether it has opened. */
    bool (*open)(struct player *player, struct fb_object *head);

    /* A player walks into it, after everything on its square that can open has opened. */
    enum bump (*bump)(struct player *player, struct fb_object *head);
    bool explains_itself; /* Its `msg` is shown to a player whose way it blocks. */

    /* It has the energy for a turn. */
    void (*take_turn)(const struct turn *turn);
};

#endif
