/* checkpoint.h - the changes of one transaction, in the order in which they are to be made.
 *
 * The loop fills a checkpoint and the store's thread commits it. It holds copies of everything, so
 * it stays good whatever happens to the maps meanwhile. */
#ifndef COMMON_STORE_CHECKPOINT_H
#define COMMON_STORE_CHECKPOINT_H

#include <firebreak/buffer.h>

#include <stdint.h>

/* What a reset does to a stored square. The store keeps these numbers. */
enum lasting {
    LASTS_NOT = 0,     /* It is forgotten. */
    LASTS_UNIQUES = 1, /* It goes stale: from then on only its unique objects count. */
    LASTS_WHOLE = 2,   /* Nothing, for it has a unique floor. */
};

enum change_type {
    CHANGE_MAP,       /* `name` has changed squares; it was read from a file with `file_hash`. */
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
    uint64_t file_hash;
    int64_t reset_at, life;
    size_t name, secret, map, objects; /* Offsets of strings in the checkpoint's text. */
};

/* All zeroes is an empty checkpoint. */
struct checkpoint {
    struct fb_buffer changes;
    struct fb_buffer text;
    size_t text_in_use; /* By the changes added so far. */
};

/* Both return the offset of a string: a copy of `string`, or whatever has been appended to the
 * text since the offset `start`. */
size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string);
size_t fbi_checkpoint_end_string(struct checkpoint *checkpoint, size_t start);

/* Returns false if memory ran out for the change or for its strings. The earlier changes stand. */
bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change);

void fbi_checkpoint_clear(struct checkpoint *checkpoint);

static inline size_t checkpoint_count(const struct checkpoint *checkpoint)
{
    return checkpoint->changes.length / sizeof(struct change);
}

static inline struct change *checkpoint_change(const struct checkpoint *checkpoint, size_t index)
{
    return (struct change *)(void *)checkpoint->changes.data + index;
}

#endif
