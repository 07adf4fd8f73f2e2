/* What is served over HTTP: metrics, status, health, the dashboard and the play page.
 *
 * There are up to two listeners. listen.http serves the play page and its WebSocket. It serves the
 * rest too, unless listen.dashboard or play.origins is set. listen.dashboard serves all but the
 * play page. Requests are answered on the HTTP thread, from the latest snapshot. */
#include "server/web/web.h"

#include "common/base/util.h"
#include "server/base/embed.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/net/connection.h"
#include "server/web/atlas.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The pages' files, which are built into the program. */

/* Each row has a name for the file's symbol, the path that requests it, and its place under
 * server/web. A new file goes in server/Makefile.inc too. */
#define EACH_ASSET(X)                                                           \
    X(dashboard, "/", "dashboard/index.html")                                   \
    X(icon, "/icon.svg", "dashboard/icon.svg")                                  \
    X(play, "/play", "play/index.html")                                         \
    X(dashboard_catalogue, "/dashboard/catalogue.js", "dashboard/catalogue.js") \
    X(dashboard_charts, "/dashboard/charts.js", "dashboard/charts.js")          \
    X(dashboard_details, "/dashboard/details.js", "dashboard/details.js")       \
    X(dashboard_explorer, "/dashboard/explorer.js", "dashboard/explorer.js")    \
    X(dashboard_feed, "/dashboard/feed.js", "dashboard/feed.js")                \
    X(dashboard_lists, "/dashboard/lists.js", "dashboard/lists.js")             \
    X(dashboard_main, "/dashboard/main.js", "dashboard/main.js")                \
    X(dashboard_markers, "/dashboard/markers.js", "dashboard/markers.js")       \
    X(dashboard_notices, "/dashboard/notices.js", "dashboard/notices.js")       \
    X(dashboard_show, "/dashboard/show.js", "dashboard/show.js")                \
    X(dashboard_style, "/dashboard/style.css", "dashboard/style.css")           \
    X(dashboard_table, "/dashboard/table.js", "dashboard/table.js")             \
    X(dashboard_world, "/dashboard/world.js", "dashboard/world.js")             \
    X(dashboard_zoom, "/dashboard/zoom.js", "dashboard/zoom.js")                \
    X(play_controls, "/play/controls.js", "play/controls.js")                   \
    X(play_dom, "/play/dom.js", "play/dom.js")                                  \
    X(play_figures, "/play/figures.js", "play/figures.js")                      \
    X(play_link, "/play/link.js", "play/link.js")                               \
    X(play_log, "/play/log.js", "play/log.js")                                  \
    X(play_login, "/play/login.js", "play/login.js")                            \
    X(play_main, "/play/main.js", "play/main.js")                               \
    X(play_packet, "/play/packet.js", "play/packet.js")                         \
    X(play_pictures, "/play/pictures.js", "play/pictures.js")                   \
    X(play_prompt, "/play/prompt.js", "play/prompt.js")                         \
    X(play_shared, "/play/shared.js", "play/shared.js")                         \
    X(play_sketches, "/play/sketches.js", "play/sketches.js")                   \
    X(play_squares, "/play/squares.js", "play/squares.js")                      \
    X(play_style, "/play/style.css", "play/style.css")                          \
    X(play_things, "/play/things.js", "play/things.js")                         \
    X(play_tiles, "/play/tiles.js", "play/tiles.js")                            \
    X(play_units, "/play/units.js", "play/units.js")                            \
    X(play_view, "/play/view.js", "play/view.js")                               \
    X(play_walker, "/play/walker.js", "play/walker.js")

#define EMBED_ASSET(name, path, file) EMBED(asset_##name, "server/web/" file);
EACH_ASSET(EMBED_ASSET)

#define ASSET_ROW(name, path, file) {path, file, asset_##name},
static const struct asset {
    const char *path, *file, *text;
} assets[] = {EACH_ASSET(ASSET_ROW)};

/* Returns NULL if there is none at that path. */
static const struct asset *find_asset(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}

