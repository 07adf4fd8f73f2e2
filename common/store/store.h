/* store.h - the SQLite store of changed squares and of players. docs/operating.md has its format.
 *
 * A `struct store` is one connection, for one thread at a time. There is one writer, which locks
 * the state folder, and any number of readers. Every call may wait for the disk. */
#ifndef COMMON_STORE_STORE_H
#define COMMON_STORE_STORE_H

#include <firebreak/player.h>

#include "common/object/key.h"
#include "common/store/checkpoint.h"

struct store;

/* Makes the folder and the store if need be. Both return NULL on failure; a reader with
 * FB_NOT_FOUND if there is no store yet. */
struct store *fbi_store_open_writer(const char *folder, const struct fb_warning_sink *warnings,
                                    struct fb_error *error);
struct store *fbi_store_open_reader(const char *folder, struct fb_error *error);
void fbi_store_close(struct store *store);

const char *fbi_store_file(const struct store *store);

/* Makes all of the changes durable, or none. */
bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error);

struct stored_map {
    const char *path;
    uint64_t file_hash;
    int64_t reset_at; /* Wall time, or 0 if no reset is due. */
    int64_t life; /* Tells this stretch between resets from others, for those that strayed in it. */
};

struct stored_square {
    struct stored_map map;
    int x, y;
    enum lasting lasting;
    bool stale;   /* The map has been reset since it was written. */
    bool damaged; /* It fails its checksum, so nothing else about it can be trusted. */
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

/* Skips damaged players. The writer sets them aside. */
bool fbi_store_read_players(struct store *store, fb_player_visitor *visit, void *context,
                            const struct fb_warning_sink *warnings, struct fb_error *error);

#endif
