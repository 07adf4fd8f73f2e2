/* A graphical client's connection: cutting its bytes into packets, and deciding when it is sent
 * what.
 *
 * requests.c turns the client's packets into lines for the game, and updates.c encodes what has
 * changed. The changes that a player's own command makes go out when that player's turn ends, in
 * show_outcome(). All other changes go out at the next tick, in tick(). */
#include "server/net/crossfire/crossfire.h"

#include "server/commands/command.h"
#include "server/net/crossfire/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* After this many packets in one tick nothing more is read until the next. The game paces commands
 * itself, so this is for the packets that never reach it. */
enum { REQUESTS_PER_TICK = 128 };

/* Nothing more is read either while this many commands wait for their `comc` acknowledgement. */
enum { MOST_UNANSWERED = 1024 };

/* A greater length than this is taken for a sign that the peer speaks some other protocol. */
enum { LONGEST_CUT_PACKET = 32 * 1024 };

/* The GTK client repaints only when it is sent a `tick` packet, and each of those also moves its
 * animations on. So to show a player's own action at once, the server borrows a later tick's
 * packet, and leaves one out afterwards so that the animations keep their pace. This many may be
 * borrowed, which is more than a person's quickest burst of clicks. */
enum { MOST_TICKS_AHEAD = 8 };

/* -------------------------------------------------------------------------------------------------
 * The front end: what the game sends to the client. */

static void pace_reading(struct session *session)
{
    connection_set_reading(session->connection, !session->queue_is_full &&
                                                    session->requests < REQUESTS_PER_TICK &&
                                                    session->unanswered.count < MOST_UNANSWERED &&
                                                    session->unread.length == 0);
}

static void show_text(void *context, enum tone tone, const char *text)
{
    struct session *session = context;

    /* The login screen of the community's web client shows nothing but the query, so what the login
     * says is kept to go in the next query. */
    if (!session->player->character && (session->was_asked || tone == TONE_REFUSAL)) {
        fb_buffer_printf(&session->reason, "%s%s", session->reason.length ? "\n" : "", text);
        return;
    }

    /* Someone who runs at a wall need be told only once. */
    if (session->running && tone == TONE_REFUSAL && session->run_refused)
        return;
    session->run_refused |= tone == TONE_REFUSAL;
    wire_message(connection_output(session->connection), tone, text);
}

/* A graphical client's map is always up to date, so it has no use for a view in text. */
static void show_view(void *context UNUSED, const struct view *view UNUSED)
{
}

static void show_prompt(void *context, const char *question, bool secret)
{
    struct session *session = context;
    if (!question)
        return;
    wire_query(connection_output(session->connection), fb_buffer_text(&session->reason), question,
               secret);
    fb_buffer_free(&session->reason);
    session->was_asked = true;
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

/* `reason` is why a login has failed, or empty. Without `goodbye` the GTK client would connect
 * again at once, and without the space after it JXClient takes the packet for a broken one. */
static void say_goodbye(struct fb_buffer *out, const char *reason)
{
    if (*reason) {
        wire_message(out, TONE_REFUSAL, reason);
        wire_query(out, reason, "", false);
    }
    wire_printf(out, "goodbye ");
}

static void close_session(void *context)
{
    struct session *session = context;
    requests_drop_goal(session);
    requests_acknowledge(session, session->unanswered.count);
    say_goodbye(connection_output(session->connection), fb_buffer_text(&session->reason));
    session->player = NULL;
    connection_close(session->connection);
}

static void send_changes(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    size_t before = out->length;
    if (!session->admitted && session->wants_ticket)
        wire_printf(out, "ticket %" PRId64, session->player->ticket);
    if (!session->admitted)
        wire_printf(out, "addme_success");
    session->admitted = true;
    send_item_changes(session);
    send_map_changes(session);
    session->is_unpainted |= out->length != before;
}

static void send_tick(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    size_t start = wire_begin(out, "tick ");
    wire_put(out, ++session->ticks, 4);
    wire_end(out, start);
    session->is_unpainted = false;
}

static void borrow_tick(struct session *session)
{
    if (!session->is_unpainted || session->has_steady_ticks ||
        session->ticks_ahead == MOST_TICKS_AHEAD)
        return;
    send_tick(session);
    session->ticks_ahead++;
    session->ticked_early = true;
}

/* A borrowed tick is paid back by sending none when there is nothing to paint. A player who acts in
 * every tick may leave no such moment. Then it is paid back anyway, and what others do is painted
 * with that player's next action. */
static void send_or_repay_tick(struct session *session)
{
    bool is_busy = session->ticked_early && session->ticks_ahead > MOST_TICKS_AHEAD / 2;
    if (session->ticks_ahead == 0 || (session->is_unpainted && !is_busy))
        send_tick(session);
    else
        session->ticks_ahead--;
    session->ticked_early = false;
}

/* A command is acknowledged only after all that it changed has been sent. That is also what keeps a
 * held key from queueing steps without end. */
static void show_outcome(void *context)
{
    struct session *session = context;
    if (is_congested(session))
        return;
    if (player_body(session->player)) {
        send_changes(session);
        borrow_tick(session);
    }
    requests_acknowledge(session, requests_finished(session));
    connection_send_now(session->connection);
}

static const struct front front = {.text = show_text,
                                   .view = show_view,
                                   .prompt = show_prompt,
                                   .is_congested = is_congested,
                                   .resume = resume,
                                   .close = close_session,
                                   .settled = show_outcome};

/* -------------------------------------------------------------------------------------------------
 * The protocol: what the connection brings from the client. */

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->connection = connection;
    session->faces = summaries_faces(game->summaries);
    session->pictures = connection_shared(connection);
    pictures_are_ready(session->pictures); /* They are read while the client is greeted. */
    screen_reset_map(&session->screen, DEFAULT_MAP, DEFAULT_MAP);
    session->shows_darkness = session->animates = true;
    session->player = game_join(game, &front, session, address);
    if (!session->player) {
        free(session);
        return NULL;
    }
    session->player->sees_moves = false;
    return session;
}

