#include "common/store/pieces.h"

#include "common/base/util.h"
#include "common/store/schema.h"

#include <endian.h>
#include <string.h>

/* Each level of references is a level of objects, so only damage can nest them deeper than this. */
enum { DEEPEST_REFERENCE = 256 };

struct span fbi_store_blob(sqlite3_stmt *row, int column)
{
    const char *bytes = sqlite3_column_blob(row, column);
    return (struct span){bytes ? bytes : "", bytes ? (size_t)sqlite3_column_bytes(row, column) : 0};
}

/* Cuts the plain text before the next reference off `*text`, and that reference too. Returns false
 * if there is none, and then all of the text is plain. */
static bool next_reference(struct span *text, struct span *plain, int64_t *number)
{
    const char *mark = memchr(text->text, '\0', text->length);
    *plain = *text;
    if (!mark || (size_t)(mark - text->text) + REFERENCE_SIZE > text->length)
        return false;
    plain->length = (size_t)(mark - text->text);
    uint64_t word;
    memcpy(&word, mark + 1, sizeof word);
    *number = (int64_t)be64toh(word);
    *text = (struct span){mark + REFERENCE_SIZE, text->length - plain->length - REFERENCE_SIZE};
    return true;
}

/* A copy of a piece, since the statement that found it is needed again for those within it. */
struct piece_copy {
    struct fb_buffer text;
    bool is_sound;
};

static bool copy_piece(void *context, sqlite3_stmt *row)
{
    struct piece_copy *copy = context;
    struct span text = fbi_store_blob(row, 0);
    fb_buffer_append(&copy->text, text.text, text.length);
    copy->is_sound = sqlite3_column_int(row, 1);
    return true;
}

/* `copy` starts as all zeroes, and its text must be freed even after a failure. */
static bool read_piece(struct store *store, int64_t number, struct piece_copy *copy,
                       struct fb_error *error)
{
    sqlite3_stmt *query = fbi_store_bind(
        store, error, "SELECT objects, " PIECE_IS_SOUND " FROM pieces WHERE piece = ?1", "i",
        number);
    return fbi_store_each_row(store, query, copy_piece, copy, error) &&
           (!copy->text.failed || fb_fail_memory(error));
}

static struct span text_of(const struct piece_copy *copy)
{
    return (struct span){fb_buffer_text(&copy->text), copy->text.length};
}

static bool expand(struct store *store, struct span text, int depth, struct fb_buffer *out,
                   bool *is_sound, struct fb_error *error)
{
    for (;;) {
        struct span plain;
        int64_t number;
        bool refers = next_reference(&text, &plain, &number);
        if (out)
            fb_buffer_append(out, plain.text, plain.length);
        if (!refers)
            return true;

        struct piece_copy copy = {0};
        bool ok = depth == DEEPEST_REFERENCE ||
                  (read_piece(store, number, &copy, error) &&
                   expand(store, text_of(&copy), depth + 1, out, is_sound, error));
        *is_sound &= copy.is_sound;
        fb_buffer_free(&copy.text);
        if (!ok)
            return false;
    }
}

bool fbi_store_expand(struct store *store, struct span text, struct fb_buffer *out, bool *is_sound,
                      struct fb_error *error)
{
    return expand(store, text, 0, out, is_sound, error) &&
           (!out || !out->failed || fb_fail_memory(error));
}

static struct span argument_text(sqlite3_value *value)
{
    const char *bytes = sqlite3_value_blob(value);
    return (struct span){bytes ? bytes : "", bytes ? (size_t)sqlite3_value_bytes(value) : 0};
}

static bool has_references(struct span text)
{
    return memchr(text.text, '\0', text.length) != NULL;
}

