/* ear.h - magic ears, which send when a password is said nearby. Their `msg` has lines of the form
 * `@match A|B`, each followed by its reply. */
#ifndef SERVER_RULES_EAR_H
#define SERVER_RULES_EAR_H

#include "server/rules/behaviour.h"

extern const struct behaviour ear_behaviour;

#endif
