/* store.h - looking after a state folder's store from outside.
 * Verifying, counting and backing up only read it, so a server may be running on it. Any thread;
 * the calls wait for the disk. */
#ifndef FIREBREAK_STORE_H
#define FIREBREAK_STORE_H

#include <firebreak/folder.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_store_census {
    size_t maps, squares, players;
    size_t damaged;   /* Faults in the file's structure, and rows that fail their checksums. */
    size_t set_aside; /* Damaged rows that a server has already put in the table `damaged`. */
    size_t orphaned;  /* Squares of maps for which fb_folder_has() is false. */
};

/* Reads all of the store, and sends `findings` a warning for each thing that is damaged, set aside
 * or orphaned. Returns false if there is no store that it can read; damage alone is no failure. */
bool fb_store_verify(const char *state, const struct fb_folder *folder,
                     const struct fb_warning_sink *findings, struct fb_store_census *census,
                     struct fb_error *error);

/* Copies the store as of one checkpoint to `file`, which appears whole or not at all. It replaces
 * an earlier backup, but no other file. If only the sync of its folder fails, so does the call,
 * though the copy is there. */
bool fb_store_backup(const char *state, const char *file, struct fb_error *error);

/* Is told of some of the objects that `name` carries, or else has added to a private map. */
typedef void fb_belongings_visitor(void *context, const char *name, bool are_carried,
                                   size_t objects);

/* Counts what each player owns as of one checkpoint, in any number of visits. A stack is one
 * object, and what is inside another counts too. Fails with FB_INVALID on a store of an older
 * format. */
bool fb_store_count_belongings(const char *state, fb_belongings_visitor *visit, void *context,
                               struct fb_error *error);

/* Visits each map that has stored squares, as of one checkpoint. */
typedef void fb_stored_map_visitor(void *context, const char *path, size_t squares);
bool fb_store_list_maps(const char *state, fb_stored_map_visitor *visit, void *context,
                        struct fb_error *error);

struct fb_store_restoration {
    struct fb_store_census census; /* Of the backup. */
    char kept[4096];               /* The path of the store that was replaced, or empty. */
};

/* Verifies the backup `file`, sending `findings` what is wrong with it, and makes a copy of it the
 * store in `state`. That folder is made if need be, and if root calls this the copy belongs to the
 * folder's owner. A failure or a crash leaves the old store in place. Fails with FB_DAMAGED if the
 * backup is damaged, and with FB_BUSY if a world has the state folder. */
bool fb_store_restore(const char *state, const char *file, const struct fb_warning_sink *findings,
                      struct fb_store_restoration *result, struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
