/* address_set.h - a set of pointers that never reads what they point to. One thread at a time.
 *
 * It is a flat table with linear probing. uthash would keep its links in the objects, and the point
 * here is to ask about one that may have been freed. */
#ifndef COMMON_MEMORY_ADDRESS_SET_H
#define COMMON_MEMORY_ADDRESS_SET_H

#include <stdbool.h>
#include <stddef.h>

/* All zeroes is an empty set. To visit the members, skip the NULLs among `slots`. */
struct address_set {
    void **slots;
    size_t count, capacity;
};

/* `address` is not NULL, and not a member. Returns false if memory ran out. */
bool fbi_address_set_add(struct address_set *set, void *address);

/* Both return whether it is, or was, a member. */
bool fbi_address_set_has(const struct address_set *set, const void *address);
bool fbi_address_set_remove(struct address_set *set, const void *address);

/* Gives back the memory that a set needed when it was larger. */
void fbi_address_set_shrink(struct address_set *set);
void fbi_address_set_free(struct address_set *set);

#endif
