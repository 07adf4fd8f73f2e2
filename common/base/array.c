#include "common/base/array.h"

#include "common/base/util.h"

/* Most arrays stay this short, such as the maps that one player can see. */
enum { FIRST_CAPACITY = 8 };

void *fbi_array_grow(void *items, size_t *capacity, bool *failed, size_t wanted, size_t item_size)
{
    size_t count = MAX(wanted, MAX(2 * *capacity, FIRST_CAPACITY));
    void *grown = reallocarray(items, count, item_size);
    *failed = !grown;
    if (!grown)
        return items;
    *capacity = count;
    return grown;
}
