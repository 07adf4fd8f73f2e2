/* change.h - marking what the next checkpoint must save. Loop thread only. */
#ifndef COMMON_EDIT_CHANGE_H
#define COMMON_EDIT_CHANGE_H

#include <firebreak/world.h>

/* Retires the pieces that cover the object, and marks any square that it is on, at whatever depth.
 * Call it before an object changes or leaves, and after one arrives. */
void fbi_object_note_change(struct fb_world *world, struct fb_object *object);

#endif
