/* treasure.h - random treasure, from a world's treasure lists.
 *
 * Nothing is rolled until the host has read the lists. docs/treasure.md has the rules.
 *
 * The lists never change once they are read, so any thread may use them. A loader or a world rolls
 * only on the thread that owns it. */
#ifndef FIREBREAK_TREASURE_H
#define FIREBREAK_TREASURE_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_loader;
struct fb_object;
struct fb_world;

/* Reads the lists that come with the archetypes; see assets.h. A world that is then opened on the
 * folder rolls treasure. If there is no file of lists, nothing is ever rolled.
 *
 * Call this at most once, before a world or a loader is opened on the folder. A failure changes
 * nothing. `warnings` may be NULL. */
bool fb_folder_read_treasures(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                              struct fb_error *error);

/* Whether a list of that name has been read. `randomitems none` names no list. Any thread. */
bool fb_folder_has_treasure(const struct fb_folder *folder, const char *list);

/* Has the loader roll treasure from now on as a world's loads do: what lies in view, at markers and
 * on shop floors. With a state folder it rolls just what a world on that store would. */
void fb_loader_roll_treasure(struct fb_loader *loader);

/* Rolls what is inside a chest, a monster or any other object that has `randomitems`, and sets that
 * key to `none`. Markers and chests within it are rolled too, unless a player put them there. Call
 * it before the contents are shown, taken or spilt, and before a chest leaves its map. The world's
 * loop thread only.
 *
 * It does nothing the second time, or without lists, or to an object that is neither on a map nor
 * inside something that is. Returns false if memory ran out, and what was not rolled can then be
 * rolled later. */
bool fb_object_roll_treasure(struct fb_world *world, struct fb_object *object);

#ifdef __cplusplus
}
#endif

#endif
