/* memo.h - remembers what each line did, so that a load parses it only once.
 *
 * Maps repeat themselves: the largest has 24,000 objects with overrides, in a few hundred
 * different ways. So the lines of an object, but for its position, are a path through a tree:
 *
 *     root --"arch wall"--> node --"name gate"--> node --"blocksview 0"--> node
 *
 * A line that was seen before at the same node costs one hash probe. The node where an object ends
 * holds its kind, which every object that takes the same path shares. A memo lasts for one load. */
#ifndef COMMON_FORMAT_MEMO_H
#define COMMON_FORMAT_MEMO_H

#include "common/base/hash.h"
#include "common/base/util.h"
#include "common/object/kind.h"

#include <string.h>

/* A line shorter than this is compared as three words, with no loop and no call. */
enum { MEMO_PREFIX = 24 };

struct memo_key {
    uint64_t words[3]; /* The line and its newline, padded with zeroes; or its hash and length. */
    const struct memo_node *parent;
};

struct memo_node {
    struct memo_key key;
    struct memo_node *next;     /* In its hash chain. */
    const struct fb_kind *kind; /* Once an object has ended here. */
    uint32_t users;             /* Objects of that kind so far. */
    bool needs_slow_path;       /* The fast path must leave this line alone. */
    bool is_special;     /* The object has parts or an offset, acts, or lacks its artifact. */
    bool needs_care;     /* It is special, or needs a mark. Set with the kind. */
    bool lacks_artifact; /* Its `artifact` line fits no entry. It is set with the kind. */

    uint32_t depth; /* Settings on the path from the root. */
    const struct fb_archetype *archetype;
    struct memo_node *older; /* All nodes, newest first. */
    struct setting setting;  /* What the line said. It borrows from `text`. */
    size_t length;
    char text[];
};

struct memo_chunk;

struct memo {
    struct memo_node **buckets;
    unsigned shift; /* Turns a hash into an index. */
    size_t count;
    struct memo_node *newest;

    /* Nodes come from chunks. The first chunk and the first table are kept from load to load. */
    char *free_space, *free_end;
    struct memo_chunk *extra_chunks;
    struct memo_node *first_buckets[2048];
    _Alignas(64) char first_chunk[128 * 1024];
};

void fbi_memo_init(struct memo *memo);

/* Forgets every node. */
void fbi_memo_clear(struct memo *memo);

/* `line` is followed by a newline, and MEMO_PREFIX bytes can be read from its start. */
static inline struct memo_key memo_key_of(const struct memo_node *parent, struct span line)
{
    static const uint64_t ones_then_zeroes[6] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    struct memo_key key = {.parent = parent};
    if (UNLIKELY(line.length >= MEMO_PREFIX)) {
        key.words[0] = XXH3_64bits(line.text, line.length);
        key.words[1] = line.length;
        key.words[2] = UINT64_MAX; /* A short line ends in a newline or a zero. */
        return key;
    }
    const char *mask = (const char *)ones_then_zeroes + MEMO_PREFIX - 1 - line.length;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        uint64_t word, keep;
        memcpy(&word, line.text + 8 * i, 8);
        memcpy(&keep, mask + 8 * i, 8);
        key.words[i] = word & keep;
    }
    return key;
}

static inline size_t memo_bucket(const struct memo *memo, const struct memo_key *key)
{
    uint64_t hash = (key->words[0] + (uintptr_t)key->parent) * UINT64_C(0x9E3779B97F4A7C15) +
                    (key->words[1] + (key->words[2] << 7)) * UINT64_C(0xC2B2AE3D27D4EB4F);
    return hash >> memo->shift;
}

/* Where `line` leads from `parent`, or NULL if it has not been seen there. The root is NULL. */
static inline struct memo_node *memo_find(const struct memo *memo, const struct memo_node *parent,
                                          struct span line)
{
    struct memo_key key = memo_key_of(parent, line);
    struct memo_node *node = memo->buckets[memo_bucket(memo, &key)];
    for (; node; node = node->next) {
        uint64_t difference =
            (node->key.words[0] ^ key.words[0]) | (node->key.words[1] ^ key.words[1]) |
            (node->key.words[2] ^ key.words[2]) | ((uintptr_t)node->key.parent ^ (uintptr_t)parent);
        if (LIKELY(difference == 0) &&
            (LIKELY(line.length < MEMO_PREFIX) || memcmp(node->text, line.text, line.length) == 0))
            break;
    }
    return node;
}

/* Adds a node for a line that memo_find() did not know. `setting` borrows from `line`. The node
 * starts with its parent's archetype. Returns NULL if memory ran out. */
struct memo_node *fbi_memo_add(struct memo *memo, const struct memo_node *parent, struct span line,
                               const struct setting *setting);

#endif
