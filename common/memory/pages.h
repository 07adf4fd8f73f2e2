/* pages.h - memory straight from the system, which costs nothing until it is touched. Any thread.
 */
#ifndef COMMON_MEMORY_PAGES_H
#define COMMON_MEMORY_PAGES_H

#include <stddef.h>

/* Returns zeroed pages, or NULL if memory ran out. */
void *fbi_pages_map(size_t size);
void fbi_pages_unmap(void *pages, size_t size); /* Accepts NULL. */

/* Like realloc(), without copying. `pages` may be NULL. On failure they are as they were. */
void *fbi_pages_resize(void *pages, size_t old_size, size_t size);

/* Makes whole pages resident and writable, without changing what they hold. */
void fbi_pages_fault_in(void *pages, size_t size);

/* Gives back the whole pages within a range, which stays mapped. They then read as they did when
 * they were first mapped. */
void fbi_pages_give_back(void *start, size_t size);

#endif
