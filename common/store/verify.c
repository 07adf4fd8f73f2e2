/* Verifying a store. It asks the world's folder only whether maps exist. */
#include <firebreak/store.h>

#include "common/base/util.h"
#include "common/store/connection.h"
#include "common/store/details.h"
#include "common/store/players.h"
#include "common/store/salvage.h"
#include "common/store/schema.h"

struct verifying {
    struct store *store;
    const struct fb_folder *folder;
    const struct fb_warning_sink *findings;
    struct fb_store_census *census;
};

static bool check_square(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    const char *map = fbi_store_text(row, 0), *file = verifying->store->file;
    int x = sqlite3_column_int(row, 1), y = sqlite3_column_int(row, 2);
    verifying->census->squares++;
    if (!sqlite3_column_int(row, 3)) {
        verifying->census->damaged++;
        fb_warn(verifying->findings, "damaged-row", file, 0, "square %d,%d of %s is damaged", x, y,
                map);
    } else if (verifying->folder && !fb_folder_has(verifying->folder, map) &&
               !fbi_store_is_level(verifying->store, map)) {
        verifying->census->orphaned++;
        fb_warn(verifying->findings, "map-gone", file, 0,
                "square %d,%d of %s is kept, but that map is gone", x, y, map);
    }
    return true;
}

static bool note_damaged_map(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-row", verifying->store->file, 0,
            "the record of %s is damaged", fbi_store_text(row, 0));
    return true;
}

static bool note_damaged_row(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-row", verifying->store->file, 0, "%s is damaged",
            fbi_store_text(row, 0));
    return true;
}

static bool list_set_aside(void *context, sqlite3_stmt *row)
{
    struct verifying *verifying = context;
    verifying->census->set_aside++;
    fb_warn(verifying->findings, "set-aside", verifying->store->file, 0,
            "%s was set aside as damaged at %s UTC", fbi_store_text(row, 0),
            fbi_store_text(row, 1));
    return true;
}

static bool count_map(void *context, sqlite3_stmt *row UNUSED)
{
    ((struct verifying *)context)->census->maps++;
    return true;
}

/* Counts a query that damage has stopped, so that the others can still run. Returns false for any
 * other failure. */
static bool is_damage(const struct verifying *verifying, const struct fb_error *error)
{
    if (error->status != FB_DAMAGED)
        return false;
    verifying->census->damaged++;
    fb_warn(verifying->findings, "damaged-store", "", 0, "%s", error->message);
    return true;
}

bool fbi_store_verify(struct store *store, const struct fb_folder *folder,
                      const struct fb_warning_sink *findings, struct fb_store_census *census,
                      struct fb_error *error)
{
    static const struct {
        const char *sql;
        bool (*visit)(void *context, sqlite3_stmt *row);
        int format; /* The first that has its tables. */
    } queries[] = {
        {"SELECT DISTINCT map FROM squares", count_map, 1},
        {"SELECT map, x, y, " SQUARE_IS_WHOLE " FROM squares", check_square, 1},
        {"SELECT path FROM maps WHERE NOT " MAP_IS_SOUND, note_damaged_map, 1},
        {SELECT_DAMAGED_DETAILS, note_damaged_map, 2},
        {"SELECT 'the overlay of ' || map FROM overlays WHERE NOT " OVERLAY_IS_SOUND
         " UNION ALL SELECT 'the record of importing ' || file FROM imports"
         " WHERE NOT " IMPORT_IS_SOUND,
         note_damaged_row, 2},
        {"SELECT printf('the base of square %d,%d of %s', x, y, map) FROM bases"
         " WHERE NOT " BASE_IS_SOUND
         " UNION ALL SELECT printf('what had no place on square %d,%d of %s', x, y, map)"
         " FROM aside WHERE NOT " ASIDE_IS_SOUND,
         note_damaged_row, 3},
        {"SELECT coalesce('square ' || x || ',' || y || ' of ' || map, 'the record of ' || map), "
         "found_at"
         " FROM damaged WHERE player IS NULL",
         list_set_aside, 1},
    };
    *census = (struct fb_store_census){0};
    struct verifying verifying = {store, folder, findings, census};

    /* One transaction, so that all of it sees the same checkpoint. */
    bool ok = fbi_store_begin_reading(store, error) &&
              (fbi_store_check(store, findings, error) || is_damage(&verifying, error));
    for (size_t i = 0; ok && i < COUNT_OF(queries); i++)
        ok = store->format < queries[i].format ||
             fbi_store_each_row(store, fbi_store_bind(store, error, queries[i].sql, ""),
                                queries[i].visit, &verifying, error) ||
             is_damage(&verifying, error);
    ok = ok &&
         (fbi_store_verify_players(store, findings, census, error) || is_damage(&verifying, error));
    fbi_store_end_reading(store);
    return ok;
}

bool fb_store_verify(const char *state, const struct fb_folder *folder,
                     const struct fb_warning_sink *findings, struct fb_store_census *census,
                     struct fb_error *error)
{
    *census = (struct fb_store_census){0};
    struct store *store = fbi_store_open_reader(state, error);
    if (!store)
        return is_damage(&(struct verifying){.findings = findings, .census = census}, error);
    bool ok = fbi_store_verify(store, folder, findings, census, error);
    fbi_store_close(store);
    return ok;
}
