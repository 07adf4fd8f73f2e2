#include "common/store/upgrade.h"

#include "common/store/commit.h"
#include "common/store/connection.h"
#include "common/store/players.h"
#include "common/store/schema.h"

static bool complete(struct store *store, const struct store_completion *completion,
                     struct fb_error *error)
{
    return !completion || completion->run(store, completion->maps, completion->warnings, error);
}

bool fbi_store_upgrade(struct store *store, const struct store_completion *completion,
                       struct fb_error *error)
{
    /* A store of this format works without the completion, so a full disk must not keep it shut. */
    if (store->format == FORMAT_VERSION) {
        struct fb_error ignored;
        if (completion)
            fbi_store_end(store,
                          fbi_store_run(store, "BEGIN", &ignored) &&
                              complete(store, completion, &ignored),
                          &ignored);
        return true;
    }
    return fbi_store_run(store, "BEGIN IMMEDIATE", error) &&
           fbi_store_add_tables(store, store->format, error) &&
           (store->format > 1 || fbi_store_shorten_rows(store, error)) &&
           fbi_store_fill_roster(store, error) && fbi_store_refresh_format(store, error) &&
           complete(store, completion, error) && fbi_store_run(store, "COMMIT", error);
}
