/* treasure.h - random treasure, from a world's treasure lists.
 *
 * Nothing is rolled until the host has read the lists. docs/treasure.md has the rules. */
#ifndef FIREBREAK_TREASURE_H
#define FIREBREAK_TREASURE_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Reads the lists that come with the archetypes; see assets.h. A world that is then opened on the
 * folder rolls treasure. If there is no file of lists, nothing is ever rolled.
 *
 * Call this at most once, before a world or a loader is opened on the folder. A failure changes
 * nothing. `warnings` may be NULL. */
bool fb_folder_read_treasures(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                              struct fb_error *error);

/* Whether a list of that name has been read. `randomitems none` names no list. Any thread. */
bool fb_folder_has_treasure(const struct fb_folder *folder, const char *list);

#ifdef __cplusplus
}
#endif

#endif
