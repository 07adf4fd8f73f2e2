/* dashboard_json.h - the JSON that the dashboard reads. Any thread. */
#ifndef SERVER_WEB_DASHBOARD_JSON_H
#define SERVER_WEB_DASHBOARD_JSON_H

#include "server/web/atlas.h"
#include "server/web/history.h"

/* What /live.json says beside the loop's snapshot. */
struct dashboard_facts {
    uint32_t run;            /* Differs from one start of the server to the next. */
    uint64_t atlas_revision; /* When either changes, the page fetches the atlas. 0 is none yet. */
    bool can_play;
};

/* The body of /live.json, as a new reference, or NULL if memory ran out. */
json_t *dashboard_json_live(const struct snapshot *snapshot, const struct history *history,
                            struct dashboard_facts facts, struct fb_time now);

/* Appends the body of /atlas.json. `failure` is why some maps could not be read, or NULL. */
void dashboard_json_atlas(const struct atlas *atlas, const char *failure, struct fb_buffer *out);

#endif
