#include "common/store/upgrade.h"

#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/players.h"
#include "common/store/schema.h"

bool fbi_store_upgrade(struct store *store, struct fb_error *error)
{
    return store->format == FORMAT_VERSION ||
           (fbi_store_run(store, "BEGIN IMMEDIATE", error) &&
            fbi_store_add_tables(store, store->format, error) &&
            (store->format > 1 || fbi_store_shorten_rows(store, error)) &&
            fbi_store_fill_roster(store, error) && fbi_store_run(store, "COMMIT", error) &&
            fbi_store_refresh_format(store, error));
}
