/* slide.h - the motion of gates and pits. `wc` is the frame, from 0 for open to the last for shut.
 * `value` is the goal, 1 for open, and `speed` is 0 at rest. Loop thread only. */
#ifndef SERVER_RULES_SLIDE_H
#define SERVER_RULES_SLIDE_H

#include "server/rules/mechanism.h"

/* What a signal sets: a frame every three ticks. */
#define SLIDE_SPEED 0.5

/* The last frame is 1 if it has no animation. The present one is never beyond it. */
int slide_last_frame(const struct game *game, const struct fb_object *head);
int slide_frame(const struct game *game, const struct fb_object *head);

/* Whether the signal tells it to open. */
bool slide_opens_on(const struct signal *signal);

/* Its speed if it is on its way, and else 0. */
double slide_pace(const struct game *game, const struct fb_object *head);

/* Sets its goal and its speed. From then on its motion is stored. */
void slide_begin(struct game *game, struct fb_object *head, bool opens, double speed);

enum keeping slide_keeping(const struct fb_object *head);
void slide_show(struct game *game, struct fb_object *head, int frame, enum keeping keeping);
void slide_stop(struct game *game, struct fb_object *head, enum keeping keeping);

#endif
