/* Any bytes from a graphical client leave the game sound, and are answered with whole packets. */
#include "test/fuzz/playground.h"

#include "server/net/crossfire/crossfire.h"
#include "server/net/crossfire/wire.h"

static void put_header(struct fb_buffer *out, size_t size)
{
    wire_put(out, (uint32_t)size, WIRE_HEADER);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer sent = {0};
    playground_send_packets(crossfire_protocol, put_header, (struct span){(const char *)data, size},
                            &sent);
    for (size_t at = 0, length; at < sent.length; at += length) {
        REQUIRE(sent.length - at > WIRE_HEADER);
        length = wire_get(sent.data + at, WIRE_HEADER);
        at += WIRE_HEADER;
        REQUIRE(length <= sent.length - at);
        require_sound_packet(sent.data + at, length);
    }
    fb_buffer_free(&sent);
    return 0;
}
