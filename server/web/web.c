#include "server/web/web.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/config/config.h"
#include "server/net/connection.h"
#include "server/net/http.h"
#include "server/web/assets.h"
#include "server/web/dashboard_json.h"
#include "server/web/metrics.h"

#include <stdlib.h>
#include <string.h>

/* About two steps of a walking player. */
enum { PUBLISH_EVERY_MS = 250 };

/* A snapshot this old shows that the loop has stalled, and no request waits for a better one. */
enum { OVERDUE_MS = 2 * PUBLISH_EVERY_MS };

struct web {
    uv_timer_t publisher;
    uv_async_t publish_now; /* Asks the loop for a snapshot at once. */
    unsigned open_handles;  /* The web is freed when both have closed. */
    struct snapshots snapshots;
    struct http *http;
    struct history history; /* Only the listener's thread uses it. */

    /* The listener's thread starts the atlas thread, which owns the results until `is_done`. */
    struct {
        const struct fb_folder *folder;
        pthread_t thread;
        bool is_started;
        atomic_bool must_stop, is_done;
        struct atlas atlas;
        bool succeeded;
        struct fb_error error;
    } builder;
};

static void *build_atlas(void *context)
{
    struct web *web = context;
    web->builder.succeeded = atlas_build(&web->builder.atlas, web->builder.folder,
                                         &web->builder.must_stop, &web->builder.error);
    atomic_store(&web->builder.is_done, true);
    return NULL;
}

/* The first call starts building the atlas, so a server whose dashboard is unused never does. */
static bool is_atlas_ready(struct web *web)
{
    if (!web->builder.is_started)
        web->builder.is_started =
            system_start_thread(&web->builder.thread, "fb-atlas", build_atlas, web);
    return atomic_load(&web->builder.is_done);
}

static int gather(const char *bytes, size_t count, void *buffer)
{
    fb_buffer_append(buffer, bytes, count);
    return 0;
}

/* Takes `json`. NULL means that memory ran out. */
static void reply_json(struct http_reply *reply, json_t *json)
{
    reply->type = "application/json";
    if (json_dump_callback(json, gather, &reply->body, JSON_COMPACT) != 0)
        reply->body.failed = true;
    fb_buffer_puts(&reply->body, "\n");
    json_decref(json);
}

static void reply_line(struct http_reply *reply, enum http_status status, const char *line)
{
    reply->status = status;
    fb_buffer_printf(&reply->body, "%s\n", line);
}

static void reply_atlas(struct web *web, struct http_reply *reply)
{
    if (is_atlas_ready(web))
        reply_json(reply, dashboard_json_atlas(
                              &web->builder.atlas,
                              web->builder.succeeded ? NULL : web->builder.error.message));
    else
        reply_line(reply, HTTP_UNAVAILABLE, "the world is still being surveyed");
}

static const struct snapshot *await_lists(struct web *web)
{
    snapshots_want_lists(&web->snapshots, fb_time_now());
    const struct snapshot *snapshot = snapshots_latest(&web->snapshots);
    if (!snapshot->has_lists)
        uv_async_send(&web->publish_now);
    while (!snapshot->has_lists &&
           fb_time_now().monotonic - snapshot->taken.monotonic < OVERDUE_MS) {
        uv_sleep(1);
        snapshot = snapshots_latest(&web->snapshots);
    }
    return snapshot;
}

static void answer(void *context, const char *path, struct http_reply *reply)
{
    struct web *web = context;
    bool is_metrics = strcmp(path, "/metrics") == 0, is_live = strcmp(path, "/live.json") == 0;
    const struct snapshot *snapshot =
        is_metrics || is_live ? await_lists(web) : snapshots_latest(&web->snapshots);
    const struct asset *asset = asset_find(path);
    struct fb_time now = fb_time_now();
    if (asset) {
        reply->type = asset->type;
        fb_buffer_puts(&reply->body, asset->text);
    } else if (is_metrics) {
        reply->type = METRICS_TYPE;
        metrics_write(snapshot, now, &reply->body);
    } else if (strcmp(path, "/status.json") == 0) {
        reply_json(reply, game_status_json(&snapshot->status, system_resident_bytes()));
    } else if (strcmp(path, "/healthz") == 0) {
        const char *trouble = snapshot_trouble(snapshot, now);
        reply_line(reply, trouble ? HTTP_UNAVAILABLE : HTTP_OK, trouble ? trouble : "ok");
    } else if (is_live) {
        reply_json(reply, dashboard_json_live(snapshot, &web->history, is_atlas_ready(web), now));
    } else if (strcmp(path, "/atlas.json") == 0) {
        reply_atlas(web, reply);
    } else {
        reply_line(reply, HTTP_NOT_FOUND, "not found; try /, /metrics, /status.json or /healthz");
    }
}

/* Runs on the listener's thread and not on the loop, because asking for the resident memory means
 * reading /proc. */
static void keep_history(void *context)
{
    struct web *web = context;
    history_observe(&web->history, snapshots_latest(&web->snapshots));
}

/* Publishing has its own timer, since a tick may be set to last a minute. */
static void publish(uv_timer_t *publisher)
{
    struct web *web = publisher->data;
    snapshots_publish(&web->snapshots, fb_time_now());
}

static void on_bell(uv_async_t *publish_now)
{
    publish(&((struct web *)publish_now->data)->publisher);
}

static bool start(struct web *web, const struct sockaddr_storage *address, struct log *log,
                  struct fb_error *error)
{
    if (!snapshots_publish(&web->snapshots, fb_time_now()))
        return fb_fail_memory(error);
    char text[NET_ADDRESS_SIZE];
    net_format_address(address, text, sizeof text);
    web->http = http_open(address, strcmp(text, DEFAULT_HTTP_ADDRESS) == 0,
                          (struct http_handler){answer, keep_history, web}, log, error);
    return web->http != NULL;
}

struct web *web_open(uv_loop_t *loop, const struct sockaddr_storage *address,
                     const struct fb_folder *folder, struct snapshot_source source, struct log *log,
                     struct fb_error *error)
{
    struct web *web = calloc(1, sizeof *web);
    if (!web) {
        fb_fail_memory(error);
        return NULL;
    }
    web->builder.folder = folder;
    snapshots_init(&web->snapshots, source);
    uv_timer_init(loop, &web->publisher);
    uv_async_init(loop, &web->publish_now, on_bell);
    web->publisher.data = web->publish_now.data = web;
    web->open_handles = 2;
    uv_timer_start(&web->publisher, publish, PUBLISH_EVERY_MS, PUBLISH_EVERY_MS);
    if (start(web, address, log, error))
        return web;
    web_close(web);
    return NULL;
}

static void on_closed(uv_handle_t *handle)
{
    struct web *web = handle->data;
    if (--web->open_handles == 0)
        free(web);
}

void web_close(struct web *web)
{
    if (!web)
        return;
    /* Stop the listener first, or a late request could start an atlas thread that is never
     * joined. */
    http_close(web->http);
    atomic_store(&web->builder.must_stop, true);
    if (web->builder.is_started)
        pthread_join(web->builder.thread, NULL);
    atlas_free(&web->builder.atlas);
    snapshots_free(&web->snapshots);
    uv_close((uv_handle_t *)&web->publisher, on_closed);
    uv_close((uv_handle_t *)&web->publish_now, on_closed);
}
