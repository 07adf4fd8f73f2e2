/* offline.h - loading and storing maps on the calling thread, while no world has the store. */
#ifndef COMMON_UPDATE_OFFLINE_H
#define COMMON_UPDATE_OFFLINE_H

#include "common/load/load.h"

/* A function that takes one of these and returns false has set its `error`. */
struct offline {
    const struct fb_folder *folder;
    struct store *store; /* Not owned. */
    struct fb_error *error;
    struct heap_table heaps;
    struct reader *reader;
};

/* The caller first sets the folder and the error. Close it even after a failure. */
bool fbi_offline_open(struct offline *offline);
void fbi_offline_close(struct offline *offline);

/* For reading `name`, with no warnings. */
struct read_context fbi_offline_context(const struct offline *offline, const char *name);

/* A load of `path` that rolls no treasure. Free it with fbi_offline_free(), even after a
 * failure. */
struct load fbi_offline_load(const struct offline *offline, const char *path);
void fbi_offline_free(struct load *load);

/* Merges the stored map with its source, whether that has changed or not, or with nothing if the
 * map is gone. The store is only read. */
bool fbi_offline_merge(struct load *load);

/* Within a transaction: stores what the load's merge, or its caller, has changed. The map must have
 * its tails. */
bool fbi_offline_save(struct load *load);

/* Within a transaction: has the map's next load merge, as after an edit. */
bool fbi_offline_force_merge(const struct offline *offline, const char *path);

/* The map that `path` is a private copy of, or else `path` itself. */
static inline const char *path_without_owner(const char *path)
{
    const char *original = fb_path_split_private(path, NULL);
    return original ? original : path;
}

/* Appends the path of each map that has squares, anything aside or an overlay. */
bool fbi_offline_list_stored(const struct offline *offline, struct fb_buffer *paths);

/* Within a transaction: takes each base that the store lacks from the map's source, if that is
 * still the one that was played on. */
bool fbi_take_missing_bases(struct store *store, const struct fb_folder *folder,
                            const struct fb_warning_sink *warnings, struct fb_error *error);

/* fbi_store_open_writer(), which also takes the missing bases: those of an older format in the
 * transaction that upgrades it. The folder must outlive the store. */
struct store *fbi_open_writer_with_bases(const char *state, const struct fb_folder *folder,
                                         const struct fb_warning_sink *warnings,
                                         struct fb_error *error);

#endif
