/* gate.h - gates, which signals open and shut. Under `game.gates: walk` one also opens when it is
 * walked into. */
#ifndef SERVER_RULES_GATE_H
#define SERVER_RULES_GATE_H

#include "server/rules/behaviour.h"

extern const struct behaviour gate_behaviour;

/* The rest is shared with timed gates. This moves a gate one frame toward its goal, and returns
 * whether it is there. */
bool gate_move(struct game *game, struct fb_object *gate);

bool gate_stands_open(const struct game *game, const struct fb_object *gate);

/* For the row: `open` and `wake`. */
bool gate_open_by_hand(struct player *player, struct fb_object *gate);
void gate_match_tails(const struct contact *contact);

#endif
