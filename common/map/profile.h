/* profile.h - marking the phases of a load. With no profile, a mark is one untaken branch. */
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

/* Page faults are counted by thread, so a thread must stop before another goes on. */
static inline void profile_stop(struct fb_load_profile *profile)
{
    if (UNLIKELY(profile))
        fbi_profile_charge(profile, NULL);
}

#endif
