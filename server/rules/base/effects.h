/* effects.h - the queue of what has happened that may set mechanisms off. Loop thread only.
 *
 * These calls only take note, so they are safe while the caller is going through a square's
 * objects. dispatch_effects(), in server/rules/turns.c, carries the effects out. It runs after
 * every command and turn, so no effect waits here between ticks. If memory runs out, an effect is
 * lost. */
#ifndef SERVER_RULES_BASE_EFFECTS_H
#define SERVER_RULES_BASE_EFFECTS_H

#include "server/player/game_state.h"

enum effect_kind {
    EFFECT_SIGNAL,
    EFFECT_ARRIVAL,
    EFFECT_LEAVING,
    EFFECT_PLAYER_MOVED,
    EFFECT_PLAYER_PUSHED,
    EFFECT_START,
};

struct effect {
    enum effect_kind kind;
    struct fb_place place;
    struct fb_handle thing; /* All zeroes if the effect is about no one object. */
    int32_t group;
    bool is_push, by_weight;
    unsigned depth; /* How many effects led to it. */
};

/* Sends a push or a release to the sender's group. A sender with no `connected` sends nothing. */
void effect_signal(struct game *game, const struct fb_object *sender, bool is_push);

/* Like effect_signal(), for a button or a pedestal. */
void effect_signal_by_weight(struct game *game, const struct fb_object *sender, bool is_push);

/* `thing` has been put on the square that it is on. */
void effect_arrival(struct game *game, struct fb_object *thing);

/* `thing` is about to be taken off its square, or destroyed. */
void effect_leaving(struct game *game, struct fb_object *thing);

/* A player has put any number of things down on the square that `body` is on. */
void effect_drop(struct game *game, const struct fb_object *body);

/* A body has been put on its square by something other than the player's own step. */
void effect_player_moved(struct game *game, struct fb_object *body);

/* A body is to go to x,y on its map, if the player could step there. */
void effect_player_pushed(struct game *game, struct fb_object *body, int x, int y);

/* A mechanism on a map is new, or has begun to need turns. */
void effect_start(struct game *game, struct fb_object *mechanism);

/* Takes the oldest effect from one of the game's two queues. Returns false if that is empty. */
bool effects_take(struct effect_queue *queue, struct effect *effect);

void effects_free(struct game *game);

#endif
