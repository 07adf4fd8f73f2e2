/* allocator_keys.h - the keys of the `allocator:` section, for the server's table and for
 * fb_allocator_settings_read(). Any thread. */
#ifndef COMMON_BASE_ALLOCATOR_KEYS_H
#define COMMON_BASE_ALLOCATOR_KEYS_H

#include "common/base/config_table.h"
#include "common/base/util.h"

/* The rows of a table for `type`, given the names of its three members. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be put in parentheses. */
#define ALLOCATOR_KEYS(type, backend, release_after, heap) \
    {"allocator.backend", CONFIG_FIELD(type, backend), \
     {CONFIG_BACKEND, false, 0, 0}, CONFIG_LIVE}, \
    {"allocator.release_after", CONFIG_FIELD(type, release_after), \
     {CONFIG_DURATION, true, 0, 365 * DAY}, CONFIG_LIVE}, \
    {"allocator.reserve", CONFIG_FIELD(type, heap.reserve), \
     {CONFIG_BYTES, true, 0, INT64_C(1) << 32}, CONFIG_LIVE}, \
    {"allocator.block_size", CONFIG_FIELD(type, heap.block_size), \
     {CONFIG_BYTES, false, 8 * KIB, 64 * KIB}, CONFIG_LIVE}, \
    {"allocator.batch", CONFIG_FIELD(type, heap.batch), \
     {CONFIG_BLOCKS, false, 1, 4096}, CONFIG_LIVE}, \
    {"allocator.high", CONFIG_FIELD(type, heap.high), \
     {CONFIG_BLOCKS, false, 1, 65536}, CONFIG_LIVE}
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Fails with the `cause` that fb_heap_options_check() gave, at the key that is to blame. */
bool fbi_config_blame_heap(const struct config_table *table, const struct config_origin *origins,
                           const struct fb_heap_options *heap, const char *cause,
                           struct fb_error *error);

#endif
