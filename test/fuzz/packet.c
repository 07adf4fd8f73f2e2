/* Any bytes from a graphical client leave the game sound, and are answered with whole packets. */
#include "test/fuzz/fuzz.h"

#include "server/net/crossfire/wire.h"
#include "test/fuzz/fake_connection.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer sent = {0};
    fake_connection_run(crossfire_protocol, data, size, &sent);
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
