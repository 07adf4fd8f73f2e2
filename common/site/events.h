/* events.h - reporting to the host, through the hooks that it gave. Loop thread only. */
#ifndef COMMON_SITE_EVENTS_H
#define COMMON_SITE_EVENTS_H

#include <firebreak/world.h>

/* `site` may be NULL, and `message` may not. */
void fbi_world_emit(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                    const char *message);

/* Reports the work done since `began`, a reading of the monotonic clock in nanoseconds. */
void fbi_world_report_work(struct fb_world *world, enum fb_work work, const struct fb_site *site,
                           int64_t began);

/* A sink that turns each warning into an FB_EVENT_WARNING with no site. */
struct fb_warning_sink fbi_world_warning_sink(struct fb_world *world);

#endif
