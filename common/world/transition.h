/* transition.h - changing a site's state. Loop thread only.
 *
 *               hold, prefetch            worker done
 *      ABSENT ----------------> LOADING --------------> RESIDENT <---+
 *       ^  ^                     |   ^                     |         | hold
 *       |  |                     v   | hold, later         | idle too long, or over a limit
 *       |  |                    FAILED                     v         |
 *       |  +------------- last change committed ------- LEAVING -----+
 *       |
 *       +---- reset committed ---- RESETTING <---- from any state
 */
#ifndef COMMON_WORLD_TRANSITION_H
#define COMMON_WORLD_TRANSITION_H

#include <firebreak/world.h>

/* Makes every one of these moves. A map that stops being usable loses its handles and its links to
 * its neighbours, and one that becomes absent is freed. */
void fbi_site_become(struct fb_site *site, enum fb_site_state state);

/* Has a worker free the site's map and its job. Accepts a site that has neither. */
void fbi_site_free_map(struct fb_site *site);

#endif
