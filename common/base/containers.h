/* containers.h - uthash and utlist, set up so that running out of memory is not fatal. */
#ifndef COMMON_BASE_CONTAINERS_H
#define COMMON_BASE_CONTAINERS_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* Whether the HASH_ADD just made of `item` found the memory it needed. */
#define HASH_ADDED(item) ((item)->hh.tbl != NULL)

/* Empties the table `head`, and calls `release` on each item that was in it. */
#define HASH_FREE_ALL(head, release)            \
    do {                                        \
        __typeof__(head) item_ = (head), next_; \
        HASH_CLEAR(hh, head);                   \
        for (; item_; item_ = next_) {          \
            next_ = item_->hh.next;             \
            release(item_);                     \
        }                                       \
    } while (0)

#endif
