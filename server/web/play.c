#include "server/web/play.h"

#include "server/web/play_assets.h"

#include <string.h>

static bool is_route(const char *path)
{
    return strcmp(path, "/ws") == 0 || strcmp(path, "/play") == 0 ||
           strncmp(path, "/play/", strlen("/play/")) == 0;
}

bool play_allows_host(const struct play_access *access, const struct http_request *request)
{
    const char *path = request->path;
    return access->is_on && origins_include_host(access->origins, request->host) &&
           (is_route(path) || strcmp(path, "/status.json") == 0 || strcmp(path, "/icon.svg") == 0);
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

static void refuse(struct http_reply *reply, enum http_status status, const char *cause)
{
    reply->status = status;
    fb_buffer_printf(&reply->body, "%s\n", cause);
}

bool play_answer(const struct play_access *access, const struct http_request *request,
                 struct http_reply *reply)
{
    if (!is_route(request->path))
        return false;
    const struct asset *asset = play_asset_find(request->path);
    if (!access->is_on) {
        refuse(reply, HTTP_FORBIDDEN,
               "playing in a browser is off; the operator can set `play.enabled: on`");
    } else if (asset) {
        reply->type = asset->type;
        fb_buffer_puts(&reply->body, asset->text);
    } else if (strcmp(request->path, "/play/") == 0) {
        reply->status = HTTP_FOUND;
        reply->location = "../play";
    } else if (strcmp(request->path, "/ws") != 0) {
        refuse(reply, HTTP_NOT_FOUND, "not found; try /play");
    } else if (!allows_origin(access, request)) {
        refuse(reply, HTTP_FORBIDDEN, "the Origin must be this server, or be in `play.origins`");
    } else {
        reply->status = HTTP_SWITCHING_PROTOCOLS;
        reply->channel = access->channel;
    }
    return true;
}
