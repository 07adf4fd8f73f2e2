#include "common/base/allocator_keys.h"

bool fbi_config_blame_heap(const struct config_table *table, const struct config_origin *origins,
                           const struct fb_heap_options *heap, const char *cause,
                           struct fb_error *error)
{
    const struct config_key *culprit = fbi_config_find_key(table, "allocator.batch");
    if (heap->batch <= heap->high)
        culprit = fbi_config_find_key(table, "allocator.block_size");
    else if (!origins[culprit - table->keys].where)
        culprit = fbi_config_find_key(table, "allocator.high");
    return fbi_config_fail_at(origins[culprit - table->keys], culprit->name, cause, error);
}
