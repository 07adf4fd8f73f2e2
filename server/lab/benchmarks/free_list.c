#include "server/lab/benchmarks/free_list.h"

#include <stdlib.h>

enum { CHUNK_OBJECTS = 100 };

struct chunk {
    struct chunk *next;
    _Alignas(max_align_t) char objects[];
};

bool free_list_grow(struct free_list *list, size_t size)
{
    struct chunk *chunk = calloc(1, sizeof *chunk + CHUNK_OBJECTS * size);
    if (!chunk)
        return false;
    chunk->next = list->chunks;
    list->chunks = chunk;
    for (size_t i = CHUNK_OBJECTS; i-- > 0;)
        free_list_free(list, chunk->objects + i * size);
    return true;
}

void free_list_close(struct free_list *list)
{
    for (struct chunk *chunk = list->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *list = (struct free_list){0};
}
