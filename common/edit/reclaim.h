/* reclaim.h - freeing destroyed objects at the end of the tick. Loop thread only. */
#ifndef COMMON_EDIT_RECLAIM_H
#define COMMON_EDIT_RECLAIM_H

#include <firebreak/world.h>

/* Takes an unlinked object and its contents. They lose their handles and are flagged
 * FB_OBJECT_FREED at once, but stay readable until fbi_reclaim_now(). */
void fbi_reclaim_later(struct fb_world *world, struct fb_object *object);

void fbi_reclaim_now(struct fb_world *world);

#endif
