/* details.h - what the store knows besides objects: its seed, and the details of each map.
 *
 * A map has details if it is a level, is in a reset group, or has used its seed. Any connection can
 * read them, and CHANGE_DETAILS writes them. A store of format 1 has the seed 0 and no details. */
#ifndef COMMON_STORE_DETAILS_H
#define COMMON_STORE_DETAILS_H

#include "common/store/store.h"

#include <stdint.h>

/* Where levels have their map paths. */
#define LEVELS_FOLDER "/random"

struct map_details {
    const char *path;
    const char *level_key;   /* Empty if it is no level. */
    const char *parameters;  /* What a level's source needs in order to build it again. */
    const char *reset_group; /* Empty if it resets alone. */
    int64_t resets;          /* How many resets have been counted. */
};

/* It borrows the row for the call, and returns false to stop, having set the error. */
typedef bool details_visitor(void *context, const struct map_details *details);

/* Visits the details of `path` if it has any, or those of every map if `path` is NULL. */
bool fbi_store_read_details(struct store *store, const char *path, details_visitor *visit,
                            void *context, struct fb_error *error);

/* False too if its details cannot be read. */
bool fbi_store_is_level(struct store *store, const char *path);

struct world_details {
    uint64_t seed;      /* A random number, chosen when the store was made or upgraded. */
    int64_t last_level; /* No level has had a higher number. */
};

bool fbi_store_read_world(struct store *store, struct world_details *details,
                          struct fb_error *error);

/* Whether the map's reset fell due before the wall time `before`. In a reset group, that of every
 * member must have. */
bool fbi_store_is_overdue(struct store *store, const char *path, int64_t before, bool *is_overdue,
                          struct fb_error *error);

/* Every read between these two sees the same checkpoint. Call the second after a failure too. */
bool fbi_store_begin_reading(struct store *store, struct fb_error *error);
void fbi_store_end_reading(struct store *store);

/* Only for the writer. Copies a damaged seed or damaged details to `damaged`. Nothing could stand
 * in for them, so they stay in use as they now read. */
bool fbi_store_repair_details(struct store *store, const struct fb_warning_sink *warnings,
                              struct fb_error *error);

#endif
