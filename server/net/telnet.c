#include "server/net/telnet.h"

#include "common/base/util.h"
#include "server/commands/queue.h"
#include "server/net/draw.h"
#include "server/net/line_editor.h"

#include <libtelnet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct session {
    struct connection *connection;
    struct player *player; /* NULL once it has left. */
    telnet_t *telnet;
    bool is_console, must_close;
    bool owes_sign_of_life; /* One answers every AYT in a read, so that a flood costs little. */

    /* What has been negotiated. */
    bool sends_end_of_record, suppresses_go_ahead;
    bool echoes;        /* The client asked for that, as telnet does in character mode. */
    bool hides_typing;  /* The server has offered to echo, only so that the client will stop. */
    bool offer_is_open; /* So the next DO ECHO is an answer, and not a request. */

    char prompt[32]; /* The last one, or empty. */
    bool is_secret;  /* It asked for a password. */
    bool at_prompt;  /* The cursor is on its line. */
    size_t redrawn;  /* If the last thing written is a redrawn prompt, its size. */
    struct line_editor editor;
};

static struct fb_buffer *output(struct session *session)
{
    session->redrawn = 0;
    return connection_output(session->connection);
}

/* A prompt that was redrawn and has not been sent yet is taken back when more follows. So a burst
 * of notices has one prompt after it, and a farewell has none. */
static void take_back_prompt(struct session *session)
{
    size_t size = session->redrawn;
    struct fb_buffer *out = output(session);
    if (size > 0 && out->length >= size && !out->failed) {
        fb_buffer_truncate(out, out->length - size);
        session->at_prompt = false;
    }
}

/* What is drawn is valid UTF-8, which never holds telnet's escape byte, so it needs no escaping. */
static struct fb_buffer *fresh_line(struct session *session)
{
    take_back_prompt(session);
    struct fb_buffer *out = output(session);
    if (session->at_prompt)
        fb_buffer_puts(out, "\r\n");
    session->at_prompt = false;
    return out;
}

/* What is pasted after a name may be a password, though the game has yet to ask for one. */
static bool may_show_typing(const struct session *session)
{
    return !session->is_secret && (!session->player->login || player_is_idle(session->player));
}

/* The mark tells a MUD client that this is a prompt, and not the first half of a line. */
static void draw_prompt(struct session *session, bool with_typing)
{
    fb_buffer_puts(output(session), session->prompt);
    if (session->sends_end_of_record)
        telnet_iac(session->telnet, TELNET_EOR);
    else if (!session->suppresses_go_ahead)
        telnet_iac(session->telnet, TELNET_GA);
    if (with_typing && may_show_typing(session))
        line_editor_redraw(&session->editor, output(session));
    session->at_prompt = true;
}

/* The game prompts after its answer to a line, but not after what the player did not ask for. */
static void redraw_prompt(struct session *session)
{
    if (session->player->owed_prompt || !*session->prompt)
        return;
    size_t start = output(session)->length;
    draw_prompt(session, session->echoes || player_is_idle(session->player));
    size_t end = output(session)->length;
    session->redrawn = end - start;
}

static void set_secret(struct session *session, bool secret)
{
    bool hide = secret && !session->echoes;
    if (hide != session->hides_typing) {
        session->offer_is_open |= hide;
        telnet_negotiate(session->telnet, hide ? TELNET_WILL : TELNET_WONT, TELNET_TELOPT_ECHO);
    }
    session->hides_typing = hide;
    session->is_secret = secret;
}

static void show_text(void *context, enum tone tone, const char *text)
{
    struct session *session = context;
    draw_text(fresh_line(session), tone, text, session->player->sees_colour);
    redraw_prompt(session);
}

static void show_view(void *context, const struct view *view)
{
    struct session *session = context;
    draw_view(fresh_line(session), view, session->player->sees_colour);
    redraw_prompt(session);
}

static void show_prompt(void *context, const char *question, bool secret)
{
    struct session *session = context;
    if (session->is_console)
        return;
    fresh_line(session);
    set_secret(session, secret);
    if (question)
        snprintf(session->prompt, sizeof session->prompt, "%s", question);
    else
        memcpy(session->prompt, "> ", sizeof "> ");
    draw_prompt(session, session->echoes);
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
    take_back_prompt(session);
    set_secret(session, false);
    session->player = NULL;
    connection_close(session->connection);
}

