/* Crossfire's protocol on a WebSocket, for browsers.
 *
 * Incoming messages become packets with their lengths, and outgoing packets become messages. In
 * between is the same session as on TCP, so every limit and delay holds for both. */
#include "server/net/crossfire/crossfire.h"

#include "server/net/crossfire/session.h"

#include <stdlib.h>
#include <string.h>
#include <wslay/wslay.h>

/* A peer that sends pings and reads no pongs is dropped when this many bytes of them wait. */
enum { MOST_PONGS = 64 * 1024 };

struct websocket {
    struct protocol inner;
    struct session *session;
    wslay_event_context_ptr wslay;
    struct fb_buffer frames; /* To go out ahead of the connection's output. */

    /* The message that is arriving. Only its first LONGEST_REQUEST bytes are kept. */
    struct fb_buffer message;
    size_t message_size;
    bool in_control_frame;

    /* These are used only during receive(). */
    const char *input;
    size_t input_left;
    struct fb_buffer packets;
};

static ssize_t read_input(wslay_event_context_ptr wslay, uint8_t *bytes, size_t room,
                          int flags UNUSED, void *context)
{
    struct websocket *websocket = context;
    size_t count = MIN(room, websocket->input_left);
    if (count == 0) {
        wslay_event_set_error(wslay, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(bytes, websocket->input, count);
    websocket->input += count;
    websocket->input_left -= count;
    return (ssize_t)count;
}

static ssize_t write_frames(wslay_event_context_ptr wslay UNUSED, const uint8_t *bytes,
                            size_t count, int flags UNUSED, void *context)
{
    fb_buffer_append(&((struct websocket *)context)->frames, bytes, count);
    return (ssize_t)count;
}

/* The session limits the packets in a tick. Pings and fragments must count toward that limit too,
 * or they could come without end. */
static void count_frame(wslay_event_context_ptr wslay UNUSED,
                        const struct wslay_event_on_frame_recv_start_arg *frame, void *context)
{
    struct websocket *websocket = context;
    websocket->in_control_frame = wslay_is_ctrl_frame(frame->opcode);
    if (!frame->fin || websocket->in_control_frame)
        websocket->session->requests++;
}

static void refuse_message(wslay_event_context_ptr wslay, uint16_t code, const char *reason)
{
    wslay_event_queue_close(wslay, code, (const uint8_t *)reason, strlen(reason));
    wslay_event_shutdown_read(wslay);
}

static void take_chunk(wslay_event_context_ptr wslay,
                       const struct wslay_event_on_frame_recv_chunk_arg *chunk, void *context)
{
    struct websocket *websocket = context;
    struct fb_buffer *message = &websocket->message;
    if (websocket->in_control_frame || chunk->data_length == 0)
        return;
    fb_buffer_append(message, chunk->data,
                     MIN(chunk->data_length, LONGEST_REQUEST - message->length));
    websocket->message_size += chunk->data_length;
    if (websocket->message_size <= LONGEST_REQUEST)
        return;
    websocket->session->requests++; /* What is thrown away must not come without end either. */
    if (!request_is_typed(fb_buffer_text(message)))
        refuse_message(wslay, WSLAY_CODE_MESSAGE_TOO_BIG, "the packet is too long");
}

static void take_message(wslay_event_context_ptr wslay,
                         const struct wslay_event_on_msg_recv_arg *message, void *context)
{
    struct websocket *websocket = context;
    struct fb_buffer *kept = &websocket->message;
    if (wslay_is_ctrl_frame(message->opcode))
        return;
    if (message->opcode == WSLAY_TEXT_FRAME) {
        refuse_message(wslay, WSLAY_CODE_UNSUPPORTED_DATA, "send each packet as a binary message");
    } else if (wslay_event_get_read_enabled(wslay)) {
        wire_put(&websocket->packets, (uint32_t)kept->length, WIRE_HEADER);
        fb_buffer_append(&websocket->packets, fb_buffer_text(kept), kept->length);
        websocket->packets.failed |= kept->failed;
    }
    wipe_and_free(kept);
    websocket->message_size = 0;
}

static bool start_framing(struct websocket *websocket)
{
    static const struct wslay_event_callbacks callbacks = {
        .recv_callback = read_input,
        .send_callback = write_frames,
        .on_frame_recv_start_callback = count_frame,
        .on_frame_recv_chunk_callback = take_chunk,
        .on_msg_recv_callback = take_message,
    };
    if (wslay_event_context_server_init(&websocket->wslay, &callbacks, websocket) != 0)
        return false;
    wslay_event_config_set_no_buffering(websocket->wslay, 1);
    return true;
}

/* Returns false if memory ran out. Nothing may follow a close frame, so a message that wslay
 * refuses after one is not a failure. */
static bool send_packets(wslay_event_context_ptr wslay, const struct fb_buffer *packets)
{
    for (size_t at = 0, size; at < packets->length; at += WIRE_HEADER + size) {
        size = wire_get(packets->data + at, WIRE_HEADER);
        struct wslay_event_msg message = {WSLAY_BINARY_FRAME,
                                          (const uint8_t *)packets->data + at + WIRE_HEADER, size};
        if (wslay_event_queue_msg(wslay, &message) == WSLAY_ERR_NOMEM)
            return false;
    }
    return wslay_event_send(wslay) == 0;
}

static void frame(void *context, struct fb_buffer *output, enum connection_fate fate)
{
    struct websocket *websocket = context;
    bool ok = !output->failed && send_packets(websocket->wslay, output);
    if (ok && fate != CONNECTION_GOES_ON) {
        uint16_t code =
            fate == CONNECTION_ENDS_WITH_SERVER ? WSLAY_CODE_GOING_AWAY : WSLAY_CODE_NORMAL_CLOSURE;
        wslay_event_queue_close(websocket->wslay, code, NULL, 0);
        ok = wslay_event_send(websocket->wslay) == 0;
    }
    fb_buffer_free(output);
    *output = websocket->frames;
    output->failed |= !ok;
    websocket->frames = (struct fb_buffer){0};
}

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    struct websocket *websocket = calloc(1, sizeof *websocket);
    if (!websocket || !start_framing(websocket)) {
        free(websocket);
        return NULL;
    }
    websocket->inner = crossfire_protocol(connection_shared(connection));
    websocket->session = websocket->inner.open(connection, game, address);
    if (websocket->session)
        return websocket;
    wslay_event_context_free(websocket->wslay);
    free(websocket);
    return NULL;
}

static void start(void *context)
{
    struct websocket *websocket = context;
    websocket->inner.start(websocket->session);
}

/* Fills `packets`, and answers pings and a close. Returns false if the connection cannot go on. */
static bool read_frames(struct websocket *websocket, const char *bytes, size_t count)
{
    websocket->input = bytes;
    websocket->input_left = count;
    bool ok = wslay_event_want_read(websocket->wslay) && wslay_event_recv(websocket->wslay) == 0;
    if (wslay_event_want_write(websocket->wslay)) {
        ok &= wslay_event_send(websocket->wslay) == 0;
        connection_output(websocket->session->connection); /* Queues a flush. */
    }
    return ok && !websocket->packets.failed && websocket->frames.length <= MOST_PONGS;
}

static void receive(void *context, const char *bytes, size_t count)
{
    struct websocket *websocket = context;
    struct session *session = websocket->session;
    struct fb_buffer *packets = &websocket->packets;
    bool ok = read_frames(websocket, bytes, count);
    if (ok)
        websocket->inner.receive(session, fb_buffer_text(packets), packets->length);
    wipe_and_free(packets);

    if (!session->player || (ok && wslay_event_want_read(websocket->wslay)))
        return;
    if (ok && wslay_event_get_close_received(websocket->wslay))
        websocket->inner.end(session);
    else
        websocket->inner.lose(session);
}

static void tick(void *context)
{
    struct websocket *websocket = context;
    websocket->inner.tick(websocket->session);
}

static void end(void *context)
{
    struct websocket *websocket = context;
    websocket->inner.end(websocket->session);
}

static void lose(void *context)
{
    struct websocket *websocket = context;
    websocket->inner.lose(websocket->session);
}

static void free_session(void *context)
{
    struct websocket *websocket = context;
    websocket->inner.free(websocket->session);
    wslay_event_context_free(websocket->wslay);
    fb_buffer_free(&websocket->frames);
    wipe_and_free(&websocket->message);
    free(websocket);
}

static void refuse(struct fb_buffer *out)
{
    struct websocket websocket = {0};
    if (!start_framing(&websocket))
        return;
    crossfire_protocol(NULL).refuse(out);
    frame(&websocket, out, CONNECTION_ENDS);
    wslay_event_context_free(websocket.wslay);
}

struct protocol websocket_protocol(struct pictures *pictures)
{
    return (struct protocol){.name = "websocket",
                             .shared = pictures,
                             .open = open_session,
                             .start = start,
                             .receive = receive,
                             .tick = tick,
                             .end = end,
                             .lose = lose,
                             .free = free_session,
                             .frame = frame,
                             .refuse = refuse};
}
