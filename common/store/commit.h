/* commit.h - collecting changes in a checkpoint, and committing it. */
#ifndef COMMON_STORE_COMMIT_H
#define COMMON_STORE_COMMIT_H

#include <firebreak/buffer.h>
#include <firebreak/player.h>

#include "common/base/array.h"
#include "common/store/store.h"

#include <stdint.h>

/* -------------------------------------------------------------------------------------------------
 * The changes of one transaction, in the order in which they are to be made.
 *
 * The loop fills a checkpoint and the store's thread commits it. It holds copies of everything, so
 * it stays good whatever happens to the maps meanwhile. */

/* What a reset does to a stored square. The store keeps these numbers. */
enum lasting {
    LASTS_NOT = 0,     /* The square is deleted. */
    LASTS_UNIQUES = 1, /* It goes stale: from then on only its unique objects count. */
    LASTS_WHOLE = 2,   /* It is kept as it is, because it has a unique floor. */
};

enum change_type {
    CHANGE_MAP,         /* `name` has changed squares, over a map with `source_hash`. */
    CHANGE_DEADLINE,    /* `name` resets at `reset_at`. */
    CHANGE_DETAILS,     /* `name` has these details; see read.h. `reset_at` is stored only
                           if the map has no stored deadline. */
    CHANGE_LAST_LEVEL,  /* No level has had a number above `count`. */
    CHANGE_SQUARE,      /* `x`,`y` of `name` holds `objects`. */
    CHANGE_BASE,        /* The source had `objects` there. See struct stored_square. */
    CHANGE_ASIDE,       /* `base` and `objects`, with `count` things, have no place there. */
    CHANGE_DAMAGE,      /* The damaged rows of `name` move to the table `damaged`. */
    CHANGE_CLEAR,       /* The squares and bases of `name`, and what is set aside, are forgotten. */
    CHANGE_RESET,       /* `name` resets. Its details stay as they are. */
    CHANGE_FORGET_MAP,  /* Nothing is left of `name`, but for its damaged squares. */
    CHANGE_PLAYER,      /* `name`, with `secret`, stands at `x`,`y` of `map` and holds `objects`. */
                        /* If it is new to the roster, it has seen the resets up to `count`. */
    CHANGE_MOVE_PLAYER, /* `name` stands at `x`,`y` of `map`, and is otherwise as before. */
    CHANGE_FORGET_PLAYER,
    CHANGE_LAST_RESET, /* The latest reset of `name` has the number `count`, or 0; see players.h. */
    CHANGE_ROSTER, /* `name` has `last_visit` and `is_banned`, and has seen resets to `count`. */
    CHANGE_PIECE,  /* The pinned piece `piece` is `objects`; see pieces.h. */
    CHANGE_UNPIN,  /* No later change will refer to `piece`. */
};

struct change {
    enum change_type type;
    enum lasting lasting;
    int x, y;
    bool is_stale, is_covered, has_moved; /* See struct stored_square. */
    bool is_banned;
    uint64_t source_hash;
    int64_t reset_at, epoch, piece, last_visit;
    int64_t count; /* Its meaning depends on `type`. */

    /* Offsets of strings in the checkpoint's text. */
    size_t name, secret, map, level_key, parameters, reset_group, base, objects;
    size_t objects_length; /* References have NULs in them. */
};

/* A reference to a piece is a NUL, which no text of objects has, and the number in big-endian. */
enum { REFERENCE_SIZE = 9 };
void fbi_spell_reference(int64_t piece, char reference[REFERENCE_SIZE]);

/* All zeroes is an empty checkpoint. */
struct checkpoint {
    ARRAY(struct change) changes;
    struct fb_buffer text;
    size_t text_in_use; /* How much of the text the changes so far refer to. */
};

/* Returns the offset of a copy of `string`. */
size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string);

/* A change to a player, with the record's place and copies of its name, secret and map. It is not
 * added yet, and has no objects. */
struct change fbi_checkpoint_player(struct checkpoint *checkpoint, enum change_type type,
                                    const struct fb_player_record *record);

/* Returns false if memory ran out for the change or for its strings. The earlier changes stand. */
bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change);

/* The same, with all that has been appended to the text since the offset `start` as `objects`. */
bool fbi_checkpoint_add_objects(struct checkpoint *checkpoint, struct change change, size_t start);

/* Moves every change out of `other`. Returns false, and moves none, if memory ran out. */
bool fbi_checkpoint_take_all(struct checkpoint *checkpoint, struct checkpoint *other);

/* A point to go back to, which forgets every change added since. */
struct checkpoint_mark {
    size_t changes, text;
};

struct checkpoint_mark fbi_checkpoint_mark(const struct checkpoint *checkpoint);
void fbi_checkpoint_go_back(struct checkpoint *checkpoint, struct checkpoint_mark mark);

void fbi_checkpoint_clear(struct checkpoint *checkpoint);

/* -------------------------------------------------------------------------------------------------
 * Writing a checkpoint to the store. */

/* Makes all of the changes durable, or none. */
bool fbi_store_commit(struct store *store, const struct checkpoint *checkpoint,
                      struct fb_error *error);

/* The same in steps, for a transaction of several checkpoints. Call fbi_store_end() after a failure
 * too: it commits if `ok`, and otherwise rolls back and leaves `error` as it is. */
bool fbi_store_begin(struct store *store, struct fb_error *error);
bool fbi_store_apply(struct store *store, const struct checkpoint *checkpoint,
                     struct fb_error *error);
bool fbi_store_end(struct store *store, bool ok, struct fb_error *error);

/* Unpins the pieces that an earlier run left pinned, in a transaction of its own. If that fails
 * they only take up room until the next run. */
void fbi_store_unpin_leftovers(struct store *store);

/* Within a transaction: moves each long text of format 1 out of its row. A damaged row stays
 * exactly as it is. */
bool fbi_store_shorten_rows(struct store *store, struct fb_error *error);

#endif
