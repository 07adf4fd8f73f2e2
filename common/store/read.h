/* read.h - reading maps and squares back from the store. */
#ifndef COMMON_STORE_READ_H
#define COMMON_STORE_READ_H

#include "common/object/key.h"
#include "common/store/commit.h"
#include "common/store/store.h"

#include <stdint.h>

struct stored_map {
    const char *path;
    uint64_t source_hash; /* Its column is called `file_hash`. */
    int64_t reset_at;     /* Wall time, or 0 if no reset is due. */
    int64_t epoch;        /* See common/load/load.h. Its column is called `life`. */
    bool has_squares;     /* Or things set aside. Only fbi_store_read_maps() sets this. */
    bool has_aside;       /* Only fbi_store_read_map() sets this. */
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

/* Each visits the rows of one map, as of one commit. Squares and bases come in order of
 * position. */
bool fbi_store_read_squares(struct store *store, const char *path, square_visitor *visit,
                            void *context, struct fb_error *error);
bool fbi_store_read_bases(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error);
bool fbi_store_read_aside(struct store *store, const char *path, square_visitor *visit,
                          void *context, struct fb_error *error);

/* Visits each map that has a square with no base. Only for the writer. */
bool fbi_store_read_baseless_maps(struct store *store, map_visitor *visit, void *context,
                                  struct fb_error *error);

/* Visits the positions of those squares on one map. Only for the writer. */
bool fbi_store_read_baseless_squares(struct store *store, const char *path, square_visitor *visit,
                                     void *context, struct fb_error *error);

/* -------------------------------------------------------------------------------------------------
 * What the store knows besides objects: its seed, and the details of each map.
 *
 * A map has details if it is a level, is in a reset group, or has used its seed. Any connection can
 * read them, and CHANGE_DETAILS writes them. A store of format 1 has the seed 0 and no details. */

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

/* Whether the map's reset fell due before the wall time `before`. A map in a reset group is overdue
 * only if every member is. */
bool fbi_store_is_overdue(struct store *store, const char *path, int64_t before, bool *is_overdue,
                          struct fb_error *error);

/* Every read between these two calls sees the same checkpoint. End it after a failure too. */
bool fbi_store_begin_reading(struct store *store, struct fb_error *error);
void fbi_store_end_reading(struct store *store);

#endif
