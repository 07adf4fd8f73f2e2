#include "common/store/rename.h"

#include <firebreak/lifetime.h>

#include "common/base/util.h"
#include "common/map/path.h"
#include "common/store/connection.h"
#include "common/store/schema.h"

#include <stdio.h>
#include <string.h>

static const char *as_prefix(const char *path)
{
    return strcmp(path, "/") == 0 ? "" : path;
}

bool fbi_rename_path(const struct renaming *renaming, const char *path, char target[FB_MAX_PATH])
{
    const char *from = renaming->from, *to = renaming->to;
    const char *original = fb_path_split_private(path, NULL);
    if (!original || fb_path_split_private(from, NULL))
        original = path;

    /* When /inn becomes /inn/hall, that is not to become /inn/hall/hall. */
    if (!*path || !fbi_path_is_under(original, from) ||
        (fbi_path_is_under(to, from) && fbi_path_is_under(original, to)))
        return false;
    if (snprintf(target, FB_MAX_PATH, "%.*s%s%s", (int)(original - path), path, as_prefix(to),
                 original + strlen(as_prefix(from))) >= FB_MAX_PATH)
        *target = '\0';
    return true;
}

/* The SQL function renamed(path), which is NULL for a path that stays. */
static void renamed(sqlite3_context *call, int count UNUSED, sqlite3_value **values)
{
    const char *path = (const char *)sqlite3_value_text(values[0]);
    char target[FB_MAX_PATH];
    if (!path && sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_error_nomem(call);
    else if (path && fbi_rename_path(sqlite3_user_data(call), path, target) && *target)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is in SQLite's macro. */
        sqlite3_result_text(call, target, -1, SQLITE_TRANSIENT);
}

/* A damaged row moves too, and stays damaged. `values` are those of the new row's checksum. */
#define RENAME(table, column, is_sound, values)                                       \
    "UPDATE " table " SET " column " = renamed(" column "), checksum = iif(" is_sound \
    ", row_checksum(" values "), checksum) WHERE renamed(" column ") IS NOT NULL;"

bool fbi_store_rename(struct store *store, const struct renaming *renaming, struct fb_error *error)
{
    static const char *const updates[] = {
        RENAME("squares", "map", SQUARE_IS_SOUND, "renamed(map), x, y, lasting, stale, objects"),
        RENAME("bases", "map", BASE_IS_SOUND, "renamed(map), x, y, lasting, covered, objects"),
        RENAME("aside", "map", ASIDE_IS_SOUND, "renamed(map), x, y, things, base, objects"),
        RENAME("players", "map", PLAYER_IS_SOUND, "name, secret, renamed(map), x, y, objects"),
        RENAME("OR IGNORE overlays", "map", OVERLAY_IS_SOUND, "renamed(map), objects"),
        RENAME("OR REPLACE maps", "path", MAP_IS_SOUND, "renamed(path), file_hash, reset_at, life"),
        RENAME("OR REPLACE map_details", "path", DETAILS_ARE_SOUND,
               "renamed(path), level_key, parameters, reset_group, resets"),
        RENAME("OR REPLACE last_resets", "map", RESET_IS_SOUND, "renamed(map), number"),
        "UPDATE damaged SET map = renamed(map) WHERE renamed(map) IS NOT NULL",
    };
    if (sqlite3_create_function(store->db, "renamed", 1, SQLITE_UTF8, (void *)renaming, renamed,
                                NULL, NULL) != SQLITE_OK)
        return fbi_store_fail(store, error);
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(updates); i++)
        ok = fbi_store_run(store, updates[i], error);
    return ok;
}
