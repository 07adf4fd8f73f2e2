/* writer_files.h - looking after the store's files while a server runs. The store's thread only. */
#ifndef COMMON_STORE_WRITER_FILES_H
#define COMMON_STORE_WRITER_FILES_H

#include "common/store/store.h"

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

#endif
