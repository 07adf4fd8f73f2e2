/* change.h - marking what the next checkpoint must save. Loop thread only. */
#ifndef COMMON_EDIT_CHANGE_H
#define COMMON_EDIT_CHANGE_H

#include <firebreak/object.h>

/* Marks the square that the object is on, at whatever depth. Call it before an object changes or
 * leaves, and after one arrives. It does nothing for an object that is on no map. */
void fbi_object_note_change(struct fb_object *object);

#endif
