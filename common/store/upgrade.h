/* upgrade.h - bringing a store of an older format up to this one. */
#ifndef COMMON_STORE_UPGRADE_H
#define COMMON_STORE_UPGRADE_H

#include "common/store/store.h"

/* For the writer. It takes one transaction, or none if the format is current. After a failure the
 * caller closes the connection, which leaves the store as it was. */
bool fbi_store_upgrade(struct store *store, struct fb_error *error);

#endif
