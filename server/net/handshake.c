#include "server/net/handshake.h"

#include <sha1.h>
#include <sodium.h>
#include <string.h>

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum { KEY_BYTES = 16 };

static const char *header(struct MHD_Connection *connection, const char *name)
{
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* Firefox sends `Connection: keep-alive, Upgrade`. */
static bool has_token(const char *list, const char *token)
{
    for (size_t length; *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ", \t");
        if (length == strlen(token) && strncasecmp(list, token, length) == 0)
            return true;
    }
    return false;
}

static bool is_key(const char *text)
{
    uint8_t key[KEY_BYTES];
    size_t size;
    return sodium_base642bin(key, sizeof key, text, strlen(text), NULL, &size, NULL,
                             sodium_base64_VARIANT_ORIGINAL) == 0 &&
           size == sizeof key;
}

bool handshake_is_attempted(struct MHD_Connection *connection)
{
    return has_token(header(connection, "Upgrade"), "websocket") ||
           *header(connection, "Sec-WebSocket-Key");
}

bool handshake_check(struct MHD_Connection *connection, const char *method, const char *version,
                     struct http_reply *reply)
{
    if (!has_token(header(connection, "Upgrade"), "websocket"))
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "there is no `Upgrade: websocket` header, which a proxy must pass on; "
                    "the page is at /play");
    else if (!has_token(header(connection, "Connection"), "upgrade"))
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "there is no `Connection: upgrade` header, which a proxy must send");
    else if (strcmp(header(connection, "Sec-WebSocket-Version"), WEBSOCKET_VERSION) != 0)
        http_refuse(reply, HTTP_UPGRADE_REQUIRED,
                    "Sec-WebSocket-Version must be " WEBSOCKET_VERSION);
    else if (strcmp(method, "GET") != 0)
        http_refuse(reply, HTTP_BAD_REQUEST, "the method must be GET");
    else if (strcmp(version, MHD_HTTP_VERSION_1_1) != 0)
        http_refuse(reply, HTTP_BAD_REQUEST,
                    "the request must be HTTP/1.1; nginx needs `proxy_http_version 1.1`");
    else if (!is_key(header(connection, "Sec-WebSocket-Key")))
        http_refuse(reply, HTTP_BAD_REQUEST, "Sec-WebSocket-Key must be 16 bytes in base64");
    return !reply->refusal;
}

enum MHD_Result handshake_accept(struct MHD_Connection *connection, MHD_UpgradeHandler upgraded,
                                 void *context)
{
    const char *key = header(connection, "Sec-WebSocket-Key");
    SHA1_CTX sha1;
    uint8_t digest[SHA1_DIGEST_LENGTH];
    SHA1Init(&sha1);
    SHA1Update(&sha1, (const uint8_t *)key, strlen(key));
    SHA1Update(&sha1, (const uint8_t *)KEY_SUFFIX, strlen(KEY_SUFFIX));
    SHA1Final(digest, &sha1);
    char answer[sodium_base64_ENCODED_LEN(sizeof digest, sodium_base64_VARIANT_ORIGINAL)];
    sodium_bin2base64(answer, sizeof answer, digest, sizeof digest, sodium_base64_VARIANT_ORIGINAL);

    struct MHD_Response *response = MHD_create_response_for_upgrade(upgraded, context);
    if (!response)
        return MHD_NO;
    bool ok = MHD_add_response_header(response, "Upgrade", "websocket") &&
              MHD_add_response_header(response, "Sec-WebSocket-Accept", answer) &&
              MHD_queue_response(connection, HTTP_SWITCHING_PROTOCOLS, response);
    MHD_destroy_response(response);
    return ok ? MHD_YES : MHD_NO;
}
