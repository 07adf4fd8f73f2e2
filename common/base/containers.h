/* containers.h - uthash and utlist, set up so that running out of memory is not fatal. */
#ifndef COMMON_BASE_CONTAINERS_H
#define COMMON_BASE_CONTAINERS_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* Whether the HASH_ADD just made of `item` found the memory it needed. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)

#endif
