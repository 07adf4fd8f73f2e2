/* upgrade.h - bringing a store of an older format up to this one. */
#ifndef COMMON_STORE_UPGRADE_H
#define COMMON_STORE_UPGRADE_H

#include "common/store/store.h"

/* For the writer. It takes one transaction, which includes the completion, if there is one. After a
 * failure the caller closes the connection, which leaves the store as it was. */
bool fbi_store_upgrade(struct store *store, const struct store_completion *completion,
                       struct fb_error *error);

#endif