/* Expands the argument of an SQL function, and passes a failure on to its statement. */
static bool expand_argument(sqlite3_context *call, sqlite3_value *value, struct fb_buffer *out,
                            bool *is_sound)
{
    struct span text = argument_text(value);
    if (!out && !has_references(text))
        return true;

    /* The connection may since have moved to another `struct store`, so this makes one of its
     * own. */
    struct store borrowed = {.db = sqlite3_context_db_handle(call)};
    struct fb_error error;
    bool ok = fbi_store_expand(&borrowed, text, out, is_sound, &error);
    sqlite3_finalize(borrowed.statements[0].statement);
    if (ok)
        return true;
    sqlite3_result_error_code(call, error.status == FB_NO_MEMORY ? SQLITE_NOMEM
                                    : error.status == FB_DAMAGED ? SQLITE_CORRUPT
                                                                 : SQLITE_IOERR);
    return false;
}

static void pieces_are_sound(sqlite3_context *call, int count UNUSED, sqlite3_value **values)
{
    bool is_sound = true;
    if (expand_argument(call, values[0], NULL, &is_sound))
        sqlite3_result_int(call, is_sound);
}

static void with_pieces(sqlite3_context *call, int count UNUSED, sqlite3_value **values)
{
    /* A damaged value with no references is passed on exactly as it is, with its SQL type. */
    sqlite3_result_value(call, values[0]);
    struct fb_buffer whole = {0};
    bool is_sound = true;
    if (has_references(argument_text(values[0])) &&
        expand_argument(call, values[0], &whole, &is_sound))
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the cast is in SQLite's macro. */
        sqlite3_result_blob64(call, fb_buffer_text(&whole), whole.length, SQLITE_TRANSIENT);
    fb_buffer_free(&whole);
}

bool fbi_store_define_piece_functions(struct store *store, struct fb_error *error)
{
    return (sqlite3_create_function(store->db, "pieces_are_sound", 1, SQLITE_UTF8, NULL,
                                    pieces_are_sound, NULL, NULL) == SQLITE_OK &&
            sqlite3_create_function(store->db, "with_pieces", 1, SQLITE_UTF8, NULL, with_pieces,
                                    NULL, NULL) == SQLITE_OK) ||
           fbi_store_fail(store, error);
}

/* A count that is damaged or lost is never changed, so its piece is never deleted. */
static bool add_uses(struct store *store, int64_t number, int64_t uses, struct fb_error *error)
{
    return fbi_store_step(store,
                          fbi_store_bind(store, error,
                                         "UPDATE piece_uses SET uses = uses + ?2,"
                                         " checksum = row_checksum(piece, uses + ?2, pinned)"
                                         " WHERE piece = ?1 AND " USES_ARE_SOUND,
                                         "ii", number, uses),
                          error);
}

static bool use_references(struct store *store, struct span text, struct fb_error *error)
{
    struct span plain;
    for (int64_t number; next_reference(&text, &plain, &number);)
        if (!add_uses(store, number, 1, error))
            return false;
    return true;
}

static bool run_on_piece(struct store *store, const char *sql, int64_t number,
                         struct fb_error *error)
{
    return fbi_store_step(store, fbi_store_bind(store, error, sql, "i", number), error);
}

static bool release_references(struct store *store, struct span text, struct fb_error *error);

static bool delete_if_unused(struct store *store, int64_t number, struct fb_error *error)
{
    if (!run_on_piece(store,
                      "DELETE FROM piece_uses WHERE piece = ?1 AND uses = 0 AND NOT pinned"
                      " AND " USES_ARE_SOUND,
                      number, error))
        return false;
    if (sqlite3_changes(store->db) == 0)
        return true;

    /* A damaged piece's references are not released, as they may point at pieces that other rows
     * need. */
    struct piece_copy copy = {0};
    bool ok = read_piece(store, number, &copy, error) &&
              run_on_piece(store, "DELETE FROM pieces WHERE piece = ?1", number, error) &&
              (!copy.is_sound || release_references(store, text_of(&copy), error));
    fb_buffer_free(&copy.text);
    return ok;
}

static bool release_references(struct store *store, struct span text, struct fb_error *error)
{
    struct span plain;
    for (int64_t number; next_reference(&text, &plain, &number);)
        if (!add_uses(store, number, -1, error) || !delete_if_unused(store, number, error))
            return false;
    return true;
}

