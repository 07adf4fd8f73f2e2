/* commit.h - writing a checkpoint to the store. */
#ifndef COMMON_STORE_COMMIT_H
#define COMMON_STORE_COMMIT_H

#include "common/store/checkpoint.h"
#include "common/store/store.h"

/* Makes all of the changes durable, or none. */
bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error);

#endif
