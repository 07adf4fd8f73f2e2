/* state.h - what the store's own files share about the state folder and the files in it. */
#ifndef COMMON_STORE_STATE_H
#define COMMON_STORE_STATE_H

#include <firebreak/store.h>

#include "common/base/store_files.h"
#include "common/store/store.h"

#include <stdbool.h>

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

/* -------------------------------------------------------------------------------------------------
 * Looking after the store's files while a server runs. The store's thread only. */

/* Makes sure that a commit would reach the files that the next start will read. If one has been
 * deleted or replaced, it writes the store out again and tells `warnings`. After a failure, nothing
 * may be committed until a later call succeeds. */
bool fbi_store_check_files(struct store *store, const struct fb_warning_sink *warnings,
                           struct fb_error *error);

/* Call this after each commit. If the commit failed, the next check reopens the store. */
void fbi_store_note_commit(struct store *store, bool succeeded);

/* For when there is nothing to commit: moves the log into the database, if no reader is in the way.
 */
void fbi_store_empty_log(struct store *store);

/* -------------------------------------------------------------------------------------------------
 * Finding damage to SQLite's write-ahead log. */

/* Whether SQLite would silently drop commits from the log of the store at `file`. */
bool fbi_store_log_is_damaged(const char *file);

/* -------------------------------------------------------------------------------------------------
 * Finding damage to a store, and saving the rows that can still be read. */

/* Reads the whole of the store's structure. Fails with FB_DAMAGED, having told `findings` why. */
bool fbi_store_check(struct store *store, const struct fb_warning_sink *findings,
                     struct fb_error *error);

/* The same, and checks every row, as fb_store_verify() does. If `folder` is NULL, no square counts
 * as orphaned. */
bool fbi_store_verify(struct store *store, const struct fb_folder *folder,
                      const struct fb_warning_sink *findings, struct fb_store_census *census,
                      struct fb_error *error);

/* Replaces a damaged store, which nobody has open. On failure it is left as it was. */
bool fbi_store_salvage(const char *file, const char *cause, const struct fb_warning_sink *warnings,
                       struct fb_error *error);

#endif
