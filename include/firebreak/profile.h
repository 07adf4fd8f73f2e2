/* profile.h - where the time and the page faults of a map load go, and observing a world.
 *
 * Profiling asks the kernel for a count at every change of phase, which slows the load and cools
 * its caches. So time a load without a profile, and use one only to see the shares.
 *
 * Any thread may ask for a name. The rest is for the world's loop thread only. */
#ifndef FIREBREAK_PROFILE_H
#define FIREBREAK_PROFILE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fb_site;
struct fb_world;

enum fb_load_phase {
    FB_PHASE_OPEN,     /* Finding, opening and closing the file. */
    FB_PHASE_READ,     /* Reading the file's bytes from the kernel. */
    FB_PHASE_PARSE,    /* Turning them into linked objects, and rolling treasure. */
    FB_PHASE_ALLOCATE, /* Asking the heap for the map and for its objects. */
    FB_PHASE_STORED,   /* All the work of applying stored squares. */
    FB_PHASE_TAILS,    /* Building the other parts of multi-part objects. */
    FB_PHASE_ADOPT,    /* The loop's part: making the map usable. */
    FB_PHASES,
};

/* Start from all zeroes. Each load adds to it. */
struct fb_load_profile {
    struct fb_phase_cost {
        int64_t nanoseconds;
        long page_faults;
    } phases[FB_PHASES];

    /* For the library: the phase under way, or NULL, and the readings at its start. */
    struct fb_phase_cost *charged, since;
};

const char *fb_load_phase_name(enum fb_load_phase phase);

/* Loads that start from now on add to `profile`; NULL stops that. The caller keeps the profile. It
 * has no lock, so let each load settle before asking for the next or reading it. */
void fb_world_profile_loads(struct fb_world *world, struct fb_load_profile *profile);

enum fb_request { FB_REQUEST_HOLD, FB_REQUEST_RELEASE, FB_REQUEST_PREFETCH, FB_REQUESTS };

/* "hold", "release" or "prefetch". */
const char *fb_request_name(enum fb_request request);

/* A stretch of work on one of the world's other threads. Its pointers last for the call. */
struct fb_span {
    const char *name; /* "load", "free", "commit checkpoint", "compile" or "tend heaps". */
    const char *path; /* The map's, or NULL. */
    int64_t began_ns, ended_ns;         /* On CLOCK_MONOTONIC. */
    const struct fb_phase_cost *phases; /* A load's, up to FB_PHASE_ADOPT. Otherwise NULL. */
};

/* Either function may be NULL. Neither may change the world. */
struct fb_observer {
    void *context;

    /* Called at a site's first hold, at its last release, and for each fb_site_prefetch(), even one
     * that does nothing. */
    void (*requested)(void *context, enum fb_request request, const struct fb_site *site);

    /* Called on the thread that did the work. While this is set, every load is profiled. */
    void (*worked)(void *context, const struct fb_span *span);
};

/* Replaces the world's observer with a copy of this one, which is called until the world has
 * closed. It first waits, as fb_world_settle() does. */
void fb_world_observe(struct fb_world *world, const struct fb_observer *observer);

#ifdef __cplusplus
}
#endif

#endif
