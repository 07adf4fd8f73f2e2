#include "common/store/upgrade.h"

#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/schema.h"

bool fbi_store_upgrade(struct store *store, struct fb_error *error)
{
    int format;
    if (!fbi_store_read_format(store, &format, error))
        return false;
    return format >= 2 ||
           (fbi_store_run(store, "BEGIN IMMEDIATE", error) &&
            fbi_store_add_format_2(store, error) && fbi_store_shorten_rows(store, error) &&
            fbi_store_run(store, "COMMIT", error));
}
