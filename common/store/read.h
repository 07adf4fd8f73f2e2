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
    bool
        has_squares; /* Or may have, or has anything aside. Only fbi_store_read_maps() sets this. */
    bool has_aside;  /* Only fbi_store_read_map() sets this. */
};

/* A row of `squares`, of `bases` or of `aside`. */
struct stored_square {
    int x, y;
    enum lasting lasting;
    bool stale;      /* A square: the map has been reset since it was written. */
    bool is_covered; /* A base: a multi-part object had a tail there that is a wall. */
    bool damaged;    /* It or a piece of it fails its checksum, so none of it can be trusted. */
    struct span objects;

    /* Of what is aside: the source's object that `objects` are play's version of. With no objects,
     * play has removed it. If it is empty, the objects lay loose on the square. */
    struct span base;
    bool has_things; /* Those objects include things that play added. */
    bool has_moved;  /* The source has moved the object to this square, where a reset renews it. */
};

/* A visitor borrows its row for the call. It returns false to stop, having set the error. */
typedef bool map_visitor(void *context, const struct stored_map *map);
typedef bool square_visitor(void *context, const struct stored_square *square);

bool fbi_store_read_maps(struct store *store, map_visitor *visit, void *context,
                         struct fb_error *error);

/* Sets `*map`, but for its path, to all zeroes if the store has no such map. */
bool fbi_store_read_map(struct store *store, const char *path, struct stored_map *map,
                        struct fb_error *error);

/* Each visits the rows of one map, as of one commit. The first two go by position. */
bool fbi_store_read_squares(struct store *store, const char *path, square_visitor *visit,
                            void *context, struct fb_error *error);
bool fbi_store_read_bases(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error);
bool fbi_store_read_aside(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error);

/* For the writer. They visit the path of each map that has a square with no base, and the positions
 * of one map's such squares. */
bool fbi_store_read_baseless_maps(struct store *store, map_visitor *visit, void *context,
                                  struct fb_error *error);
bool fbi_store_read_baseless_squares(struct store *store, const char *path, square_visitor *visit,
                                     void *context, struct fb_error *error);

/* Only for the writer. Copies damaged rows of `maps` to `damaged`, and clears their deadlines.
 * Calls fbi_store_repair_details() too. */
bool fbi_store_repair_maps(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error);

#endif
