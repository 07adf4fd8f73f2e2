#include "common/memory/address_set.h"

#include "common/base/util.h"
#include "common/memory/pages.h"

enum { LEAST_CAPACITY = 512 }; /* One page. */

static size_t home_of(const struct address_set *set, const void *address)
{
    return spread((uintptr_t)address, lowest_bit(set->capacity));
}

/* The slot that has `address`, or else the empty one where it would go. */
static size_t find(const struct address_set *set, const void *address)
{
    size_t at = home_of(set, address);
    while (set->slots[at] && set->slots[at] != address)
        at = (at + 1) & (set->capacity - 1);
    return at;
}

/* At most half of the slots are ever taken, which keeps searches short and makes them end. */
static bool resize_for(struct address_set *set, size_t count)
{
    struct address_set next = {.count = set->count, .capacity = LEAST_CAPACITY};
    while (next.capacity < 2 * count)
        next.capacity *= 2;
    if (next.capacity == set->capacity)
        return true;
    next.slots = fbi_pages_map(next.capacity * sizeof(void *));
    if (!next.slots)
        return false;
    fbi_pages_fault_in(next.slots, next.capacity * sizeof(void *));
    for (size_t i = 0; i < set->capacity; i++)
        if (set->slots[i])
            next.slots[find(&next, set->slots[i])] = set->slots[i];
    fbi_address_set_free(set);
    *set = next;
    return true;
}

bool fbi_address_set_add(struct address_set *set, void *address)
{
    if (2 * (set->count + 1) > set->capacity && !resize_for(set, set->count + 1))
        return false;
    set->slots[find(set, address)] = address;
    set->count++;
    return true;
}

bool fbi_address_set_has(const struct address_set *set, const void *address)
{
    return set->count > 0 && set->slots[find(set, address)];
}

bool fbi_address_set_remove(struct address_set *set, const void *address)
{
    if (set->count == 0)
        return false;
    size_t hole = find(set, address), mask = set->capacity - 1;
    if (!set->slots[hole])
        return false;

    /* A later member whose search passes through the hole moves into it, so that no search ends
     * early. */
    for (size_t at = (hole + 1) & mask; set->slots[at]; at = (at + 1) & mask) {
        if (((at - home_of(set, set->slots[at])) & mask) >= ((at - hole) & mask)) {
            set->slots[hole] = set->slots[at];
            hole = at;
        }
    }
    set->slots[hole] = NULL;
    set->count--;
    return true;
}

void fbi_address_set_shrink(struct address_set *set)
{
    if (4 * set->count < set->capacity)
        resize_for(set, set->count);
}

void fbi_address_set_free(struct address_set *set)
{
    fbi_pages_unmap(set->slots, set->capacity * sizeof(void *));
    *set = (struct address_set){0};
}
