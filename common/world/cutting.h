/* cutting.h - writing long lists of objects as pieces, a little at a time. Loop thread only.
 *
 * Capturing a checkpoint must take one pass of the loop, or it would not show one tick's state. So
 * the bulk is written beforehand, and the capture writes only references and short remainders. */
#ifndef COMMON_WORLD_CUTTING_H
#define COMMON_WORLD_CUTTING_H

#include "common/site/pieces.h"

enum cut_result { CUT_DONE, CUT_PAUSED, CUT_NO_MEMORY };

/* Adds pieces to `out` for the changed squares and for the holders that the host has named. It
 * pauses after about `budget` objects, and the next call finds what is left. */
enum cut_result fbi_cut_changes(struct fb_world *world, struct checkpoint *out, size_t budget);

/* Has fbi_cut_changes() look at what a transient object holds. If memory ran out, it will not. */
void fbi_cut_holder_later(struct fb_world *world, struct fb_object *holder);

/* Appends a list as the store keeps it, with a reference for each of its pieces. */
struct list_summary fbi_write_with_pieces(const struct fb_world *world, struct fb_buffer *out,
                                          struct fb_object *top);

#endif
