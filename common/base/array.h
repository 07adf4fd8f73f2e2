/* array.h - a growing array of any one type. One thread at a time.
 *
 * All zeroes is an empty array. As with fb_buffer, running out of memory sets `failed` and makes
 * later pushes do nothing, so a caller may check once, at the end. Growing moves the items.
 * The macros evaluate `array` more than once. */
#ifndef COMMON_BASE_ARRAY_H
#define COMMON_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses. */
#define ARRAY(type)             \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
        bool failed;            \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes room for `more` items, so that pushing them cannot fail. Returns whether there is room. */
#define array_make_room(array, more)                                                               \
    (!(array)->failed &&                                                                           \
     ((array)->capacity - (array)->count >= (more) ||                                              \
      ((array)->items = fbi_array_grow((array)->items, &(array)->capacity, &(array)->failed,       \
                                       (array)->count, more, sizeof(__typeof__(*(array)->items))), \
       !(array)->failed)))

/* Appends an item, and returns whether there was room for it. */
#define array_push(array, ...)                                \
    __extension__({                                           \
        bool array_has_room = array_make_room(array, 1);      \
        if (array_has_room)                                   \
            (array)->items[(array)->count++] = (__VA_ARGS__); \
        array_has_room;                                       \
    })

/* Keeps the first `kept` items and the memory, and forgets an earlier failure. */
#define array_truncate(array, kept) ((array)->count = (kept), (array)->failed = false)

/* Leaves the array empty and usable. */
#define array_free(array) (free((array)->items), *(array) = (__typeof__(*(array))){0})

#define array_sort(array, compare)                                                             \
    ((array)->count > 1                                                                        \
         ? qsort((array)->items, (array)->count, sizeof(__typeof__(*(array)->items)), compare) \
         : (void)0)

/* Only the macros call this. It returns the moved items, or sets `*failed` and returns `items`. */
void *fbi_array_grow(void *items, size_t *capacity, bool *failed, size_t count, size_t more,
                     size_t item_size);

#endif
