/* hash.h - xxHash, compiled in. The store keeps these hashes, so the function cannot change. */
#ifndef COMMON_BASE_HASH_H
#define COMMON_BASE_HASH_H

#define XXH_INLINE_ALL
#include <xxhash.h>

#endif
