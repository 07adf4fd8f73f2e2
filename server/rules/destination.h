/* destination.h - which map an exit or a teleporter leads to. Loop thread only. */
#ifndef SERVER_RULES_DESTINATION_H
#define SERVER_RULES_DESTINATION_H

#include <firebreak/site.h>

/* `exit` is on a map. Returns NULL if it names no map, if the map is of a kind that this server
 * does not make, or if memory ran out. */
struct fb_site *destination_site(struct fb_world *world, const struct fb_object *exit);

/* If it leads to a map that Crossfire makes on demand, the word for that kind of map; else NULL. */
const char *destination_unsupported_kind(const struct fb_object *exit);

#endif
