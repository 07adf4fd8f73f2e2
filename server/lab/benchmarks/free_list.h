/* free_list.h - a plain free list in Crossfire's manner, which the slab is measured against.
 * It grows 100 objects at a time, and gives nothing back until it is closed. One thread at a time.
 *
 * The functions are inline and take the size each time, so that they compile to what a host would
 * write for its own struct. */
#ifndef SERVER_LAB_BENCHMARKS_FREE_LIST_H
#define SERVER_LAB_BENCHMARKS_FREE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* How each object on a list begins. */
struct free_list_object {
    void *next;
    uint32_t count, flags;
};

enum { FREE_LIST_FREED = 1 };

/* All zeroes is an empty list. */
struct free_list {
    struct free_list_object *first;
    uint32_t last_count;
    void *chunks;
};

/* Returns false if memory ran out. `size` is a multiple of 8, and the same in every call. */
bool free_list_grow(struct free_list *list, size_t size);

/* Frees the memory of every object, live or not. */
void free_list_close(struct free_list *list);

/* Returns an object that is all zeroes but for its count, or NULL if memory ran out. */
static inline void *free_list_new(struct free_list *list, size_t size)
{
    if (!list->first && !free_list_grow(list, size))
        return NULL;
    struct free_list_object *object = list->first;
    list->first = object->next;
    memset(object, 0, size);
    object->count = ++list->last_count;
    return object;
}

static inline void free_list_free(struct free_list *list, void *memory)
{
    struct free_list_object *object = memory;
    object->flags |= FREE_LIST_FREED;
    object->next = list->first;
    list->first = object;
}

#endif
