/* folder.h - a world's files: its archetypes, and the folder that its maps are in.
 * Any thread may use an open folder, except while a source is being added to it; see source.h. */
#ifndef FIREBREAK_FOLDER_H
#define FIREBREAK_FOLDER_H

#include <firebreak/archetype.h>
#include <firebreak/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_folder;

/* `path` holds the file `archetypes`. The maps are in its `maps` folder if it has one, and else
 * beside that file. Returns NULL on failure. `warnings` may be NULL. */
struct fb_folder *fb_folder_open(const char *path, const struct fb_warning_sink *warnings,
                                 struct fb_error *error);

/* Like fb_folder_open(), but the folder never opens a file of the store in `state`, under any name
 * or link. Closing such a file would drop the locks that this process has on it. A world keeps its
 * own folder away from its store in any case, so this is for a folder that is used beside a world
 * or without one. */
struct fb_folder *fb_folder_open_excluding(const char *path, const char *state,
                                           const struct fb_warning_sink *warnings,
                                           struct fb_error *error);

/* Like fb_folder_open_excluding(), but `path` need hold only maps. `archetypes` names a file of
 * archetypes, a folder that holds the file `archetypes`, or else an arch tree; see assets.h. Both
 * `archetypes` and `state` may be NULL. */
struct fb_folder *fb_folder_open_with_archetypes(const char *path, const char *archetypes,
                                                 const char *state,
                                                 const struct fb_warning_sink *warnings,
                                                 struct fb_error *error);

/* Frees the archetypes too, so nothing made from them may be left. Accepts NULL. */
void fb_folder_close(struct fb_folder *folder);

const struct fb_archetypes *fb_folder_archetypes(const struct fb_folder *folder);

/* The folder of the maps. A map's file is this followed by its map path. */
const char *fb_folder_maps(const struct fb_folder *folder);

/* Whether this map path has a file, even one that does not load. For a path under a source that the
 * host added, whether that source has the map. */
bool fb_folder_has(const struct fb_folder *folder, const char *map_path);

struct fb_map_list {
    char **paths; /* Sorted bytewise. */
    size_t count;
};

/* Lists the files that begin with `arch map`. A file that is empty or cut short within those words
 * is listed too, unless its name has a dot. Hidden folders, such as .git, are not searched, and
 * added sources are not asked. On success the caller frees the list. */
bool fb_folder_list(const struct fb_folder *folder, struct fb_map_list *list,
                    struct fb_error *error);
void fb_map_list_free(struct fb_map_list *list);

#ifdef __cplusplus
}
#endif

#endif
