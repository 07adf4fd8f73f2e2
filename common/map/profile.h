/* profile.h - marking the phases of a load, and telling an observer of work. A profile is for one
 * thread at a time. If it is NULL, a mark costs one untaken branch. */
#ifndef COMMON_MAP_PROFILE_H
#define COMMON_MAP_PROFILE_H

#include <firebreak/profile.h>

#include "common/base/util.h"

/* Adds the time and faults so far to the current phase, and starts `next`, which may be NULL. */
void fbi_profile_charge(struct fb_load_profile *profile, struct fb_phase_cost *next)
    __attribute__((cold));

static inline void profile_enter(struct fb_load_profile *profile, enum fb_load_phase phase)
{
    if (UNLIKELY(profile))
        fbi_profile_charge(profile, &profile->phases[phase]);
}

/* Ends the current phase. The kernel counts page faults by thread, so call this before another
 * thread takes the profile over. */
static inline void profile_stop(struct fb_load_profile *profile)
{
    if (UNLIKELY(profile))
        fbi_profile_charge(profile, NULL);
}

/* Tells the observer, if it wants that, of work that ends now. `path` and `phases` may be NULL. */
static inline void observe_work(const struct fb_observer *observer, const char *name,
                                const char *path, int64_t began_ns,
                                const struct fb_phase_cost *phases)
{
    if (UNLIKELY(observer->worked))
        observer->worked(observer->context, &(struct fb_span){name, path, began_ns,
                                                              clock_ns(CLOCK_MONOTONIC), phases});
}

/* The `began_ns` for that. With no observer it does not read the clock. */
static inline int64_t observe_start(const struct fb_observer *observer)
{
    return UNLIKELY(observer->worked) ? clock_ns(CLOCK_MONOTONIC) : 0;
}

#endif
