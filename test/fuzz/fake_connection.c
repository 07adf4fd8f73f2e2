#include "test/fuzz/fake_connection.h"

#include "test/fuzz/fuzz.h"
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

void connection_send_now(struct connection *connection UNUSED)
{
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

void require_sound_packet(const char *packet, size_t size)
{
    static const char message[] = "drawextinfo ";
    REQUIRE(size > 0 && packet[0] >= 'a' && packet[0] <= 'z');
    if (strncmp(packet, message, strlen(message)) != 0)
        return;
    for (size_t i = 0; i < size; i++)
        REQUIRE(packet[i] != '[' && ((unsigned char)packet[i] >= ' ' || packet[i] == '\n'));
}

static void send_output(struct connection *connection, void *session, struct fb_buffer *sent)
{
    struct fb_buffer *output = &connection->output;
    if (protocol.frame)
        protocol.frame(session, output, connection->closed ? CONNECTION_ENDS : CONNECTION_GOES_ON);
    fb_buffer_append(sent, fb_buffer_text(output), output->length);
    fb_buffer_free(output);
}

void fake_connection_run(struct protocol (*make)(struct pictures *pictures), const uint8_t *data,
                         size_t size, struct fb_buffer *sent)
{
    if (!protocol.shared) {
        struct fb_error error;
        protocol = make(pictures_open(fuzz_folder(), NULL, &error));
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
        send_output(&connection, session, sent);
    }
    if (!connection.closed)
        protocol.lose(session);
    REQUIRE(connection.closed);
    send_output(&connection, session, sent);
    protocol.free(session);
    playground_clear();
}
