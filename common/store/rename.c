/* Giving everything that is stored for a map another map path. */
#include <firebreak/lifetime.h>

#include "common/base/util.h"
#include "common/map/map.h"
#include "common/store/commit.h"
#include "common/store/pieces.h"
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

    /* When /inn moves to /inn/hall, the paths that are already under /inn/hall stay as they are. */
    if (*path != '/' || !fbi_path_is_under(original, from) ||
        (fbi_path_is_under(to, from) && fbi_path_is_under(original, to)) ||
        snprintf(target, FB_MAX_PATH, "%.*s%s%s", (int)(original - path), path, as_prefix(to),
                 original + strlen(as_prefix(from))) >= FB_MAX_PATH)
        *target = '\0';
    return *target && fb_folder_has(renaming->folder, target);
}

/* The SQL function renamed(text, start). In each line that begins with `start`, it renames the path
 * that runs from the first slash to the line's end. It gives NULL if that changes nothing. */
static void renamed(sqlite3_context *call, int count UNUSED, sqlite3_value **values)
{
    const char *text = (const char *)sqlite3_value_text(values[0]);
    const char *start = (const char *)sqlite3_value_text(values[1]);
    struct fb_buffer out = {.failed =
                                !start || (!text && sqlite3_value_type(values[0]) != SQLITE_NULL)};
    const char *copied = text;
    for (const char *line = text, *end; start && line && *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        const char *slash = memchr(line, '/', (size_t)(end - line));
        char path[FB_MAX_PATH], target[FB_MAX_PATH];
        if (!slash || strncmp(line, start, strlen(start)) != 0 ||
            snprintf(path, sizeof path, "%.*s", (int)(end - slash), slash) >= FB_MAX_PATH ||
            !fbi_rename_path(sqlite3_user_data(call), path, target))
            continue;
        fb_buffer_append(&out, copied, (size_t)(slash - copied));
        fb_buffer_puts(&out, target);
        copied = end;
    }
    if (copied != text)
        fb_buffer_puts(&out, copied);
    if (out.failed)
        sqlite3_result_error_nomem(call);
    else if (copied != text)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is in SQLite's macro. */
        sqlite3_result_text(call, out.data, -1, SQLITE_TRANSIENT);
    fb_buffer_free(&out);
}

/* A damaged row moves too, and stays damaged. `values` are those of the new row's checksum. */
#define UPDATE(table, column, value, is_sound, values, condition)           \
    "UPDATE " table " SET " column " = " value ", checksum = iif(" is_sound \
    ", row_checksum(" values "), checksum) WHERE " condition

#define UPDATE_SQUARES(value, condition)                                                        \
    UPDATE("squares", "map", value, SQUARE_IS_SOUND, value ", x, y, lasting, stale, objects",   \
           condition),                                                                          \
        UPDATE("bases", "map", value, BASE_IS_SOUND, value ", x, y, lasting, covered, objects", \
               condition),                                                                      \
        UPDATE("aside", "map", value, ASIDE_IS_SOUND,                                           \
               value ", x, y, things, moved, base, objects", condition)

#define NEW_MAP "renamed(map, '/')"
#define NEW_PATH "renamed(path, '/')"
#define NEW_KEY "renamed(level_key, '')"
#define NEW_PARAMETERS "renamed(parameters, '')"
#define HAS(value) value " IS NOT NULL"

/* A stray whose tag named the old path would count as expired; see common/load/load.h. */
static bool add_retagged(void *changes, sqlite3_stmt *row)
{
    struct checkpoint *out = changes;
    struct change change = {.type = CHANGE_SQUARE,
                            .name = fbi_checkpoint_string(out, fbi_store_text(row, 0)),
                            .x = sqlite3_column_int(row, 1),
                            .y = sqlite3_column_int(row, 2),
                            .lasting = (enum lasting)sqlite3_column_int(row, 3),
                            .is_stale = sqlite3_column_int(row, 4)};
    size_t start = out->text.length;
    fb_buffer_puts(&out->text, fbi_store_text(row, 5));
    return *fbi_store_text(row, 0) && *fbi_store_text(row, 5) &&
           fbi_checkpoint_add_objects(out, change, start);
}

