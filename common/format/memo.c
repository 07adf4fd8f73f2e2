#include "common/format/memo.h"

#include <stdlib.h>

struct memo_chunk {
    struct memo_chunk *next;
};

static void use_buckets(struct memo *memo, struct memo_node **buckets, size_t count)
{
    if (memo->buckets != memo->first_buckets)
        free(memo->buckets);
    memo->buckets = buckets;
    memo->shift = 64 - lowest_bit(count);
}

void fbi_memo_init(struct memo *memo)
{
    /* Writing it all now takes the page faults out of the first load. */
    memset(memo, 0, sizeof *memo);
    fbi_memo_clear(memo);
}

void fbi_memo_clear(struct memo *memo)
{
    if (memo->buckets != memo->first_buckets)
        memset(memo->first_buckets, 0, sizeof memo->first_buckets);
    else
        for (struct memo_node *node = memo->newest; node; node = node->older)
            memo->buckets[memo_bucket(memo, &node->key)] = NULL;
    use_buckets(memo, memo->first_buckets, COUNT_OF(memo->first_buckets));

    for (struct memo_chunk *next; memo->extra_chunks; memo->extra_chunks = next) {
        next = memo->extra_chunks->next;
        free(memo->extra_chunks);
    }
    memo->count = 0;
    memo->newest = NULL;
    memo->free_space = memo->first_chunk;
    memo->free_end = memo->first_chunk + sizeof memo->first_chunk;
}

static void *carve(struct memo *memo, size_t size)
{
    size = round_up(size, _Alignof(struct memo_node));
    if (size > (size_t)(memo->free_end - memo->free_space)) {
        size_t room = MAX(size, 64 * KIB);
        struct memo_chunk *chunk = malloc(sizeof *chunk + room);
        if (!chunk)
            return NULL;
        chunk->next = memo->extra_chunks;
        memo->extra_chunks = chunk;
        memo->free_space = (char *)(chunk + 1);
        memo->free_end = memo->free_space + room;
    }
    void *memory = memo->free_space;
    memo->free_space += size;
    prefetch_all(memo->free_space + 256, 192);
    return memory;
}

static void chain(struct memo *memo, struct memo_node *node)
{
    /* A new node goes at the end of its chain, because the lines that come first in a map are the
     * ones that come most often. */
    struct memo_node **link = &memo->buckets[memo_bucket(memo, &node->key)];
    while (*link)
        link = &(*link)->next;
    *link = node;
    node->next = NULL;
}

static bool make_room(struct memo *memo)
{
    size_t buckets = (size_t)1 << (64 - memo->shift);
    if (memo->count < buckets)
        return true;
    struct memo_node **larger = calloc(4 * buckets, sizeof(void *));
    if (!larger)
        return false;
    use_buckets(memo, larger, 4 * buckets);
    for (struct memo_node *node = memo->newest; node; node = node->older)
        chain(memo, node);
    return true;
}

static struct span rebase(struct span span, struct span line, const char *copy)
{
    return (struct span){span.length > 0 ? copy + (span.text - line.text) : copy, span.length};
}

struct memo_node *fbi_memo_add(struct memo *memo, const struct memo_node *parent, struct span line,
                               const struct setting *setting)
{
    struct memo_node *node = make_room(memo) ? carve(memo, sizeof *node + line.length) : NULL;
    if (!node)
        return NULL;
    *node = (struct memo_node){
        .key = memo_key_of(parent, line),
        .depth = parent ? parent->depth + 1 : 0,
        .archetype = parent ? parent->archetype : NULL,
        .is_special = parent && parent->is_special,
        .older = memo->newest,
        .setting = *setting,
        .length = line.length,
    };
    memcpy(node->text, line.text, line.length);
    node->setting.name = rebase(setting->name, line, node->text);
    node->setting.value = rebase(setting->value, line, node->text);

    chain(memo, node);
    memo->newest = node;
    memo->count++;
    return node;
}
