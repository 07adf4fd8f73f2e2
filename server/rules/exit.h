/* exit.h - exits, which lead to a square of another map or of the same one. */
#ifndef SERVER_RULES_EXIT_H
#define SERVER_RULES_EXIT_H

#include "server/rules/behaviour.h"

extern const struct behaviour exit_behaviour;

/* The exit that `apply` takes on the square whose top is `top`, or NULL. Unlike anything else, an
 * exit works when it is invisible or under the floor. */
struct fb_object *exit_find(struct fb_object *top);

#endif
