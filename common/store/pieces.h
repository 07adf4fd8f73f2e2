/* pieces.h - long texts of objects, kept outside the rows of squares and players.
 *
 * A *piece* is an immutable run of text with a number. In a row or in another piece, a *reference*
 * stands for the text of a piece. So a change to a large pile rewrites one piece and the list of
 * references, and the rows stay small enough that SQLite can search them without reading a pile.
 *
 * A piece is deleted once nothing refers to it, unless it is *pinned*: the loop pins the pieces
 * whose objects it has in memory, because a later checkpoint may refer to them.
 *
 * The functions that write must be called within a transaction. Each has the same effect if a
 * checkpoint is applied twice. */
#ifndef COMMON_STORE_PIECES_H
#define COMMON_STORE_PIECES_H

#include "common/object/key.h"
#include "common/store/commit.h"
#include "common/store/connection.h"

/* SQLite keeps about this much of a row in the page that it searches. */
enum { LONGEST_IN_ROW = 1000 };

/* Gives a connection two SQL functions: pieces_are_sound(objects), and with_pieces(objects), which
 * is as much of the whole text as can be read. */
bool fbi_store_define_piece_functions(struct store *store, struct fb_error *error);

/* Appends `text` to `out`, which may be NULL, with each reference replaced. Clears `*is_sound` if a
 * piece is missing or damaged. */
bool fbi_store_expand(struct store *store, struct span text, struct fb_buffer *out, bool *is_sound,
                      struct fb_error *error);

/* Adds a pinned piece. `number` is positive, and no other text has had it. */
bool fbi_store_add_piece(struct store *store, int64_t number, struct span text,
                         struct fb_error *error);
bool fbi_store_unpin_piece(struct store *store, int64_t number, struct fb_error *error);
bool fbi_store_unpin_all_pieces(struct store *store, struct fb_error *error);

/* The highest number in use, or 0. */
bool fbi_store_read_last_piece(struct store *store, int64_t *number, struct fb_error *error);

/* Runs `write`, which stores one row and takes its objects as its last parameter. A long text goes
 * into a piece. `old` yields the objects that the row had, and their references are given up. */
bool fbi_store_write_objects(struct store *store, sqlite3_stmt *write, sqlite3_stmt *old,
                             struct span text, struct fb_error *error);

/* Binds `text` to the last parameter, and runs the statement as fbi_store_step() does. */
bool fbi_store_step_with(struct store *store, sqlite3_stmt *statement, struct span text,
                         struct fb_error *error);

/* Gives up the references in each text that `old` yields. Call it before deleting those rows. */
bool fbi_store_release_objects(struct store *store, sqlite3_stmt *old, struct fb_error *error);

/* A blob column. It is borrowed until the statement moves on. */
struct span fbi_store_blob(sqlite3_stmt *row, int column);

#endif
