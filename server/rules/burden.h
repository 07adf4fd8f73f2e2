/* burden.h - whether what lies on a button or a pedestal holds it down. Loop thread only. */
#ifndef SERVER_RULES_BURDEN_H
#define SERVER_RULES_BURDEN_H

#include "server/rules/behaviour.h"

/* Whether the things above it that its `move_on` covers weigh at least its `weight`. */
bool burden_is_heavy(const struct fb_object *part, enum counted counted);

/* Whether one of those things is what its `slaying` names: a race, a key, or `player`. */
bool burden_is_named(const struct fb_object *part, enum counted counted);

/* The weight of those things in grams. Counting stops once it passes `enough`. */
double burden_grams(const struct fb_object *part, enum counted counted, double enough);

#endif
