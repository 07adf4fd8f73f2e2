/* census.h - how many creatures each brood has: a hash table that is emptied and filled again in
 * each tick, and so never deletes. All zeroes is an empty one. */
#ifndef SERVER_RULES_CENSUS_H
#define SERVER_RULES_CENSUS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct census {
    struct census_entry *entries;
    size_t capacity, broods;
};

/* Empties it, with room for this many broods. Returns false if memory ran out. */
bool census_reset(struct census *census, size_t broods);
void census_free(struct census *census);

/* A brood is a hash, and never 0. Adding returns false if there is no room for another. */
bool census_add(struct census *census, uint64_t brood);
size_t census_count(const struct census *census, uint64_t brood);

#endif
