/* absence.h - the maps from which nobody can miss a reset. Loop thread only. */
#ifndef SERVER_PLAYER_ABSENCE_H
#define SERVER_PLAYER_ABSENCE_H

#include <firebreak/lifetime.h>

/* Whether it is a unique or a private map. */
static inline bool site_never_resets(const struct fb_site *site)
{
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    return lifetime == FB_LIFETIME_UNIQUE || lifetime == FB_LIFETIME_PRIVATE;
}

#endif
