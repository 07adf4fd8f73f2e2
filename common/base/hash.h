/* hash.h - xxHash, compiled inline. Stores contain its results, so it cannot be replaced by another
 * hash function. */
#ifndef COMMON_BASE_HASH_H
#define COMMON_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
