/* map_operands.h - the maps that a command line names. */
#ifndef SERVER_CLI_MAP_OPERANDS_H
#define SERVER_CLI_MAP_OPERANDS_H

#include <firebreak/folder.h>

struct map_operands {
    struct fb_map_list maps;
    bool has_folder; /* Some are there only because their folder was named. */
};

/* An operand is a map path, a map's file or a folder of either kind. It may be as `check` prints
 * it, with `:LINE:` after it. One that is none of these is kept, for its load to report. With a
 * folder among them the maps are sorted, and none is there twice. Free `maps` even on failure. */
bool map_operands_read(struct map_operands *result, const struct fb_folder *folder,
                       char *const *operands, size_t count, struct fb_error *error);

/* Removes from `maps` those that any of `names` stands for. Each is a folder or a map, spelt as an
 * operand is. Fails with FB_INVALID if one of them stands for none of the world's maps. */
bool map_operands_exclude(struct fb_map_list *maps, const struct fb_folder *folder,
                          const char *const *names, size_t count, struct fb_error *error);

#endif
