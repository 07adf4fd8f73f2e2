/* web.h - what is served over HTTP: metrics, status, health, the dashboard and the play page.
 *
 * The loop's only part is to publish a snapshot a few times a second. Requests are answered from
 * the latest snapshot on the HTTP thread, and the atlas is built on a thread of its own, so no
 * request can hold up the loop. Call these functions on the loop thread. */
#ifndef SERVER_WEB_WEB_H
#define SERVER_WEB_WEB_H

#include "server/config/config.h"
#include "server/net/http.h"
#include "server/web/snapshot.h"

#include <uv.h>

struct web;

/* Opens listen.http and listen.dashboard. WebSockets go through `play_channel`, which is -1 if play
 * is off. Everything but the config must outlive web_close(). Returns NULL on failure. */
struct web *web_open(uv_loop_t *loop, const struct config *config, int play_channel,
                     const struct fb_folder *folder, struct snapshot_source source, struct log *log,
                     struct fb_error *error);

/* Has the dashboard show how a reload of the config ended. `report` is copied. Accepts NULL. */
void web_note_reload(struct web *web, bool was_applied, const char *report);

/* Stops its threads, and frees it on a later pass of the loop. Accepts NULL. */
void web_close(struct web *web);

#endif
