/* Charging a load's time and page faults to its phases. */
#include "common/map/profile.h"

#include <sys/resource.h>

const char *fb_load_phase_name(enum fb_load_phase phase)
{
    static const char *const names[FB_PHASES] = {
        [FB_PHASE_OPEN] = "open",
        [FB_PHASE_READ] = "read",
        [FB_PHASE_PARSE] = "parse",
        [FB_PHASE_ALLOCATE] = "allocate",
        [FB_PHASE_STORED] = "stored squares",
        [FB_PHASE_TAILS] = "tails",
        [FB_PHASE_ADOPT] = "adopt",
    };
    return names[phase];
}

void fbi_profile_charge(struct fb_load_profile *profile, struct fb_phase_cost *next)
{
    /* The clock is read on both sides of the system call, so that no phase is charged for it. */
    int64_t ended = clock_ns(CLOCK_MONOTONIC);
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    long faults = usage.ru_minflt + usage.ru_majflt;
    if (profile->charged) {
        profile->charged->nanoseconds += ended - profile->since.nanoseconds;
        profile->charged->page_faults += faults - profile->since.page_faults;
    }
    profile->charged = next;
    profile->since = (struct fb_phase_cost){clock_ns(CLOCK_MONOTONIC), faults};
}
