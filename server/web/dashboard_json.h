/* dashboard_json.h - the JSON that the dashboard reads. Any thread.
 * Each returns a new reference, or NULL if memory ran out. */
#ifndef SERVER_WEB_DASHBOARD_JSON_H
#define SERVER_WEB_DASHBOARD_JSON_H

#include "server/web/atlas.h"
#include "server/web/history.h"

/* The body of /live.json. `atlas_ready` becomes `surveyed`, which tells the dashboard to fetch the
 * atlas. */
json_t *dashboard_json_live(const struct snapshot *snapshot, const struct history *history,
                            bool atlas_ready, struct fb_time now);

/* The body of /atlas.json. `failure` is why the atlas could not be built, or NULL. */
json_t *dashboard_json_atlas(const struct atlas *atlas, const char *failure);

#endif
