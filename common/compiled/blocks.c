#include "common/compiled/blocks.h"

#include <errno.h>
#include <unistd.h>

/* The seed is mixed in afterwards, because giving it to XXH3 would make XXH3 derive a new secret
 * for each block. */
static uint64_t checksum(const char *content, size_t size, uint64_t seed)
{
    uint64_t both[] = {XXH3_64bits(content, size), seed};
    return XXH3_64bits(both, sizeof both);
}

void fbi_blocks_write(struct fb_buffer *out, struct span content, uint64_t seed)
{
    for (size_t at = 0; at < content.length; at += BLOCK_CONTENT) {
        size_t size = MIN(content.length - at, (size_t)BLOCK_CONTENT);
        seed = checksum(content.text + at, size, seed);
        fb_buffer_append(out, content.text + at, size);
        fb_buffer_append(out, &seed, sizeof seed);
    }
}

bool fbi_blocks_next(struct blocks *blocks)
{
    char *window = blocks->reader->lines.window;
    blocks->at = blocks->end = window;
    profile_enter(blocks->profile, FB_PHASE_READ);
    ssize_t got = TEMP_FAILURE_RETRY(pread(blocks->file, window, BLOCK_SIZE, blocks->next_at));
    profile_enter(blocks->profile, FB_PHASE_PARSE);

    uint64_t stored;
    if (got <= (ssize_t)sizeof stored)
        return false;
    size_t size = (size_t)got - sizeof stored;
    memcpy(&stored, window + size, sizeof stored);
    if (stored != checksum(window, size, blocks->seed))
        return false;
    blocks->seed = stored;
    blocks->next_at += got;
    blocks->end = window + size;
    return true;
}

const char *fbi_blocks_gather(struct blocks *blocks, size_t size)
{
    struct fb_buffer *gathered = &blocks->reader->text;
    fb_buffer_truncate(gathered, 0);
    while (gathered->length < size) {
        if (blocks->at == blocks->end && !fbi_blocks_next(blocks))
            return NULL;
        size_t part = MIN(size - gathered->length, (size_t)(blocks->end - blocks->at));
        blocks->at += part;
        if (part == size)
            return blocks->at - part;
        fb_buffer_append(gathered, blocks->at - part, part);
        if (gathered->failed)
            return NULL;
    }
    return fb_buffer_text(gathered);
}
