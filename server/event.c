#include "server/event.h"

#include "server/base/text.h"

#include <stdio.h>

enum log_level event_describe(const struct fb_event *event, char *text, size_t size)
{
    static const char *const causes[FB_SWAP_CAUSES] = {[FB_SWAP_TIMEOUT] = "timeout",
                                                       [FB_SWAP_LIMIT] = "over a limit",
                                                       [FB_SWAP_REQUEST] = "on request"};
    const char *path = event->site ? fb_site_path(event->site) : "";

    switch (event->type) {
    case FB_EVENT_LOADED:
        snprintf(text, size, "loaded %s: %zu objects in %s", path,
                 fb_site_map(event->site)->objects,
                 text_nanoseconds((double)fb_site_describe(event->site).load_ns).text);
        return LOG_INFO;
    case FB_EVENT_LOAD_FAILED:
        snprintf(text, size, "cannot load %s: %s", path, event->message);
        return LOG_ERROR;
    case FB_EVENT_SWAPPED:
        snprintf(text, size, "swapped out %s: %s", path,
                 causes[fb_site_describe(event->site).swap_cause]);
        return LOG_INFO;
    case FB_EVENT_RESET:
        snprintf(text, size, "reset %s", path);
        return LOG_INFO;
    case FB_EVENT_OVER_LIMIT:
        snprintf(text, size,
                 "the maps in use alone exceed swap.max_objects or swap.max_memory; they stay");
        return LOG_WARNING;
    case FB_EVENT_STORE_FAILED:
        snprintf(text, size, "cannot save: %s; changed maps stay in memory, and saving is retried",
                 event->message);
        return LOG_ERROR;
    case FB_EVENT_STORE_RECOVERED:
        snprintf(text, size, "the store has recovered, and saving works again");
        return LOG_INFO;
    case FB_EVENT_HEAP_DESTROYED:
        snprintf(text, size, "destroyed the old %s heap, as its last object has gone",
                 event->message);
        return LOG_INFO;
    case FB_EVENT_WARNING:
        break;
    }
    snprintf(text, size, "%s", event->message);
    return LOG_WARNING;
}
