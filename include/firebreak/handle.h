/* handle.h - references that may outlive what they name.
 *
 * Store handles; hold pointers only within a tick. The generations live in the table, so checking
 * a handle never reads the memory it once named. A table belongs to one thread. */
#ifndef FIREBREAK_HANDLE_H
#define FIREBREAK_HANDLE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_handles;
struct fb_handle_entry;

/* All zeroes names nothing, so a cleared struct holds no references. */
struct fb_handle {
    uint32_t slot, generation;
};

/* Targets that can be revoked together, such as everything on one map. All zeroes is an empty
 * scope. It must stay in place while it has members. */
struct fb_handle_scope {
    struct fb_handle_entry *members;
};

/* Returns NULL if memory ran out. */
struct fb_handles *fb_handles_create(void);
void fb_handles_destroy(struct fb_handles *handles);

/* Returns the handle of `target`, making one in `scope` (which may be NULL) if it has none. If
 * memory ran out the handle names nothing. */
struct fb_handle fb_handle_make(struct fb_handles *handles, void *target,
                                struct fb_handle_scope *scope);

/* Returns the target, or NULL if its handle was revoked. */
void *fb_handle_resolve(const struct fb_handles *handles, struct fb_handle handle);

/* These do nothing to a target that has no handle. Revoke a target before freeing it. */
void fb_handle_move(struct fb_handles *handles, const void *target, struct fb_handle_scope *scope);
void fb_handle_revoke(struct fb_handles *handles, const void *target);

/* Revokes every handle in the scope. Targets that were never given a handle cost nothing. */
void fb_handle_revoke_scope(struct fb_handles *handles, struct fb_handle_scope *scope);

#ifdef __cplusplus
}
#endif

#endif
