/* checker.h - makes any backend visible to ASan and Valgrind.
 *
 * Neither tool sees inside a pool or jemalloc. While one of them is watching, the heap sends its
 * calls through here, and each allocation gets what malloc() would give it:
 *
 *     | the caller's bytes | red zone ... leak token |
 *
 * The red zone is off limits, which catches overruns. Freed memory is off limits and waits in a
 * quarantine before the backend may reuse it, which catches use after free. The token is a
 * malloc(1) whose address is stored inverted, so nothing points to it: an allocation that is never
 * freed is reported as a leak, with the stack that made it, even if it is part of a cycle. */
#ifndef COMMON_MEMORY_CHECKER_H
#define COMMON_MEMORY_CHECKER_H

#include <firebreak/backend.h>

struct checker;

bool fbi_checker_is_watching(void);

/* `backend` and its `state` must outlive the checker. Returns NULL if memory ran out. */
struct checker *fbi_checker_create(const struct fb_backend *backend, void *state);
void fbi_checker_destroy(struct checker *checker);

/* These stand in for the backend's methods of the same name, with the checker as their state. */
size_t fbi_checker_alloc(void *state, struct fb_group *group, struct fb_layout layout,
                         void **memory, size_t count);
void fbi_checker_free(void *state, void *const *memory, size_t count, struct fb_layout layout);

/* Has the tool that is watching report a double free, with the caller's stack. */
void fbi_checker_report_double_free(void);

/* Hands everything in quarantine back to the backend. */
void fbi_checker_drain(struct checker *checker);

#endif
