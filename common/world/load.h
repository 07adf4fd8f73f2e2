/* load.h - one map, from its file and the store to linked objects. Any thread. */
#ifndef COMMON_WORLD_LOAD_H
#define COMMON_WORLD_LOAD_H

#include "common/format/format.h"
#include "common/store/store.h"

struct load {
    /* What is asked for. */
    const struct fb_folder *folder;
    const char *path;
    struct store *store;  /* NULL if the map has no stored squares. */
    int64_t reset_before; /* See struct fb_loader_options. */
    bool without_world;
    struct read_context context; /* Its name and archetypes are filled in by the load. */

    /* What came of it. */
    struct map *map;
    bool was_stored;
    bool was_edited;   /* The file has changed, so the stored squares must all be replaced. */
    bool found_damage; /* Some stored squares were skipped, and must be set aside. */
};

/* On failure there is no map, and nothing is left allocated. */
bool fbi_load(struct load *load);

/* Applies the stored squares to `load->map`, which has no tails yet. */
bool fbi_restore(struct load *load);

/* If the object has strayed to `here` from another map, returns that map's path; see strays.c. */
const char *fbi_stray_home(const struct fb_object *object, const char *here, int64_t *life);

/* What a reset would do to a square as it now stands. */
enum lasting fbi_square_lasting(const struct map *map, int x, int y);

#endif
