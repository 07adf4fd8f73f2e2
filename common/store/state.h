/* state.h - what the store's own files share about the state folder and the files in it. */
#ifndef COMMON_STORE_STATE_H
#define COMMON_STORE_STATE_H

#include "common/base/store_files.h"
#include "common/store/store.h"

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

/* What is now under the names of the writer's files. It follows a folder that has been moved. */
struct store_files fbi_store_find_files(const struct store *store);

/* Connects the writer to what is now at its path. On failure it keeps the old connection. */
bool fbi_store_reopen_writer(struct store *store, struct fb_error *error);

#endif
