/* sacrifice.h - what an altar asks for, and taking it. Loop thread only.
 *
 * It asks for `food` pieces of what its `slaying` names, or for money of that value. */
#ifndef SERVER_RULES_SACRIFICE_H
#define SERVER_RULES_SACRIFICE_H

#include "server/rules/behaviour.h"

enum readiness {
    ALTAR_READY,
    ALTAR_USELESS, /* Its signal would do nothing. It takes only what no player put down. */
    ALTAR_SPRUNG,
    ALTAR_SPENT,
};

/* Returns whether it has taken what it asks for from the part that something arrived on. A player
 * who dropped that there is told what came of it. What a sacrificed container held stays. */
bool sacrifice_take(const struct contact *altar, enum readiness readiness);

#endif
