/* feed.h - the JSON that the dashboard reads. Any thread.
 * Each returns a new reference, or NULL if memory ran out. */
#ifndef SERVER_WEB_FEED_H
#define SERVER_WEB_FEED_H

#include "server/web/atlas.h"
#include "server/web/history.h"

/* All that changes. `surveyed` tells the page that it may now ask for the atlas. */
json_t *feed_live(const struct snapshot *snapshot, const struct history *history, bool surveyed,
                  struct fb_time now);

/* `failure` is why the survey failed, or NULL. */
json_t *feed_atlas(const struct atlas *atlas, const char *failure);

#endif
