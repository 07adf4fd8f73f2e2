/* commit.h - writing a checkpoint to the store. */
#ifndef COMMON_STORE_COMMIT_H
#define COMMON_STORE_COMMIT_H

#include "common/store/checkpoint.h"
#include "common/store/store.h"

/* Makes all of the changes durable, or none. */
bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error);

/* The same in steps, for a transaction of several checkpoints. Call the last after a failure too:
 * it commits if `ok`, and otherwise rolls back and leaves `error` as it is. */
bool fbi_store_begin(struct store *store, struct fb_error *error);
bool fbi_store_apply(struct store *store, const struct checkpoint *checkpoint,
                     struct fb_error *error);
bool fbi_store_end(struct store *store, bool ok, struct fb_error *error);

/* Unpins the pieces that an earlier run left pinned, in a transaction of its own. If that fails
 * they only take up room until the next run. */
void fbi_store_unpin_leftovers(struct store *store);

/* Within a transaction: moves each long text of format 1 out of its row. A damaged row stays
 * exactly as it is. */
bool fbi_store_shorten_rows(struct store *store, struct fb_error *error);

#endif
