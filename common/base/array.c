#include "common/base/array.h"

#include "common/base/util.h"

/* Most arrays stay this short, such as the maps that one player can see. */
enum { FIRST_CAPACITY = 8 };

void *fbi_array_grow(void *items, size_t *capacity, bool *failed, size_t count, size_t more,
                     size_t item_size)
{
    size_t wanted = MAX(count + more, MAX(2 * *capacity, FIRST_CAPACITY));
    void *grown = more <= SIZE_MAX - count ? reallocarray(items, wanted, item_size) : NULL;
    *failed = !grown;
    if (!grown)
        return items;
    *capacity = wanted;
    return grown;
}
