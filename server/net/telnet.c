#include "server/net/telnet.h"

#include "common/base/util.h"
#include "server/commands/queue.h"
#include "server/net/draw.h"

#include <libtelnet.h>
#include <stdlib.h>
#include <string.h>

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    telnet_t *telnet;
    bool is_console;
    bool at_prompt; /* The cursor stands after one. */
    bool echo_is_off, must_close;

    bool after_cr, overflowed;
    size_t length;
    char line[MAX_COMMAND + 1];
};

/* What is drawn is valid UTF-8, which never holds telnet's escape byte, so it needs no escaping. */
static struct fb_buffer *fresh_line(struct session *session)
{
    struct fb_buffer *out = connection_output(session->connection);
    if (session->at_prompt)
        fb_buffer_puts(out, "\r\n");
    session->at_prompt = false;
    return out;
}

static void set_echo(struct session *session, bool off)
{
    /* A client stops echoing when the server offers to do it instead. */
    if (off != session->echo_is_off)
        telnet_negotiate(session->telnet, off ? TELNET_WILL : TELNET_WONT, TELNET_TELOPT_ECHO);
    session->echo_is_off = off;
}

static void show_text(void *context, enum tone tone, const char *text)
{
    struct session *session = context;
    draw_text(fresh_line(session), tone, text, session->player->sees_colour);
}

static void show_view(void *context, const struct view *view)
{
    struct session *session = context;
    draw_view(fresh_line(session), view, session->player->sees_colour);
}

static void show_prompt(void *context, const char *question, bool secret)
{
    struct session *session = context;
    if (session->is_console)
        return;
    struct fb_buffer *out = fresh_line(session);
    set_echo(session, secret);
    fb_buffer_puts(out, question ? question : "> ");
    session->at_prompt = true;
    connection_send_now(session->connection);
}

static bool is_congested(void *context)
{
    return connection_is_congested(((struct session *)context)->connection);
}

static void resume(void *context)
{
    connection_set_reading(((struct session *)context)->connection, true);
}

static void close_session(void *context)
{
    struct session *session = context;
    set_echo(session, false);
    session->player = NULL;
    connection_close(session->connection);
}

static const struct front front = {show_text,    show_view, show_prompt,
                                   is_congested, resume,    close_session};

static void end_line(struct session *session)
{
    session->line[session->length] = '\0';
    if (!player_input(session->player, session->overflowed ? NULL : session->line))
        connection_set_reading(session->connection, false);
    explicit_bzero(session->line, session->length);
    session->length = 0;
    session->overflowed = false;
}

/* Clients end a line with CR LF, CR NUL, CR or LF. */
static void take_byte(struct session *session, char byte)
{
    bool ends_pair = session->after_cr && byte == '\n';
    session->after_cr = byte == '\r';
    if (ends_pair || byte == '\0')
        return;
    if (byte == '\r' || byte == '\n')
        end_line(session);
    else if (byte == '\b' || byte == 0x7F)
        session->length -= session->length > 0;
    else if (session->length < MAX_COMMAND)
        session->line[session->length++] = byte;
    else
        session->overflowed = true;
}

static void on_telnet(telnet_t *telnet UNUSED, telnet_event_t *event, void *context)
{
    struct session *session = context;
    if (event->type == TELNET_EV_DATA) {
        for (size_t i = 0; i < event->data.size && !session->must_close; i++)
            take_byte(session, event->data.buffer[i]);
    } else if (event->type == TELNET_EV_SEND) {
        fb_buffer_append(connection_output(session->connection), event->data.buffer,
                         event->data.size);
    } else if (event->type == TELNET_EV_ERROR || event->type == TELNET_EV_COMPRESS) {
        /* libtelnet would inflate a stream that was never agreed on, a thousand bytes for one. */
        session->must_close = true;
    }
}

static void free_session(void *context)
{
    struct session *session = context;
    if (session->telnet)
        telnet_free(session->telnet);
    free(session);
}

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    static const telnet_telopt_t no_options[] = {{-1, 0, 0}};
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->connection = connection;
    session->telnet = telnet_init(no_options, on_telnet, 0, session);
    session->player = session->telnet ? game_join(game, &front, session, address) : NULL;
    if (session->player)
        return session;
    free_session(session);
    return NULL;
}

static void start_telnet(void *context)
{
    player_start(((struct session *)context)->player, MUST_LOG_IN);
}

static void start_console(void *context)
{
    struct session *session = context;
    session->is_console = true;
    player_start(session->player, LOCAL_OPERATOR);
}

static void receive(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    telnet_recv(session->telnet, bytes, count);
    if (session->must_close)
        player_drop(session->player);
    else
        player_advance(session->player);
}

static void end(void *context)
{
    struct session *session = context;
    if (session->length > 0)
        end_line(session);
    player_end_input(session->player);
}

static void lose(void *context)
{
    player_drop(((struct session *)context)->player);
}

static void refuse(struct fb_buffer *out)
{
    fb_buffer_puts(out, "The server is full. Please try again later.\r\n");
}

const struct protocol telnet_protocol = {
    .name = "telnet",
    .open = open_session,
    .start = start_telnet,
    .receive = receive,
    .end = end,
    .lose = lose,
    .free = free_session,
    .refuse = refuse,
};

const struct protocol console_protocol = {
    .name = "console",
    .open = open_session,
    .start = start_console,
    .receive = receive,
    .end = end,
    .lose = lose,
    .free = free_session,
    .refuse = refuse,
};
