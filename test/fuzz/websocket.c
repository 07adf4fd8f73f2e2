/* Any bytes on a WebSocket leave the game sound. They are answered with whole frames, each a packet
 * or a pong, and then with one close frame. */
#include "test/fuzz/playground.h"

#include "server/net/crossfire/crossfire.h"
#include "server/net/crossfire/wire.h"

enum { BINARY = 0x82, CLOSE = 0x88, PONG = 0x8A, MASKED = 0x80, LENGTH_FOLLOWS = 126 };

/* A client must mask what it sends, and a mask of zeroes changes nothing. */
static void put_header(struct fb_buffer *out, size_t size)
{
    wire_put(out, BINARY, 1);
    wire_put(out, MASKED | (uint32_t)MIN(size, LENGTH_FOLLOWS), 1);
    if (size >= LENGTH_FOLLOWS)
        wire_put(out, (uint32_t)size, 2);
    wire_put(out, 0, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer sent = {0};
    playground_send_packets(websocket_protocol, put_header, (struct span){(const char *)data, size},
                            &sent);
    uint32_t kind = 0;
    for (size_t at = 0, length; at < sent.length; at += length) {
        REQUIRE(kind != CLOSE && sent.length - at >= 2);
        kind = wire_get(sent.data + at++, 1);
        length = wire_get(sent.data + at++, 1);
        REQUIRE((kind == BINARY || kind == CLOSE || kind == PONG) && length <= LENGTH_FOLLOWS);
        if (length == LENGTH_FOLLOWS) {
            REQUIRE(sent.length - at >= 2);
            length = wire_get(sent.data + at, 2);
            at += 2;
        }
        REQUIRE(length <= sent.length - at);
        if (kind == BINARY)
            require_sound_packet(sent.data + at, length);
    }
    REQUIRE(kind == CLOSE);
    fb_buffer_free(&sent);
    return 0;
}
