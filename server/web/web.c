/* What is served over HTTP: metrics, status, health, the dashboard and the play page. */
#include "server/web/web.h"

#include "common/base/util.h"
#include "server/base/embed.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/net/connection.h"
#include "server/net/http.h"
#include "server/web/atlas.h"
#include "server/web/snapshot.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The dashboard's files, which are built into the program. Any thread. */

struct asset {
    const char *path; /* As requested. */
    const char *type;
    const char *text;
};

EMBED(index_html, "server/web/dashboard/index.html");
EMBED(icon_svg, "server/web/dashboard/icon.svg");
EMBED(style_css, "server/web/dashboard/style.css");
EMBED(catalogue_js, "server/web/dashboard/catalogue.js");
EMBED(charts_js, "server/web/dashboard/charts.js");
EMBED(details_js, "server/web/dashboard/details.js");
EMBED(explorer_js, "server/web/dashboard/explorer.js");
EMBED(feed_js, "server/web/dashboard/feed.js");
EMBED(lists_js, "server/web/dashboard/lists.js");
EMBED(main_js, "server/web/dashboard/main.js");
EMBED(markers_js, "server/web/dashboard/markers.js");
EMBED(notices_js, "server/web/dashboard/notices.js");
EMBED(show_js, "server/web/dashboard/show.js");
EMBED(table_js, "server/web/dashboard/table.js");
EMBED(world_js, "server/web/dashboard/world.js");
EMBED(zoom_js, "server/web/dashboard/zoom.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct asset assets[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/catalogue.js", SCRIPT, catalogue_js},
    {"/charts.js", SCRIPT, charts_js},
    {"/details.js", SCRIPT, details_js},
    {"/explorer.js", SCRIPT, explorer_js},
    {"/feed.js", SCRIPT, feed_js},
    {"/lists.js", SCRIPT, lists_js},
    {"/main.js", SCRIPT, main_js},
    {"/markers.js", SCRIPT, markers_js},
    {"/notices.js", SCRIPT, notices_js},
    {"/show.js", SCRIPT, show_js},
    {"/table.js", SCRIPT, table_js},
    {"/world.js", SCRIPT, world_js},
    {"/zoom.js", SCRIPT, zoom_js},
};

/* Returns NULL if there is none at that path. */
static const struct asset *asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(assets); i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}

/* -------------------------------------------------------------------------------------------------
 * The play page's files, which are built into the program. Any thread. */

EMBED(play_controls_js, "server/web/play/controls.js");
EMBED(play_dom_js, "server/web/play/dom.js");
EMBED(play_figures_js, "server/web/play/figures.js");
EMBED(play_index_html, "server/web/play/index.html");
EMBED(play_link_js, "server/web/play/link.js");
EMBED(play_log_js, "server/web/play/log.js");
EMBED(play_login_js, "server/web/play/login.js");
EMBED(play_main_js, "server/web/play/main.js");
EMBED(play_packet_js, "server/web/play/packet.js");
EMBED(play_pictures_js, "server/web/play/pictures.js");
EMBED(play_prompt_js, "server/web/play/prompt.js");
EMBED(play_route_js, "server/web/play/route.js");
EMBED(play_sketches_js, "server/web/play/sketches.js");
EMBED(play_squares_js, "server/web/play/squares.js");
EMBED(play_style_css, "server/web/play/style.css");
EMBED(play_things_js, "server/web/play/things.js");
EMBED(play_tiles_js, "server/web/play/tiles.js");
EMBED(play_units_js, "server/web/play/units.js");
EMBED(play_view_js, "server/web/play/view.js");
EMBED(play_walker_js, "server/web/play/walker.js");

#define SCRIPT "text/javascript; charset=utf-8"