static const char *asset_type(const struct asset *asset)
{
    const char *ending = strrchr(asset->file, '.');
    return strcmp(ending, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(ending, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(ending, ".svg") == 0 ? "image/svg+xml"
                                         : "text/html; charset=utf-8";
}

/* -------------------------------------------------------------------------------------------------
 * Playing in a browser: the page at /play, the WebSocket at /ws, and who may use them. */

struct play_access {
    bool is_on;
    bool is_alone;              /* Its listener has no dashboard and no metrics. */
    int channel;                /* Where WebSockets go if play is on; see net_open_channel(). */
    char origins[ORIGINS_SIZE]; /* The other sites whose pages may connect. */
};

/* Whether both the play page and the dashboard use this path, so that both listeners serve it. */
static bool is_shared(const char *path)
{
    return strcmp(path, "/status.json") == 0 || strcmp(path, "/icon.svg") == 0 ||
           strcmp(path, "/play/shared.js") == 0;
}

/* Whether the path is only for playing. */
static bool is_play_route(const char *path)
{
    return strcmp(path, "/ws") == 0 || strcmp(path, "/play") == 0 ||
           (strncmp(path, "/play/", strlen("/play/")) == 0 && !is_shared(path));
}

/* The host of a listed origin may be this server under a name, or a proxy for it. So a request with
 * that `Host` may ask for what the play page needs, and for nothing else. */
static bool play_allows_host(const struct play_access *access, const struct http_request *request)
{
    return origins_include_host(access->origins, request->host) &&
           (is_play_route(request->path) || (access->is_on && is_shared(request->path)));
}

/* Any page may open a WebSocket to any address, and only `Origin` tells whose page it is. A program
 * that sends no `Origin` is not a browser, and could as well use telnet.
 *
 * An origin that matches `Host` is this server's own only if the host is. A stranger's name that
 * has been pointed at this machine would match too. */
static bool allows_origin(const struct play_access *access, const struct http_request *request)
{
    const char *origin = request->origin;
    return !origin || origins_include(access->origins, origin) ||
           (request->is_own_host && strncmp(origin, "http://", strlen("http://")) == 0 &&
            strcasecmp(origin + strlen("http://"), request->host) == 0);
}

/* On a listener with no dashboard, the play page is sent without its link to the dashboard. */
static void send_play_asset(const struct play_access *access, const struct asset *asset,
                            struct http_reply *reply)
{
    static const char link[] = "<a href=\"./\" target=\"_blank\">dashboard</a>";
    const char *rest = asset->text, *found = access->is_alone ? strstr(rest, link) : NULL;
    if (found) {
        fb_buffer_append(&reply->body, rest, (size_t)(found - rest));
        rest = found + strlen(link);
    }
    fb_buffer_puts(&reply->body, rest);
    reply->type = asset_type(asset);
}

/* Returns false, with `reply` untouched, unless the path is only for playing. */
static bool play_answer(const struct play_access *access, const struct http_request *request,
                        struct http_reply *reply)
{
    if (!is_play_route(request->path))
        return false;
    const struct asset *asset = find_asset(request->path);
    if (!access->is_on) {
        http_refuse(reply, HTTP_FORBIDDEN,
                    "playing in a browser is off; the operator can set `play.enabled: on`");
    } else if (asset) {
        send_play_asset(access, asset, reply);
    } else if (strcmp(request->path, "/play/") == 0) {
        reply->status = HTTP_FOUND;
        reply->location = "../play";
    } else if (strcmp(request->path, "/ws") != 0) {
        http_refuse(reply, HTTP_NOT_FOUND, "not found; try /play");
    } else if (!allows_origin(access, request)) {
        http_refuse(reply, HTTP_FORBIDDEN,
                    "the Origin must be this server, or be in `play.origins`");
    } else {
        reply->status = HTTP_SWITCHING_PROTOCOLS;
        reply->channel = access->channel;
    }
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * Answering requests, on the HTTP thread. */

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* This is about two steps of a walking player. */
enum { PUBLISH_EVERY_MS = 250 };

/* A snapshot this old shows that the loop has stalled, so a request stops waiting for a newer
 * one. */
enum { OVERDUE_MS = 2 * PUBLISH_EVERY_MS };

enum { LISTEN_HTTP, LISTEN_DASHBOARD };

struct web {
    uv_timer_t publisher;
    uv_async_t publish_now; /* Asks the loop for a snapshot at once. */
    unsigned open_handles;  /* The web is freed when both have closed. */
    struct snapshots snapshots;
    struct http *http;
    struct play_access play;
    struct history history; /* Only the HTTP thread uses this and `atlas`. */
    struct atlas_cache atlas;
    uint32_t run; /* Random, so that a page that is left open notices a restart. */
    char world[PATH_MAX];
};

/* Takes over `json`. NULL means that memory ran out. */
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
    struct dashboard_facts facts = {.world = web->world,
                                    .run = web->run,
                                    .can_play = web->play.is_on && !web->play.is_alone,
                                    .atlas_revision = web->atlas.revision};
    reply_json(reply, dashboard_json_live(snapshot, &web->history, facts, now));
}

/* Returns a snapshot with the lists of maps and players, unless the loop has stalled. */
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
        if (web->play.is_alone && !is_shared(path) && strcmp(path, "/healthz") != 0) {
            http_refuse(reply, HTTP_FORBIDDEN,
                        "this address is only for /play and /ws; the dashboard and the metrics "
                        "are served at `listen.dashboard`");
            return;
        }
    }
    bool is_metrics = strcmp(path, "/metrics") == 0, is_live = strcmp(path, "/live.json") == 0;
    const struct snapshot *snapshot =
        is_metrics || is_live ? await_lists(web) : snapshots_latest(&web->snapshots);
    const struct asset *asset = is_play_route(path) ? NULL : find_asset(path);
    struct fb_time now = fb_time_now();
    if (asset) {
        reply->type = asset_type(asset);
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
        atlas_cache_refresh(&web->atlas, now.monotonic);
        reply_live(web, snapshot, reply, now);
    } else if (strcmp(path, "/glance.json") == 0) {
        /* This is for a hidden page. It starts no work on the lists or the atlas. */
        reply_live(web, snapshot, reply, now);
    } else if (strcmp(path, "/atlas.json") == 0) {
        reply_atlas(web, reply, now);
    } else {
        http_refuse(reply, HTTP_NOT_FOUND, "not found; try /, /metrics, /status.json or /healthz");
    }
}

