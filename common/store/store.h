/* store.h - the SQLite store of changed squares and of players. README.md here has its format.
 *
 * A `struct store` is one connection, for one thread at a time. There is one writer, which locks
 * the state folder, and any number of readers. Every call may wait for the disk. */
#ifndef COMMON_STORE_STORE_H
#define COMMON_STORE_STORE_H

#include <firebreak/folder.h>
#include <firebreak/map.h>

struct store;

/* A step of opening the writer, which adds what only the world's maps can tell: the bases that an
 * older format lacks. It is run within a transaction. */
struct store_completion {
    bool (*run)(struct store *store, const struct fb_folder *maps,
                const struct fb_warning_sink *warnings, struct fb_error *error);
    const struct fb_folder *maps;
    const struct fb_warning_sink *warnings;
};

/* Makes the folder and the store if need be. `completion` may be NULL. Both return NULL on failure;
 * a reader with FB_NOT_FOUND if there is no store yet. */
struct store *fbi_store_open_writer(const char *folder, const struct store_completion *completion,
                                    const struct fb_warning_sink *warnings, struct fb_error *error);
struct store *fbi_store_open_reader(const char *folder, struct fb_error *error);
void fbi_store_close(struct store *store);

/* A reader that moves with `writer` if that has to write the store out again. Close it first. */
struct store *fbi_store_open_follower(const struct store *writer, struct fb_error *error);

/* Keeps `folder`, which must outlive the store, from opening the store's files as maps. */
void fbi_store_exclude_from(struct store *store, const struct fb_folder *folder);

const char *fbi_store_file(const struct store *store);

/* -------------------------------------------------------------------------------------------------
 * rename.c: giving everything that is stored for a map another map path. */

struct renaming {
    char from[FB_MAX_PATH], to[FB_MAX_PATH]; /* Resolved map paths, of one map or of a folder. */
    const struct fb_folder *folder;          /* A map that it lacks at `to` keeps its old path. */
};

/* Returns whether `path` is renamed, as a map or as a private copy of one, and sets `target`. If
 * the world has no map at the new path, it returns false but still sets `target`. For any other
 * path `target` is left empty. */
bool fbi_rename_path(const struct renaming *renaming, const char *path, char target[FB_MAX_PATH]);

/* Within a transaction. No target may have squares or bases. The paths by which strays and levels
 * name a map follow too. */
bool fbi_store_rename(struct store *store, const struct renaming *renaming, struct fb_error *error);

/* Within a transaction: moves only the squares, bases and rows aside of exactly one path. */
bool fbi_store_move_squares(struct store *store, const char *from, const char *to, bool *has_moved,
                            struct fb_error *error);

#endif
