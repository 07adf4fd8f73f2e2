/* details.h - what the store knows besides objects: its seed, and the details of each map.
 *
 * A source may build a map from these. Any connection can read them; CHANGE_DETAILS and
 * CHANGE_RESET write them. A store of format 1 has the seed 0 and no details. */
#ifndef COMMON_STORE_DETAILS_H
#define COMMON_STORE_DETAILS_H

#include "common/store/store.h"

#include <stdint.h>

struct map_details {
    const char *path;
    const char *parameters;  /* What its source needs in order to build it again. May be empty. */
    const char *reset_group; /* Empty if it resets alone. */
    int64_t resets;          /* How many resets have been counted. */
};

/* It borrows the row for the call, and returns false to stop, having set the error. */
typedef bool details_visitor(void *context, const struct map_details *details);

/* Visits the details of `path` if it has any, or those of every map if `path` is NULL. */
bool fbi_store_read_details(struct store *store, const char *path, details_visitor *visit,
                            void *context, struct fb_error *error);

/* A random number, chosen when the store was made or upgraded. */
bool fbi_store_read_seed(struct store *store, uint64_t *seed, struct fb_error *error);

/* Only for the writer. Copies a damaged seed or damaged details to `damaged`. Nothing could stand
 * in for them, so they stay in use as they now read. */
bool fbi_store_repair_details(struct store *store, const struct fb_warning_sink *warnings,
                              struct fb_error *error);

#endif
