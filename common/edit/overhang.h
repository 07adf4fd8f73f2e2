/* overhang.h - the tails of multi-part objects, which may reach past a map's edge. Loop thread
 * only.
 *
 * Only heads are stored, so such a tail is derived: it exists exactly while its head's map and the
 * map that it falls on are both usable, and any that lie between. Before a map departs, the tails
 * of the maps that reach it are removed, and afterwards those that still have a map to fall on are
 * made again. So no pointer ever leads to a map that has left, and maps need not leave together.
 * The cost is that of the map's neighbours, however many others are in memory. No published map has
 * such a tail. */
#ifndef COMMON_EDIT_OVERHANG_H
#define COMMON_EDIT_OVERHANG_H

#include <firebreak/world.h>

/* Make or remove all the tails of a head that is on a square. The first returns false if memory ran
 * out, and the head then lacks some. */
bool fbi_tails_attach(struct fb_world *world, struct fb_object *head);
void fbi_tails_remove(struct fb_world *world, struct fb_object *head);

/* Call the first while a map that is about to depart is still usable. Call the second after a map
 * has departed or arrived. A tail for which there is no memory is left out. */
void fbi_site_cut_overhangs(struct fb_site *site);
void fbi_site_mend_overhangs(struct fb_site *site);

/* For closing the world: removes every tail that lies beyond the edge of its head's map. */
void fbi_overhangs_remove(struct fb_world *world);

#endif