#define GREETING "version 1023 1029 Firebreak"

static void start(void *context)
{
    wire_printf(connection_output(((struct session *)context)->connection), GREETING);
}

static void refuse(struct fb_buffer *out)
{
    wire_printf(out, GREETING);
    say_goodbye(out, "The server is full. Please try again later.");
}

/* How many bytes the packet that is arriving has in all, as far as can be told yet. */
static size_t packet_size(const struct session *session)
{
    return WIRE_HEADER +
           (session->received < WIRE_HEADER ? 0 : wire_get(session->packet, WIRE_HEADER));
}

/* Until an answer to the login has been dealt with, it is not known whether the next packet belongs
 * to the login or to the game. A server's first client also waits here for the pictures. */
static bool is_login_busy(const struct session *session)
{
    return !pictures_are_ready(session->pictures) ||
           (session->player->login && !player_is_idle(session->player));
}

/* Returns false at the first packet that is malformed. */
static bool take_bytes(struct session *session, const char *bytes, size_t count)
{
    while (count > 0 && session->player) {
        if (session->unread.length > 0 || is_login_busy(session)) {
            fb_buffer_append(&session->unread, bytes, count);
            return !session->unread.failed;
        }
        size_t taken = MIN(count, packet_size(session) - session->received);
        size_t room = sizeof session->packet - 1;
        if (session->received < room)
            memcpy(session->packet + session->received, bytes,
                   MIN(taken, room - session->received));
        session->received += taken;
        bytes += taken;
        count -= taken;

        size_t size = packet_size(session);
        if (size > room &&
            (size > WIRE_HEADER + LONGEST_CUT_PACKET ||
             (session->received >= room && !request_is_typed(session->packet + WIRE_HEADER))))
            return false;
        if (session->received < size)
            continue;
        session->requests += (unsigned)(size / sizeof session->packet); /* For what is cut. */
        size = MIN(size, room);
        session->packet[size] = '\0';
        session->received = 0;
        session->requests++;
        bool is_sound = request_handle(session, session->packet + WIRE_HEADER, size - WIRE_HEADER);
        explicit_bzero(session->packet, size); /* The packet may have held a password. */
        if (!is_sound)
            return false;
    }
    return true;
}

static void advance(struct session *session)
{
    player_advance(session->player);

    /* Some commands, such as `run_stop`, give the game nothing to do. */
    if (session->player && requests_finished(session) > 0)
        show_outcome(session);
}

static void receive(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    if (!take_bytes(session, bytes, count)) {
        session->running = NULL;
        show_text(session, TONE_REFUSAL, "Your client sent a malformed packet.");
        player_drop(session->player);
    } else if (session->player) {
        pace_reading(session);
        advance(session);
    }
}

void wipe_and_free(struct fb_buffer *bytes)
{
    if (bytes->data)
        explicit_bzero(bytes->data, bytes->length);
    fb_buffer_free(bytes);
}

static void go_on_with_login(struct session *session)
{
    requests_start_login(session);
    if (!session->player || session->unread.length == 0 || is_login_busy(session))
        return;
    struct fb_buffer bytes = session->unread;
    session->unread = (struct fb_buffer){0};
    receive(session, bytes.data, bytes.length);
    wipe_and_free(&bytes);
}

static void tick(void *context)
{
    struct session *session = context;
    go_on_with_login(session);
    if (session->player && (session->running || session->goal.site) &&
        player_is_idle(session->player)) {
        requests_run_on(session);
        advance(session);
    }
    if (!session->player)
        return;
    if (!is_congested(session)) {
        if (player_body(session->player)) {
            send_changes(session);
            if (session->wants_nearby)
                send_nearby(session);
            session->wants_nearby = false;
            send_or_repay_tick(session);
        }
        requests_acknowledge(session, requests_finished(session));
    }
    session->requests = 0;
    pace_reading(session);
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
    struct session *session = context;
    explicit_bzero(session->packet, sizeof session->packet);
    array_free(&session->unanswered);
    wipe_and_free(&session->unread);
    fb_buffer_free(&session->reason);
    fb_buffer_free(&session->watched);
    free(session);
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
