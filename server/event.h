/* event.h - the world's events, in words. */
#ifndef SERVER_EVENT_H
#define SERVER_EVENT_H

#include <firebreak/site.h>

#include "server/base/log.h"

/* Writes one line to `text`, and returns how much it matters. */
enum log_level event_describe(const struct fb_event *event, char *text, size_t size);

#endif
