/* unsupported.h - things that have a use in Crossfire and none here. */
#ifndef SERVER_RULES_UNSUPPORTED_H
#define SERVER_RULES_UNSUPPORTED_H

#include "server/rules/behaviour.h"

/* For receivers that do nothing here. Their row is how an altar knows that their group would not
 * give what was paid for. */
extern const struct behaviour unsupported_receiver_behaviour;

/* Whether the object holds one of Crossfire's scripts. */
bool holds_script(const struct fb_object *head);

#endif