/* This runs on the HTTP thread and not on the loop, because asking for the resident memory means
 * reading /proc. */
static void keep_history(void *context)
{
    struct web *web = context;
    history_observe(&web->history, snapshots_latest(&web->snapshots));
}

/* -------------------------------------------------------------------------------------------------
 * Opening, publishing and closing, on the loop. */

/* Publishing has its own timer, since a tick may be set to last a minute. */
static void publish(uv_timer_t *publisher)
{
    struct web *web = publisher->data;
    snapshots_publish(&web->snapshots, fb_time_now());
}

static void on_publish_now(uv_async_t *publish_now)
{
    publish(&((struct web *)publish_now->data)->publisher);
}

/* A browser cannot go to a wildcard address, so that is shown as localhost. */
static void log_play_address(const struct sockaddr_storage *address, struct log *log)
{
    char text[NET_ADDRESS_SIZE];
    net_format_address(address, text, sizeof text);
    bool is_wildcard = strstr(text, "0.0.0.0:") == text || strstr(text, "[::]:") == text;
    log_write(log, LOG_INFO, "play in a browser at http://%s%s/play",
              is_wildcard ? "localhost" : "", is_wildcard ? strrchr(text, ':') : text);
}

static bool start_listeners(struct web *web, const struct config *config, struct log *log,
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
     * may have any Host. So a listener that a proxy is meant to reach serves nothing private. */
    web->play.is_alone = *config->play_origins || config->dashboard.ss_family != AF_UNSPEC;
    web->play.is_on = play_channel >= 0;
    web->play.channel = play_channel;
    memcpy(web->play.origins, config->play_origins, sizeof web->play.origins);
    web->run = randombytes_random();
    if (!realpath(config->world_path, web->world))
        memcpy(web->world, config->world_path, sizeof web->world);
    web->atlas.index.folder = folder;
    snapshots_init(&web->snapshots, source);
    uv_timer_init(loop, &web->publisher);
    uv_async_init(loop, &web->publish_now, on_publish_now);
    web->publisher.data = web->publish_now.data = web;
    web->open_handles = 2;
    uv_timer_start(&web->publisher, publish, PUBLISH_EVERY_MS, PUBLISH_EVERY_MS);
    if (start_listeners(web, config, log, error))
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
