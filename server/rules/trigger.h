/* trigger.h - triggers, which send a push when they are applied, and a release `exp` ticks later.
 * In between they are sprung, and cannot be used. The other sprung types share that timer. */
#ifndef SERVER_RULES_TRIGGER_H
#define SERVER_RULES_TRIGGER_H

#include "server/rules/behaviour.h"

extern const struct behaviour trigger_behaviour;

bool trigger_is_sprung(const struct fb_object *head);

/* Starts the timer, takes the value, and sends it. */
void trigger_spring(struct game *game, struct fb_object *head, bool is_push);

/* For the rows of sprung types. trigger_count_down() is trigger_run() without the release, and
 * returns whether the time is up. */
double trigger_pace(const struct game *game, const struct fb_object *head);
void trigger_run(struct game *game, struct fb_object *head);
bool trigger_count_down(struct game *game, struct fb_object *head);

#endif
