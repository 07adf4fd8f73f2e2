#include "server/rules/census.h"

#include <stdlib.h>
#include <string.h>

/* The capacity is a power of two, and at most half of it is used. */
enum { LEAST_CAPACITY = 16 };

struct census_entry {
    uint64_t brood;
    size_t count;
};

bool census_reset(struct census *census, size_t broods)
{
    size_t capacity = LEAST_CAPACITY;
    while (capacity / 2 < broods)
        capacity *= 2;
    if (capacity == census->capacity) {
        memset(census->entries, 0, capacity * sizeof *census->entries);
    } else {
        free(census->entries);
        census->entries = calloc(capacity, sizeof *census->entries);
        census->capacity = census->entries ? capacity : 0;
    }
    census->broods = 0;
    return census->entries != NULL;
}

void census_free(struct census *census)
{
    free(census->entries);
    *census = (struct census){0};
}

/* The brood's entry, or the empty one where it would go. */
static struct census_entry *entry_for(const struct census *census, uint64_t brood)
{
    size_t mask = census->capacity - 1, index = (brood >> 32) & mask;
    while (census->entries[index].brood && census->entries[index].brood != brood)
        index = (index + 1) & mask;
    return &census->entries[index];
}

bool census_add(struct census *census, uint64_t brood)
{
    struct census_entry *entry = census->entries ? entry_for(census, brood) : NULL;
    if (!entry || (!entry->brood && census->broods == census->capacity / 2))
        return false;
    census->broods += !entry->brood;
    entry->brood = brood;
    entry->count++;
    return true;
}

size_t census_count(const struct census *census, uint64_t brood)
{
    return census->entries ? entry_for(census, brood)->count : 0;
}
