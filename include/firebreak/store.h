/* store.h - looking after a state folder's store from outside.
 * Both calls only read it, so a server may be running on it. Any thread; they wait for the disk. */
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
 * an earlier backup, but no other file. */
bool fb_store_backup(const char *state, const char *file, struct fb_error *error);

#ifdef __cplusplus
}
#endif

#endif
