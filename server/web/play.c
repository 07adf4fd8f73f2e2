#include "server/web/play.h"

#include "server/web/play_assets.h"

#include <string.h>

static bool is_route(const char *path)
{
    return strcmp(path, "/ws") == 0 || strcmp(path, "/play") == 0 ||
           strncmp(path, "/play/", strlen("/play/")) == 0;
}

bool play_needs(const char *path)
{
    return strcmp(path, "/status.json") == 0 || strcmp(path, "/icon.svg") == 0;
}

bool play_allows_host(const struct play_access *access, const struct http_request *request)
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

bool play_answer(const struct play_access *access, const struct http_request *request,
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