static const struct asset play_assets[] = {
    {"/play", "text/html; charset=utf-8", play_index_html},
    {"/play/style.css", "text/css; charset=utf-8", play_style_css},
    {"/play/controls.js", SCRIPT, play_controls_js},
    {"/play/dom.js", SCRIPT, play_dom_js},
    {"/play/figures.js", SCRIPT, play_figures_js},
    {"/play/link.js", SCRIPT, play_link_js},
    {"/play/log.js", SCRIPT, play_log_js},
    {"/play/login.js", SCRIPT, play_login_js},
    {"/play/main.js", SCRIPT, play_main_js},
    {"/play/packet.js", SCRIPT, play_packet_js},
    {"/play/pictures.js", SCRIPT, play_pictures_js},
    {"/play/prompt.js", SCRIPT, play_prompt_js},
    {"/play/route.js", SCRIPT, play_route_js},
    {"/play/sketches.js", SCRIPT, play_sketches_js},
    {"/play/squares.js", SCRIPT, play_squares_js},
    {"/play/things.js", SCRIPT, play_things_js},
    {"/play/tiles.js", SCRIPT, play_tiles_js},
    {"/play/units.js", SCRIPT, play_units_js},
    {"/play/view.js", SCRIPT, play_view_js},
    {"/play/walker.js", SCRIPT, play_walker_js},
};

/* Returns NULL if there is none at that path. */
static const struct asset *play_asset_find(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(play_assets); i++)
        if (strcmp(play_assets[i].path, path) == 0)
            return &play_assets[i];
    return NULL;
}

/* -------------------------------------------------------------------------------------------------
 * The routes for playing in a browser: the page at /play and the WebSocket at /ws, and who
 * may use them. The HTTP listener's thread only. */

struct play_access {
    bool is_on;
    bool is_alone;              /* Its listener has no dashboard and no metrics. */
    int channel;                /* If it is on: where a WebSocket goes; see net_open_channel(). */
    char origins[ORIGINS_SIZE]; /* The other sites whose pages may connect. */
};

static bool is_route(const char *path)
{
    return strcmp(path, "/ws") == 0 || strcmp(path, "/play") == 0 ||
           strncmp(path, "/play/", strlen("/play/")) == 0;
}

/* Whether the page asks for this path, which is not one of its own routes. */
static bool play_needs(const char *path)
{
    return strcmp(path, "/status.json") == 0 || strcmp(path, "/icon.svg") == 0;
}

/* A listed origin may be this server under a name, or a proxy for it. So its host may ask for what
 * the page needs, and for nothing else. */
static bool play_allows_host(const struct play_access *access, const struct http_request *request)
{
    return origins_include_host(access->origins, request->host) &&
           (is_route(request->path) || (access->is_on && play_needs(request->path)));
}

/* Any page may open a WebSocket to any address, and only `Origin` tells whose page it is. A program
 * that sends none is no browser, and could as well use telnet.
 *
 * An origin that matches `Host` is ours only if the host is: a stranger's name that has been
 * pointed at this machine matches too. */
static bool allows_origin(const struct play_access *access, const struct http_request *request)
{
    const char *origin = request->origin;
    return !origin || origins_include(access->origins, origin) ||
           (request->is_own_host && strncmp(origin, "http://", strlen("http://")) == 0 &&
            strcasecmp(origin + strlen("http://"), request->host) == 0);
}

/* Where there is no dashboard, the page goes without its link to it. */
static void send_asset(const struct play_access *access, const struct asset *asset,
                       struct http_reply *reply)
{
    static const char link[] = "<a href=\"./\" target=\"_blank\">dashboard</a>";
    const char *rest = asset->text, *found = access->is_alone ? strstr(rest, link) : NULL;
    if (found) {
        fb_buffer_append(&reply->body, rest, (size_t)(found - rest));
        rest = found + strlen(link);
    }
    fb_buffer_puts(&reply->body, rest);
    reply->type = asset->type;
}

/* Returns false, with `reply` untouched, if the path is not one of these routes. */
static bool play_answer(const struct play_access *access, const struct http_request *request,
                        struct http_reply *reply)
{
    if (!is_route(request->path))
        return false;
    const struct asset *asset = play_asset_find(request->path);
    if (!access->is_on) {
        http_refuse(reply, HTTP_FORBIDDEN,
                    "playing in a browser is off; the operator can set `play.enabled: on`");
    } else if (asset) {
        send_asset(access, asset, reply);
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
 * What is served over HTTP: metrics, status, health, the dashboard and play. */

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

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