static void send_answer(void *context)
{
    connection_send_now(((struct session *)context)->connection);
}

static const struct front front = {.text = show_text,
                                   .view = show_view,
                                   .prompt = show_prompt,
                                   .is_congested = is_congested,
                                   .resume = resume,
                                   .close = close_session,
                                   .settled = send_answer};

static void end_line(struct session *session)
{
    if (session->echoes) {
        fb_buffer_puts(output(session), "\r\n");
        session->at_prompt = false;
    }
    if (!player_input(session->player, line_editor_text(&session->editor)))
        connection_set_reading(session->connection, false);
    line_editor_clear(&session->editor);
}

static void take_key(struct session *session, char key)
{
    if (session->must_close)
        return;
    bool is_shown = session->echoes && may_show_typing(session);
    bool ends_line = line_editor_take(&session->editor, key, is_shown ? output(session) : NULL);
    session->at_prompt |= is_shown && session->editor.length > 0;
    if (ends_line)
        end_line(session);
}

static void take_command(struct session *session, unsigned char command)
{
    if (command == TELNET_EC)
        take_key(session, KEY_BACKSPACE);
    else if (command == TELNET_EL || command == TELNET_IP)
        take_key(session, KEY_ERASE_LINE);
    else if (command == TELNET_AYT)
        session->owes_sign_of_life = true;
}

static void set_option(struct session *session, unsigned char option, bool on)
{
    if (option == TELNET_TELOPT_EOR) {
        session->sends_end_of_record = on;
    } else if (option == TELNET_TELOPT_SGA) {
        session->suppresses_go_ahead = on;
    } else if (option == TELNET_TELOPT_ECHO) {
        session->echoes = on && !session->offer_is_open;
        session->offer_is_open &= !on;
    }
}

static void on_telnet(telnet_t *telnet UNUSED, telnet_event_t *event, void *context)
{
    struct session *session = context;
    if (event->type == TELNET_EV_DATA) {
        for (size_t i = 0; i < event->data.size; i++)
            take_key(session, event->data.buffer[i]);
    } else if (event->type == TELNET_EV_IAC) {
        take_command(session, event->iac.cmd);
    } else if (event->type == TELNET_EV_DO || event->type == TELNET_EV_DONT) {
        set_option(session, event->neg.telopt, event->type == TELNET_EV_DO);
    } else if (event->type == TELNET_EV_SEND) {
        fb_buffer_append(output(session), event->data.buffer, event->data.size);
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
    line_editor_clear(&session->editor);
    free(session);
}

static void *open_session(struct connection *connection, struct game *game, const char *address)
{
    static const telnet_telopt_t options[] = {
        {TELNET_TELOPT_ECHO, TELNET_WILL, TELNET_DONT},
        {TELNET_TELOPT_SGA, TELNET_WILL, TELNET_DO},
        {TELNET_TELOPT_EOR, TELNET_WILL, TELNET_DONT},
        {-1, 0, 0},
    };
    struct session *session = calloc(1, sizeof *session);
    if (!session)
        return NULL;
    session->connection = connection;
    session->telnet = telnet_init(options, on_telnet, 0, session);
    session->player = session->telnet ? game_join(game, &front, session, address) : NULL;
    if (session->player)
        return session;
    free_session(session);
    return NULL;
}

static void start_telnet(void *context)
{
    struct session *session = context;
    telnet_negotiate(session->telnet, TELNET_WILL, TELNET_TELOPT_EOR);
    player_start(session->player, MUST_LOG_IN);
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
    if (session->owes_sign_of_life)
        show_text(session, TONE_NOTICE, "[the server is here]");
    session->owes_sign_of_life = false;
    if (session->must_close)
        player_drop(session->player);
    else
        player_advance(session->player);
}

/* The console does not speak telnet, where a stray 0xFF can swallow all that follows it. */
static void receive_from_console(void *context, const char *bytes, size_t count)
{
    struct session *session = context;
    for (size_t i = 0; i < count; i++)
        take_key(session, bytes[i]);
    player_advance(session->player);
}

static void end(void *context)
{
    struct session *session = context;
    if (session->editor.length > 0)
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
    .receive = receive_from_console,
    .end = end,
    .lose = lose,
    .free = free_session,
    .refuse = refuse,
};
