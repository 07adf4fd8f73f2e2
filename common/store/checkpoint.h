/* checkpoint.h - the changes of one transaction, in the order in which they are to be made.
 *
 * The loop fills a checkpoint and the store's thread commits it. It holds copies of everything, so
 * it stays good whatever happens to the maps meanwhile. */
#ifndef COMMON_STORE_CHECKPOINT_H
#define COMMON_STORE_CHECKPOINT_H

#include <firebreak/buffer.h>

#include "common/base/array.h"

#include <stdint.h>

/* What a reset does to a stored square. The store keeps these numbers. */
enum lasting {
    LASTS_NOT = 0,     /* The square is deleted. */
    LASTS_UNIQUES = 1, /* It goes stale: from then on only its unique objects count. */
    LASTS_WHOLE = 2,   /* It is kept as it is, because it has a unique floor. */
};

enum change_type {
    CHANGE_MAP,       /* `name` has changed squares, over a map with `source_hash`. */
    CHANGE_DEADLINE,  /* `name` resets at `reset_at`. */
    CHANGE_SQUARE,    /* `x`,`y` of `name` holds `objects`. */
    CHANGE_SET_ASIDE, /* The damaged squares of `name` move to the table `damaged`. */
    CHANGE_CLEAR,     /* Every square of `name` is forgotten. */
    CHANGE_RESET,
    CHANGE_PLAYER, /* `name`, with `secret`, stands at `x`,`y` of `map` and holds `objects`. */
    CHANGE_FORGET_PLAYER,
};

struct change {
    enum change_type type;
    enum lasting lasting;
    int x, y;
    uint64_t source_hash;
    int64_t reset_at, epoch;
    size_t name, secret, map, objects; /* Offsets of strings in the checkpoint's text. */
};

/* All zeroes is an empty checkpoint. */
struct checkpoint {
    ARRAY(struct change) changes;
    struct fb_buffer text;
    size_t text_in_use; /* How much of the text the changes so far refer to. */
};

/* Both return the offset of a string: a copy of `string`, or whatever has been appended to the
 * text since the offset `start`. */
size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string);
size_t fbi_checkpoint_end_string(struct checkpoint *checkpoint, size_t start);

/* Returns false if memory ran out for the change or for its strings. The earlier changes stand. */
bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change);

void fbi_checkpoint_clear(struct checkpoint *checkpoint);

#endif
