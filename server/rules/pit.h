/* pit.h - pits, which signals open and shut, and which drop things near `hp`,`sp` on their map. */
#ifndef SERVER_RULES_PIT_H
#define SERVER_RULES_PIT_H

#include "server/rules/behaviour.h"
#include "server/rules/shove.h"

extern const struct behaviour pit_behaviour;

/* Drops `thing` through this part of a pit or a trapdoor, or with NULL all that lies on it. */
void pit_swallow(struct game *game, const struct fb_object *part, struct fb_object *thing,
                 enum landing landing);

#endif
