/* read.h - reading maps and squares back from the store. */
#ifndef COMMON_STORE_READ_H
#define COMMON_STORE_READ_H

#include "common/object/key.h"
#include "common/store/checkpoint.h"
#include "common/store/store.h"

struct stored_map {
    const char *path;
    uint64_t source_hash; /* Its column is called `file_hash`. */
    int64_t reset_at;     /* Wall time, or 0 if no reset is due. */
    int64_t epoch;        /* See common/load/stray_tag.h. Its column is called `life`. */
    bool has_squares;     /* Only fbi_store_read_maps() sets this. */
};

struct stored_square {
    struct stored_map map;
    int x, y;
    enum lasting lasting;
    bool stale;   /* The map has been reset since it was written. */
    bool damaged; /* It or a piece of it fails its checksum, so none of it can be trusted. */
    struct span objects;
};

/* A visitor borrows its row for the call. It returns false to stop, having set the error. */
typedef bool map_visitor(void *context, const struct stored_map *map);
typedef bool square_visitor(void *context, const struct stored_square *square);

bool fbi_store_read_maps(struct store *store, map_visitor *visit, void *context,
                         struct fb_error *error);

/* Sets `*map`, but for its path, to all zeroes if the store has no such map. */
bool fbi_store_read_map(struct store *store, const char *path, struct stored_map *map,
                        struct fb_error *error);

/* The squares of one map, all as of the same commit. */
bool fbi_store_read_squares(struct store *store, const char *path, square_visitor *visit,
                            void *context, struct fb_error *error);

/* Only for the writer. Copies damaged rows of `maps` to `damaged`, and clears their deadlines.
 * Calls fbi_store_repair_details() too. */
bool fbi_store_repair_maps(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error);

#endif
