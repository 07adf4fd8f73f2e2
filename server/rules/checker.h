/* checker.h - checkers, which search a player for something. One that blocks lets through those
 * who satisfy it, and any checker sends when such a player sets it off. */
#ifndef SERVER_RULES_CHECKER_H
#define SERVER_RULES_CHECKER_H

#include "server/rules/behaviour.h"

extern const struct behaviour checker_behaviour;

#endif
