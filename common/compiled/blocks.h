/* blocks.h - the checked blocks that a compiled copy is stored in. One thread at a time.
 *
 *     | up to BLOCK_CONTENT bytes | checksum | up to BLOCK_CONTENT bytes | checksum | ...
 *
 * Each checksum is seeded with the one before, and the first with a number that says what the copy
 * is for. So a block is checked before any of it is used, and a copy that is damaged, cut short or
 * made for something else fails in the same way. */
#ifndef COMMON_COMPILED_BLOCKS_H
#define COMMON_COMPILED_BLOCKS_H

#include "common/format/reader.h"

/* A block is read into the text reader's window, which is faulted in already. */
enum { BLOCK_SIZE = WINDOW_SIZE, BLOCK_CONTENT = BLOCK_SIZE - sizeof(uint64_t) };

/* Appends `content` to `out` as blocks. */
void fbi_blocks_write(struct fb_buffer *out, struct span content, uint64_t seed);

struct blocks {
    const char *at, *end; /* What is left of the current block. */
    struct reader *reader;
    struct fb_load_profile *profile; /* Or NULL. */
    uint64_t seed;
    int file;
    off_t next_at;
};

/* The caller keeps `file`. The reader must be idle, and fbi_reader_finish_text() ends its use. */
static inline struct blocks blocks_from(int file, uint64_t seed, const struct read_context *context)
{
    const char *window = context->reader->lines.window;
    return (struct blocks){window, window, context->reader, context->profile, seed, file, 0};
}

/* How much of the current block has been taken. */
static inline size_t blocks_offset(const struct blocks *blocks)
{
    return (size_t)(blocks->at - blocks->reader->lines.window);
}

/* The slow part of blocks_take(). */
const char *fbi_blocks_gather(struct blocks *blocks, size_t size);

/* Goes on to the next block. Returns false if there is none, or it is not as it was written. */
bool fbi_blocks_next(struct blocks *blocks);

/* The next `size` bytes, at any alignment, or NULL on failure. They last until the next call. */
static inline const char *blocks_take(struct blocks *blocks, size_t size)
{
    if (UNLIKELY(size > (size_t)(blocks->end - blocks->at)))
        return fbi_blocks_gather(blocks, size);
    blocks->at += size;
    return blocks->at - size;
}

static inline bool blocks_copy(struct blocks *blocks, void *into, size_t size)
{
    const char *bytes = blocks_take(blocks, size);
    if (bytes)
        memcpy(into, bytes, size);
    return bytes != NULL;
}

#endif
