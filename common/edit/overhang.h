/* overhang.h - the tails of multi-part objects, which may reach past a map's edge. Loop thread
 * only.
 *
 * Only heads are stored, so such a tail is derived: it exists exactly while its head's map and the
 * map that it falls on are both usable. Before any map departs all of them are removed, and
 * afterwards those that still have a map to fall on are made again. So no pointer ever leads to a
 * map that has left, and maps need not leave together. No published map has such a tail. */
#ifndef COMMON_EDIT_OVERHANG_H
#define COMMON_EDIT_OVERHANG_H

#include <firebreak/world.h>

/* Make or remove all the tails of a head that is on a square. The first returns false if memory ran
 * out, and the head then lacks some. */
bool fbi_tails_attach(struct fb_world *world, struct fb_object *head);
void fbi_tails_remove(struct fb_world *world, struct fb_object *head);

/* Make or remove every tail in the world that lies beyond the edge of its head's map. */
void fbi_overhangs_attach(struct fb_world *world);
void fbi_overhangs_remove(struct fb_world *world);

/* Updates the world's list of maps that have such tails, after a map has arrived or departed. */
void fbi_site_list_overhangs(struct fb_site *site);

#endif
