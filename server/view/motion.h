/* motion.h - which objects are animated all the time, such as water and monsters. Loop thread only.
 */
#ifndef SERVER_VIEW_MOTION_H
#define SERVER_VIEW_MOTION_H

#include <firebreak/object.h>

/* How many ticks each frame of the object's `animation` is shown, or 0 if it does not run by
 * itself. The frames of a gate, for one, show how far it is open. */
uint8_t motion_frame_ticks(const struct fb_object *object);

/* Whether the object may move otherwise than its archetype does. */
bool motion_is_own(const struct fb_object *object);

#endif
