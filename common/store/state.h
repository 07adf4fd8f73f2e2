/* state.h - the state folder and the files in it. Any one thread; every call waits for the disk. */
#ifndef COMMON_STORE_STATE_H
#define COMMON_STORE_STATE_H

#include <firebreak/store.h>

#include "common/base/store_files.h"
#include "common/store/store.h"

#include <limits.h>

/* -------------------------------------------------------------------------------------------------
 * state.c: locking the folder, and looking after the store's files while a server runs. */

/* Whom a new folder belongs to. Only root can give one away. */
enum folder_owner { OWNER_THIS_USER, OWNER_OF_PARENT };

/* Makes the folder if need be. Returns a descriptor that holds its lock until it is closed, or -1;
 * with FB_BUSY if a server has the lock. */
int fbi_state_lock(const char *folder, enum folder_owner owner, struct fb_error *error);

/* Gives `database` the further name DATABASE.LABEL-N, and moves its log beside that. Either may be
 * missing; if both are, `aside` is left empty. The caller then renames a new database into place,
 * so there is a store under the proper name at every moment. */
bool fbi_state_keep_aside(const char *database, const char *label, char aside[PATH_MAX],
                          struct fb_error *error);

/* Undoes that, if no new database could be put in place. */
void fbi_state_take_back(const char *database, const char *aside);

/* Connects the writer to what is now at its path. On failure it keeps the old connection. */
bool fbi_store_reopen_writer(struct store *store, struct fb_error *error);

/* Makes sure that a commit would reach the files that the next start will read. If one has been
 * deleted or replaced, it writes the store out again and tells `warnings`. After a failure, nothing
 * may be committed until a later call succeeds. */
bool fbi_store_check_files(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error);

/* Call this after each commit. If the commit failed, the next check reopens the store. */
void fbi_store_note_commit(struct store *store, bool succeeded);

/* Call this when there is nothing to commit. It moves the log into the database, unless a reader
 * is in the way. */
void fbi_store_empty_log(struct store *store);

/* -------------------------------------------------------------------------------------------------
 * backup.c: copying a store. */

/* Offsets in SQLite's file header, and the values of its two version bytes. */
enum { HEADER_SIZE = 100, LOG_VERSION_AT = 18, APPLICATION_AT = 68, NO_LOG = 1, WITH_LOG = 2 };

/* A copy of a store, which gets its proper name only when it is whole. */
struct draft {
    const char *file; /* What it is to become. Borrowed. */
    int descriptor;
    char name[PATH_MAX + 32]; /* The temporary one, in the same folder. */
    bool is_in_place;
};

/* Copies what `store` holds, as of one commit, into a draft of mode 0600 that needs no log. The
 * draft must be closed even after a failure. */
bool fbi_draft_write(struct draft *draft, struct store *store, const char *file,
                     struct fb_error *error);

/* Puts the draft in the place of whatever is at its `file`, in one step, and syncs the folder. If
 * only the sync fails, `is_in_place` is set, but a power cut may bring back what was there. */
bool fbi_draft_publish(struct draft *draft, struct fb_error *error);

/* Closes the draft, and removes it unless it was published. Call it before SQLite opens the
 * published file, because closing any descriptor of a file drops SQLite's locks on it. */
void fbi_draft_close(struct draft *draft);

/* Removes the drafts that killed runs have left in the folder of `file`, if this user can open
 * them. */
void fbi_drafts_clear(const char *file);

/* -------------------------------------------------------------------------------------------------
 * verify.c: finding damage, and saving the rows that can still be read. */

/* Reads the whole of the store's structure. Fails with FB_DAMAGED, having told `findings` why. */
bool fbi_store_check(struct store *store, const struct fb_warning_sink *findings,
                     struct fb_error *error);

/* The same, and checks every row, as fb_store_verify() does. If `folder` is NULL, no square counts
 * as orphaned. */
bool fbi_store_verify(struct store *store, const struct fb_folder *folder,
                      const struct fb_warning_sink *findings, struct fb_store_census *census,
                      struct fb_error *error);

/* Only for the writer. Copies damaged rows of `maps`, `map_details` and `world` to `damaged`, and
 * makes them fit to use. */
bool fbi_store_repair_maps(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error);

/* Replaces a damaged store, which nobody has open. On failure it is left as it was. */
bool fbi_store_salvage(const char *file, const char *cause, const struct fb_warning_sink *warnings,
                       struct fb_error *error);

#endif
