/* A graphical client's connection: cutting its bytes into packets, and the agenda of its tick. */
#include "server/net/crossfire/crossfire.h"

#include "server/commands/queue.h"
#include "server/net/crossfire/items.h"
#include "server/net/crossfire/map.h"
#include "server/net/crossfire/nearby.h"
#include "server/net/crossfire/requests.h"

#include <stdlib.h>
#include <string.h>

/* After this many packets in one tick nothing more is read until the next. The game paces commands
 * itself, so this is for the packets that never reach it. */
enum { REQUESTS_PER_TICK = 128 };

enum { QUERY_PLAIN = 0, QUERY_HIDDEN = 4 };

static void pace_reading(struct session *session)
{
    connection_set_reading(session->connection,
                           !session->queue_is_full && session->requests < REQUESTS_PER_TICK);
}

static void show_text(void *context, enum tone tone, const char *text)
{
    struct session *session = context;

    /* Someone who runs at a wall need be told only once. */
    if (session->running && tone == TONE_REFUSAL) {
        if (session->run_refused)
            return;
        session->run_refused = true;
    }
    wire_message(connection_output(session->connection), tone, text);
}

/* The map pane is always up to date. */
static void show_view(void *context UNUSED, const struct view *view UNUSED)
{
}

static void show_prompt(void *context, const char *question, bool secret)
{
    struct session *session = context;
    if (question)
        wire_printf(connection_output(session->connection), "query %d %s",
                    secret ? QUERY_HIDDEN : QUERY_PLAIN, question);
}

static bool is_congested(void *context)
{
    return connection_is_congested(((struct session *)context)->connection);
}

static void resume(void *context)
{
    struct session *session = context;
    session->queue_is_full = false;
    pace_reading(session);
}

/* Without a goodbye the client would connect again at once. */
static void close_session(void *context)
{
    struct session *session = context;
    requests_acknowledge(session);
    wire_printf(connection_output(session->connection), "goodbye");
    session->player = NULL;
    connection_close(session->connection);
}

static const struct front front = {show_text, show_view,     show_prompt, is_congested,
                                   resume,    close_session, NULL};

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->connection = connection;
    session->faces = summaries_faces(game->summaries);
    session->pictures = connection_shared(connection);
    screen_reset_map(&session->screen, SMALLEST_MAP, SMALLEST_MAP);
    session->shows_darkness = true;
    session->player = game_join(game, &front, session, address);
    if (!session->player) {
        free(session);
        return NULL;
    }
    session->player->sees_moves = false;
    return session;
}

static void greet(struct fb_buffer *out)
{
    wire_printf(out, "version 1023 1029 Firebreak");
}

static void start(void *context)
{
    greet(connection_output(((struct session *)context)->connection));
}

static void refuse(struct fb_buffer *out)
{
    greet(out);
    wire_message(out, TONE_REFUSAL, "The server is full. Please try again later.");
    wire_printf(out, "goodbye");
}

/* How many bytes the packet that is arriving has in all, as far as can be told yet. */
static size_t packet_size(const struct session *session)
{
    return WIRE_HEADER +
           (session->received < WIRE_HEADER ? 0 : wire_get(session->packet, WIRE_HEADER));
}

/* Returns false at the first packet that is malformed. */
static bool take_bytes(struct session *session, const char *bytes, size_t count)
{
    while (count > 0 && session->player) {
        size_t taken = MIN(count, packet_size(session) - session->received);
        memcpy(session->packet + session->received, bytes, taken);
        session->received += taken;
        bytes += taken;
        count -= taken;

        size_t size = packet_size(session);
        if (size > WIRE_HEADER + LONGEST_REQUEST)
            return false;
        if (session->received < size)
            continue;
        session->packet[size] = '\0';
        session->received = 0;
        session->requests++;
        bool is_sound = request_handle(session, session->packet + WIRE_HEADER, size - WIRE_HEADER);
        explicit_bzero(session->packet, size); /* It may have been a password. */
        if (!is_sound)
            return false;
    }
    return true;
}

/* A command is acknowledged only once it has run, which is what keeps a held key from queueing more
 * steps than the player can take. */
static void advance(struct session *session)
{
    player_advance(session->player);
    if (session->player && player_is_idle(session->player))
        requests_acknowledge(session);
}

static void receive(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    if (!take_bytes(session, bytes, count)) {
        wire_message(connection_output(session->connection), TONE_REFUSAL,
                     "Your client sent a malformed packet.");
        player_drop(session->player);
    } else if (session->player) {
        pace_reading(session);
        advance(session);
    }
}

static void show_world(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    if (!session->admitted)
        wire_printf(out, "addme_success");
    session->admitted = true;
    send_item_changes(session);
    send_map_changes(session);
    if (session->wants_nearby)
        send_nearby(session);
    session->wants_nearby = false;

    /* The client repaints only when it is sent this. */
    size_t start = wire_begin(out, "tick ");
    wire_put(out, ++session->ticks, 4);
    wire_end(out, start);
}

static void tick(void *context)
{
    struct session *session = context;
    session->requests = 0;
    pace_reading(session);
    if (player_is_idle(session->player)) {
        requests_acknowledge(session);
        if (session->running) {
            requests_run_on(session);
            advance(session);
        }
    }
    if (session->player && player_body(session->player) && !is_congested(session))
        show_world(session);
}

static void end(void *context)
{
    player_end_input(((struct session *)context)->player);
}

static void lose(void *context)
{
    player_drop(((struct session *)context)->player);
}

static void free_session(void *context)
{
    explicit_bzero(((struct session *)context)->packet, sizeof((struct session *)context)->packet);
    free(context);
}

struct protocol crossfire_protocol(struct pictures *pictures)
{
    return (struct protocol){.name = "crossfire",
                             .shared = pictures,
                             .open = open_session,
                             .start = start,
                             .receive = receive,
                             .tick = tick,
                             .end = end,
                             .lose = lose,
                             .free = free_session,
                             .refuse = refuse};
}
