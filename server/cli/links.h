/* links.h - checking where a map leads: its tile links, its exits and its enter square. */
#ifndef SERVER_CLI_LINKS_H
#define SERVER_CLI_LINKS_H

#include <firebreak/loader.h>

struct links;

/* The checker loads the destination maps with a loader of its own. Returns NULL on failure. */
struct links *links_open(const struct fb_folder *folder, struct fb_heap *heap,
                         struct fb_error *error);
void links_close(struct links *links);

/* Call these from the line observer of the maps that are to be checked. */
void links_observe_header(struct links *links, const char *text, unsigned line);
void links_observe_object(struct links *links, const struct fb_object *object, unsigned line);

/* Checks the map that was observed last, and forgets what was observed. If that map failed to load,
 * pass NULL. */
void links_check(struct links *links, const struct fb_map *map,
                 const struct fb_warning_sink *warnings);

#endif
