#include "server/web/web.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/net/connection.h"
#include "server/net/http.h"
#include "server/web/assets.h"
#include "server/web/atlas_cache.h"
#include "server/web/dashboard_json.h"
#include "server/web/metrics.h"
#include "server/web/play.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* About two steps of a walking player. */
enum { PUBLISH_EVERY_MS = 250 };

/* A snapshot this old shows that the loop has stalled, and no request waits for a better one. */
enum { OVERDUE_MS = 2 * PUBLISH_EVERY_MS };

enum { LISTEN_HTTP, LISTEN_DASHBOARD };

struct web {
    uv_timer_t publisher;
    uv_async_t publish_now; /* Asks the loop for a snapshot at once. */
    unsigned open_handles;  /* The web is freed when both have closed. */
    struct snapshots snapshots;
    struct http *http;
    struct play_access play;
    struct history history;   /* Only the listener's thread uses it. */
    struct atlas_cache atlas; /* The same. */
    uint32_t run;             /* Tells a page that is left open that the server is another. */
};

/* Takes `json`. NULL means that memory ran out. */
static void reply_json(struct http_reply *reply, json_t *json)
{
    reply->type = "application/json";
    json_write(json, &reply->body);
}

static void reply_line(struct http_reply *reply, enum http_status status, const char *line)
{
    reply->status = status;
    fb_buffer_printf(&reply->body, "%s\n", line);
}

static void reply_atlas(struct web *web, struct http_reply *reply, struct fb_time now)
{
    atlas_cache_refresh(&web->atlas, now.monotonic);
    if (web->atlas.revision == 0) {
        reply_line(reply, HTTP_UNAVAILABLE, "the world is still being surveyed");
        return;
    }
    reply->type = "application/json";
    fb_buffer_append(&reply->body, web->atlas.json.data, web->atlas.json.length);
}

static void reply_live(struct web *web, const struct snapshot *snapshot, struct http_reply *reply,
                       struct fb_time now)
{
    atlas_cache_refresh(&web->atlas, now.monotonic);
    struct dashboard_facts facts = {.run = web->run,
                                    .can_play = web->play.is_on && !web->play.is_alone,
                                    .atlas_revision = web->atlas.revision};
    reply_json(reply, dashboard_json_live(snapshot, &web->history, facts, now));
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

static bool allows_host(void *context, const struct http_request *request)
{
    return request->listener == LISTEN_HTTP &&
           play_allows_host(&((struct web *)context)->play, request);
}

static void answer(void *context, const struct http_request *request, struct http_reply *reply)
{
    struct web *web = context;
    const char *path = request->path;
    if (request->listener == LISTEN_HTTP) {
        if (play_answer(&web->play, request, reply))
            return;
        if (web->play.is_alone && !play_needs(path) && strcmp(path, "/healthz") != 0) {
            http_refuse(reply, HTTP_FORBIDDEN,
                        "this address is only for /play and /ws; the dashboard and the metrics "
                        "are served at `listen.dashboard`");
            return;
        }
    }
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
        reply_live(web, snapshot, reply, now);
    } else if (strcmp(path, "/atlas.json") == 0) {
        reply_atlas(web, reply, now);
    } else {
        http_refuse(reply, HTTP_NOT_FOUND, "not found; try /, /metrics, /status.json or /healthz");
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

/* A wildcard is no address to go to. */
static void log_play_address(const struct sockaddr_storage *address, struct log *log)
{
    char text[NET_ADDRESS_SIZE];
    net_format_address(address, text, sizeof text);
    bool is_wildcard = strstr(text, "0.0.0.0:") == text || strstr(text, "[::]:") == text;
    log_write(log, LOG_INFO, "play in a browser at http://%s%s/play",
              is_wildcard ? "localhost" : "", is_wildcard ? strrchr(text, ':') : text);
}

static bool start(struct web *web, const struct config *config, struct log *log,
                  struct fb_error *error)
{
    if (!snapshots_publish(&web->snapshots, fb_time_now()))
        return fb_fail_memory(error);
    char text[NET_ADDRESS_SIZE] = "";
    if (config->http.ss_family != AF_UNSPEC)
        net_format_address(&config->http, text, sizeof text);
    struct http_address addresses[HTTP_LISTENERS] = {
        [LISTEN_HTTP] = {"http", config->http, strcmp(text, DEFAULT_HTTP_ADDRESS) == 0},
        [LISTEN_DASHBOARD] = {"dashboard", config->dashboard, false},
    };
    web->http = http_open(addresses, (struct http_handler){allows_host, answer, keep_history, web},
                          log, error);
    if (!web->http)
        return false;
    if (web->play.is_on)
        log_play_address(&addresses[LISTEN_HTTP].address, log);
    if (web->play.is_alone && config->dashboard.ss_family == AF_UNSPEC)
        log_write(log, LOG_INFO,
                  "the dashboard and the metrics are off, because play.origins is set; "
                  "set listen.dashboard to serve them on an address of their own");
    return true;
}

struct web *web_open(uv_loop_t *loop, const struct config *config, int play_channel,
                     const struct fb_folder *folder, struct snapshot_source source, struct log *log,
                     struct fb_error *error)
{
    struct web *web = calloc(1, sizeof *web);
    if (!web) {
        fb_fail_memory(error);
        return NULL;
    }

    /* Nothing tells a proxy's request from the operator's own: it comes from the same machine, and
     * may have any Host. So a listener that a proxy is meant to reach has nothing private. */
    web->play.is_alone = *config->play_origins || config->dashboard.ss_family != AF_UNSPEC;
    web->play.is_on = play_channel >= 0;
    web->play.channel = play_channel;
    memcpy(web->play.origins, config->play_origins, sizeof web->play.origins);
    web->run = randombytes_random();
    atlas_cache_init(&web->atlas, folder);
    snapshots_init(&web->snapshots, source);
    uv_timer_init(loop, &web->publisher);
    uv_async_init(loop, &web->publish_now, on_bell);
    web->publisher.data = web->publish_now.data = web;
    web->open_handles = 2;
    uv_timer_start(&web->publisher, publish, PUBLISH_EVERY_MS, PUBLISH_EVERY_MS);
    if (start(web, config, log, error))
        return web;
    web_close(web);
    return NULL;
}

void web_note_reload(struct web *web, bool was_applied, const char *report)
{
    if (web)
        snapshots_note_reload(&web->snapshots, was_applied, report, fb_time_now());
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
    atlas_cache_free(&web->atlas);
    snapshots_free(&web->snapshots);
    uv_close((uv_handle_t *)&web->publisher, on_closed);
    uv_close((uv_handle_t *)&web->publish_now, on_closed);
}
