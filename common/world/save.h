/* save.h - capturing checkpoints, and having them committed. Loop thread only. */
#ifndef COMMON_WORLD_SAVE_H
#define COMMON_WORLD_SAVE_H

#include <firebreak/world.h>

/* Opens the store and starts its thread. It must be closed even after a failure. */
bool fbi_saving_open(struct fb_world *world, const char *state, struct fb_error *error);
void fbi_saving_close(struct fb_world *world);

/* Starts a commit if one is due and none is under way. */
void fbi_saving_tick(struct fb_world *world);

/* Writes one more slice of a large change, if the second says that one is waiting. */
void fbi_saving_poll(struct fb_world *world);
bool fbi_saving_has_work(const struct fb_world *world);

/* Commits every change, and waits for the disk. The world must have settled. */
bool fbi_saving_flush(struct fb_world *world, struct fb_error *error);

#endif