bool fbi_store_step_with(struct store *store, sqlite3_stmt *statement, struct span text,
                         struct fb_error *error)
{
    return statement &&
           (sqlite3_bind_blob64(statement, sqlite3_bind_parameter_count(statement), text.text,
                                text.length, SQLITE_STATIC) == SQLITE_OK ||
            fbi_store_fail(store, error)) &&
           fbi_store_step(store, statement, error);
}

static bool insert_piece(struct store *store, int64_t number, int64_t pinned, struct span text,
                         struct fb_error *error)
{
    sqlite3_stmt *insert = fbi_store_bind(
        store, error, "INSERT OR IGNORE INTO pieces VALUES (?1, ?2, row_checksum(?1, ?2))", "i",
        number);
    if (!fbi_store_step_with(store, insert, text, error))
        return false;
    if (sqlite3_changes(store->db) == 0)
        return true;
    insert = fbi_store_bind(store, error,
                            "REPLACE INTO piece_uses VALUES (?1, 0, ?2, row_checksum(?1, 0, ?2))",
                            "ii", number, pinned);
    return fbi_store_step(store, insert, error) && use_references(store, text, error);
}

bool fbi_store_add_piece(struct store *store, int64_t number, struct span text,
                         struct fb_error *error)
{
    return insert_piece(store, number, true, text, error);
}

bool fbi_store_unpin_piece(struct store *store, int64_t number, struct fb_error *error)
{
    return run_on_piece(store,
                        "UPDATE piece_uses SET pinned = 0, checksum = row_checksum(piece, uses, 0)"
                        " WHERE piece = ?1 AND " USES_ARE_SOUND,
                        number, error) &&
           delete_if_unused(store, number, error);
}

static bool unpin_row(void *context, sqlite3_stmt *row)
{
    const struct store_visit *visit = context;
    return fbi_store_unpin_piece(visit->store, sqlite3_column_int64(row, 0), visit->error);
}

bool fbi_store_unpin_all_pieces(struct store *store, struct fb_error *error)
{
    sqlite3_stmt *query =
        fbi_store_bind(store, error, "SELECT piece FROM piece_uses WHERE pinned", "");
    return fbi_store_each_row(store, query, unpin_row, &(struct store_visit){store, error}, error);
}

static bool keep_number(void *number, sqlite3_stmt *row)
{
    *(int64_t *)number = MAX(0, sqlite3_column_int64(row, 0));
    return true;
}

bool fbi_store_read_last_piece(struct store *store, int64_t *number, struct fb_error *error)
{
    return fbi_store_each_row(store,
                              fbi_store_bind(store, error, "SELECT max(piece) FROM pieces", ""),
                              keep_number, number, error);
}

static bool release_row(void *context, sqlite3_stmt *row)
{
    const struct store_visit *visit = context;
    return release_references(visit->store, fbi_store_blob(row, 0), visit->error);
}

bool fbi_store_release_objects(struct store *store, sqlite3_stmt *old, struct fb_error *error)
{
    return fbi_store_each_row(store, old, release_row, &(struct store_visit){store, error}, error);
}

bool fbi_store_write_objects(struct store *store, sqlite3_stmt *write, sqlite3_stmt *old,
                             struct span text, struct fb_error *error)
{
    if (!write || !old)
        return false;
    char reference[REFERENCE_SIZE];
    if (text.length > LONGEST_IN_ROW) {
        /* Negative, because the loop gives out the positive numbers. Random, so that it cannot be
         * the number of a piece that damage has destroyed and that some row still refers to. */
        int64_t number;
        sqlite3_randomness(sizeof number, &number);
        number |= INT64_MIN;
        if (!insert_piece(store, number, false, text, error))
            return false;
        fbi_spell_reference(number, reference);
        text = (struct span){reference, sizeof reference};
    }

    /* The new uses come first, so that a piece which both texts have is not deleted between. */
    return use_references(store, text, error) && fbi_store_release_objects(store, old, error) &&
           fbi_store_step_with(store, write, text, error);
}
