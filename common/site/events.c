#include "common/site/events.h"

#include "common/site/records.h"

#include <limits.h>
#include <stdio.h>

void fbi_world_emit(struct fb_world *world, enum fb_event_type type, struct fb_site *site,
                    const char *message)
{
    if (world->hooks.event)
        world->hooks.event(world->hooks.context, &(struct fb_event){type, site, message});
}

void fbi_world_report_work(struct fb_world *world, enum fb_work work, const struct fb_site *site,
                           int64_t began)
{
    if (world->hooks.spent)
        world->hooks.spent(world->hooks.context, work, site, clock_ns(CLOCK_MONOTONIC) - began);
}

static void pass_on_warning(void *context, const struct fb_warning *warning)
{
    char message[PATH_MAX];
    snprintf(message, sizeof message, "%s: %s", warning->file, warning->message);
    fbi_world_emit(context, FB_EVENT_WARNING, NULL, message);
}

struct fb_warning_sink fbi_world_warning_sink(struct fb_world *world)
{
    return (struct fb_warning_sink){pass_on_warning, world};
}
