/* Any bytes from a graphical client leave the game sound, and are answered with whole packets.
 * This file stands in for connection.c, so that no socket is needed. */
#include "test/fuzz/fuzz.h"

#include "server/net/crossfire/crossfire.h"
#include "server/net/crossfire/wire.h"
#include "test/fuzz/playground.h"

#include <string.h>

struct connection {
    struct fb_buffer output;
    bool closed;
};

static struct protocol protocol;

void *connection_shared(const struct connection *connection UNUSED)
{
    return protocol.shared;
}

struct fb_buffer *connection_output(struct connection *connection)
{
    REQUIRE(!connection->closed);
    return &connection->output;
}

bool connection_is_congested(const struct connection *connection UNUSED)
{
    return false;
}

void connection_set_reading(struct connection *connection UNUSED, bool reading UNUSED)
{
}

void connection_close(struct connection *connection)
{
    connection->closed = true;
}

static void require_whole_packets(const struct fb_buffer *output)
{
    static const char message[] = "drawextinfo ";
    for (size_t at = 0, size; at < output->length; at += size) {
        REQUIRE(output->length - at > WIRE_HEADER);
        size = wire_get(output->data + at, WIRE_HEADER);
        at += WIRE_HEADER;
        const char *packet = output->data + at;
        REQUIRE(size > 0 && size <= output->length - at && packet[0] >= 'a' && packet[0] <= 'z');
        if (strncmp(packet, message, strlen(message)) != 0)
            continue;
        for (size_t i = 0; i < size; i++)
            REQUIRE(packet[i] != '[' && ((unsigned char)packet[i] >= ' ' || packet[i] == '\n'));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!protocol.shared) {
        struct fb_error error;
        protocol = crossfire_protocol(pictures_open(fuzz_folder(), NULL, &error));
        REQUIRE(protocol.shared);
    }
    struct connection connection = {0};
    void *session = protocol.open(&connection, playground_game(), "fuzzer");
    REQUIRE(session);
    protocol.start(session);

    /* A share of the bytes comes each tick, so packets are cut at all sorts of places. */
    for (size_t i = 0; i < TICKS_PER_INPUT && !connection.closed; i++) {
        size_t from = size * i / TICKS_PER_INPUT, to = size * (i + 1) / TICKS_PER_INPUT;
        protocol.receive(session, (const char *)data + from, to - from);
        playground_tick();
        if (!connection.closed)
            protocol.tick(session);
    }
    if (!connection.closed)
        protocol.lose(session);
    REQUIRE(connection.closed);
    protocol.free(session);

    require_whole_packets(&connection.output);
    fb_buffer_free(&connection.output);
    playground_clear();
    return 0;
}
