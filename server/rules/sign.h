/* sign.h - things with writing on them: books, and signs. A sign is also read by stepping there,
 * and speaks to its whole map on a signal. */
#ifndef SERVER_RULES_SIGN_H
#define SERVER_RULES_SIGN_H

#include "server/rules/behaviour.h"

extern const struct behaviour sign_behaviour, book_behaviour;

/* Shows the player any object's `msg`, unless it has none or that is a script for a dialogue. */
void show_message(struct player *player, const struct fb_object *object);

#endif