static bool retag_strays(struct store *store, struct fb_error *error)
{
    static const char sql[] =
        "SELECT map, x, y, lasting, stale, renamed(with_pieces(objects), 'strayed_from ') AS text"
        " FROM squares WHERE " HAS("text") " AND " SQUARE_IS_WHOLE;
    struct checkpoint changes = {0};
    fb_fail_memory(error); /* This stands if the visitor stops the query. */
    bool ok = fbi_store_each_row(store, fbi_store_bind(store, error, sql, ""), add_retagged,
                                 &changes, error) &&
              fbi_store_apply(store, &changes, error);
    fbi_checkpoint_clear(&changes);
    return ok;
}

bool fbi_store_rename(struct store *store, const struct renaming *renaming, struct fb_error *error)
{
    /* A level whose parameters change has other exits. Its hash is cleared, so its next load
     * merges. */
    static const char *const updates[] = {
        UPDATE_SQUARES(NEW_MAP, HAS(NEW_MAP)),
        UPDATE("players", "map", NEW_MAP, PLAYER_IS_SOUND,
               "name, secret, " NEW_MAP ", x, y, objects", HAS(NEW_MAP)),
        UPDATE("OR IGNORE overlays", "map", NEW_MAP, OVERLAY_IS_SOUND, NEW_MAP ", objects",
               HAS(NEW_MAP)),
        UPDATE("OR REPLACE last_resets", "map", NEW_MAP, RESET_IS_SOUND, NEW_MAP ", number",
               HAS(NEW_MAP)),
        UPDATE("OR REPLACE maps", "path", NEW_PATH, MAP_IS_SOUND,
               NEW_PATH ", file_hash, reset_at, life", HAS(NEW_PATH)),
        UPDATE("OR REPLACE map_details", "path", NEW_PATH, DETAILS_ARE_SOUND,
               NEW_PATH ", level_key, parameters, reset_group, resets", HAS(NEW_PATH)),
        UPDATE("maps", "file_hash", "0", MAP_IS_SOUND, "path, 0, reset_at, life",
               "path IN (SELECT path FROM map_details WHERE " HAS(NEW_PARAMETERS) ")"),
        UPDATE("map_details", "parameters", NEW_PARAMETERS, DETAILS_ARE_SOUND,
               "path, level_key, " NEW_PARAMETERS ", reset_group, resets", HAS(NEW_PARAMETERS)),
        UPDATE("map_details", "level_key", NEW_KEY, DETAILS_ARE_SOUND,
               "path, " NEW_KEY ", parameters, reset_group, resets",
               HAS(NEW_KEY) " AND " NEW_KEY " NOT IN (SELECT level_key FROM map_details)"),
        "UPDATE damaged SET map = " NEW_MAP " WHERE " HAS(NEW_MAP),
    };
    bool ok = sqlite3_create_function(store->db, "renamed", 2, SQLITE_UTF8, (void *)renaming,
                                      renamed, NULL, NULL) == SQLITE_OK ||
              fbi_store_fail(store, error);
    for (size_t i = 0; ok && i < COUNT_OF(updates); i++)
        ok = fbi_store_run(store, updates[i], error);
    return ok && retag_strays(store, error);
}

bool fbi_store_move_squares(struct store *store, const char *from, const char *to, bool *has_moved,
                            struct fb_error *error)
{
    static const char *const updates[] = {UPDATE_SQUARES("?2", "map = ?1")};
    *has_moved = false;
    for (size_t i = 0; i < COUNT_OF(updates); i++) {
        if (!fbi_store_step(store, fbi_store_bind(store, error, updates[i], "tt", from, to), error))
            return false;
        *has_moved |= sqlite3_changes(store->db) > 0;
    }
    return true;
}
