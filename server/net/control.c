/* The control socket: making and finding it, and a front end that runs one command as a shell. */
#include "server/net/control.h"

#include "common/base/store_files.h"
#include "server/base/text.h"
#include "server/commands/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

/* A client that keeps the server waiting for this long gives way to one that finds no room.
 * Somebody who is typing a password has longer. */
enum { PATIENCE_MS = 2000, TYPING_PATIENCE_MS = 60000 };

struct session {
    uv_poll_t poll;
    int socket;
    struct control *control;
    struct player *player; /* NULL once the command is over. */
    enum {
        AWAITS_COMMAND,
        AWAITS_PASSWORD,
        RUNNING,
        AWAITS_SAVING, /* Its command has stopped the server. */
        OVER,          /* It ends when its output has gone. */
    } state;
    uint64_t active_at; /* When the client was last asked for something, or took some output. */
    struct fb_buffer output;
    size_t sent, received;
    char line[MAX_COMMAND + 2]; /* One that is too long fills it, but for the NUL. */
    struct session *prev, *next;
};

struct listener {
    uv_poll_t poll;
    int socket;
    int folder; /* The state folder, which may be moved while the server runs. */
    struct stat file;
    bool has_caller; /* It is not watched until that caller has been let in. */
};

struct control {
    uv_loop_t *loop;
    struct game *game;
    const char *state;
    struct listener *listener; /* Or NULL. */
    struct session *sessions;
    size_t session_count;
};

/* -------------------------------------------------------------------------------------------------
 * A session: its output, and the front end that writes it. */

static void free_session(uv_handle_t *handle)
{
    struct session *session = CONTAINER_OF(handle, struct session, poll);
    fb_buffer_free(&session->output);
    explicit_bzero(session->line, sizeof session->line);
    free(session);
}

static void end_session(struct session *session)
{
    if (session->player)
        player_drop(session->player);
    DL_DELETE(session->control->sessions, session);
    session->control->session_count--;
    uv_close((uv_handle_t *)&session->poll, free_session);
    close(session->socket);
}

static bool awaits_line(const struct session *session)
{
    return session->state == AWAITS_COMMAND || session->state == AWAITS_PASSWORD;
}

static void on_ready(uv_poll_t *watcher, int status, int events);

/* Nothing is watched while a command runs, so it runs to its end even if the client goes away. */
static void watch(struct session *session)
{
    int events = awaits_line(session) ? UV_READABLE : 0;
    if (session->state == OVER || (events && session->sent < session->output.length))
        events |= UV_WRITABLE;
    session->active_at = uv_now(session->control->loop);
    uv_poll_start(&session->poll, events, on_ready);
}

static void add_lines(struct session *session, enum control_mark mark, const char *text)
{
    const char newline[] = {'\n', (char)mark, '\0'};
    fb_buffer_puts(&session->output, newline + 1);
    text_append_safe(&session->output, text, newline);
    fb_buffer_puts(&session->output, "\n");
}

/* Returns false if the client has gone. */
static bool send_output(struct session *session)
{
    ssize_t count = send(session->socket, fb_buffer_text(&session->output) + session->sent,
                         session->output.length - session->sent, MSG_NOSIGNAL);
    session->sent += (size_t)MAX(count, 0);
    return count >= 0 || errno == EAGAIN;
}

static void finish_answer(struct session *session)
{
    add_lines(session, CONTROL_OVER, "");
    session->state = OVER;
    watch(session);
}

static void show_text(void *session, enum tone tone, const char *text)
{
    add_lines(session, tone == TONE_REFUSAL ? CONTROL_FAILURE : CONTROL_OUTPUT, text);
}

static void show_prompt(void *context, const char *question, bool secret UNUSED)
{
    struct session *session = context;
    if (!question)
        return;
    add_lines(session, CONTROL_PASSWORD, "");
    session->state = AWAITS_PASSWORD;
    watch(session);
}

static bool is_congested(void *session UNUSED)
{
    return false;
}

static void note_leaving(void *context)
{
    struct session *session = context;
    if (session->player->has_stopped_server)
        session->state = AWAITS_SAVING;
    else
        finish_answer(session);
    session->player = NULL;
}

/* A shell is shown no view, and never has so many lines queued that it must be resumed. */
static const struct front front = {
    .text = show_text, .prompt = show_prompt, .is_congested = is_congested, .close = note_leaving};

/* -------------------------------------------------------------------------------------------------
 * A session's input. */

/* Returns false if the client has gone. A line that is cut short is never run. */
static bool receive(struct session *session)
{
    size_t room = sizeof session->line - 1 - session->received;
    ssize_t count = read(session->socket, session->line + session->received, room);
    if (count <= 0)
        return count < 0 && errno == EAGAIN;
    session->received += (size_t)count;
    char *end = memchr(session->line, '\n', session->received);
    if (!end && (size_t)count < room)
        return true;

    if (end)
        *end = '\0';
    player_input(session->player, end ? session->line : NULL);
    explicit_bzero(session->line, sizeof session->line);
    session->received = 0;
    if (!end)
        session->player->input_ended = true;
    session->state = RUNNING;
    watch(session);
    player_advance(session->player);
    return true;
}

static void admit_callers(struct control *control);

static void on_ready(uv_poll_t *watcher, int status, int events)
{
    struct session *session = CONTAINER_OF(watcher, struct session, poll);
    bool goes_on = status == 0;
    if (goes_on && events & UV_WRITABLE) {
        goes_on = send_output(session) &&
                  (session->state != OVER || session->sent < session->output.length);
        watch(session);
    } else if (goes_on && awaits_line(session)) {
        goes_on = receive(session);
    }
    if (!goes_on) {
        end_session(session);
        admit_callers(session->control);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Letting clients in. */

static void start_session(struct control *control, int socket)
{
    struct ucred peer;
    struct session *session = calloc(1, sizeof *session);
    if (!session ||
        getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        uv_poll_init(control->loop, &session->poll, socket) != 0) {
        free(session);
        close(socket);
        return;
    }
    session->socket = socket;
    session->control = control;
    DL_APPEND(control->sessions, session);
    control->session_count++;

    /* The socket's mode keeps others out too, but a careless `chmod -R` would undo that. */
    bool is_trusted = peer.uid == 0 || peer.uid == geteuid();
    struct short_text name = fbi_short_text("ctl (user %u)", peer.uid);
    session->player =
        is_trusted ? game_join_shell(control->game, &front, session, name.text) : NULL;
    if (session->player) {
        watch(session);
        return;
    }
    if (!is_trusted)
        log_write(control->game->log, LOG_WARNING, "%s is refused", name.text);
    add_lines(session, CONTROL_FAILURE,
              is_trusted ? "The server is out of memory."
                         : "Only the server's user and root may give it commands.");
    finish_answer(session);
}

/* The socket is asked too, because it may be the server that has been held up. A command that waits
 * for the disk has stalled only if its client has given up. */
static bool has_stalled(const struct session *session)
{
    uint64_t patience = session->state == AWAITS_PASSWORD ? TYPING_PATIENCE_MS : PATIENCE_MS;
    struct pollfd socket = {.fd = session->socket,
                            .events = awaits_line(session) ? POLLIN : POLLOUT};
    if (uv_now(session->control->loop) - session->active_at < patience)
        return false;
    int ready = poll(&socket, 1, 0);
    return awaits_line(session) || session->state == OVER ? ready == 0 : socket.revents & POLLHUP;
}

static bool find_room(struct control *control)
{
    if (control->session_count < MOST_SHELLS)
        return true;
    struct session *session = control->sessions;
    while (session && !has_stalled(session))
        session = session->next;
    if (session)
        end_session(session);
    return session != NULL;
}

static void on_caller(uv_poll_t *watcher, int status UNUSED, int events UNUSED)
{
    CONTAINER_OF(watcher, struct listener, poll)->has_caller = true;
    uv_poll_stop(watcher);
    admit_callers(watcher->data);
}

static void admit_callers(struct control *control)
{
    struct listener *listener = control->listener;
    if (!listener || !listener->has_caller || !find_room(control))
        return;

    /* If the process is out of files, the caller waits for the next tick. */
    int socket = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && errno != EAGAIN)
        return;
    if (socket >= 0)
        start_session(control, socket);
    listener->has_caller = false;
    uv_poll_start(&listener->poll, UV_READABLE, on_caller);
}

void control_tick(struct control *control)
{
    admit_callers(control);
}

/* -------------------------------------------------------------------------------------------------
 * The socket's file. */

/* An address has room for only 107 bytes of path. A longer one goes by way of `folder`, which is
 * the state folder's descriptor. */
static struct sockaddr_un address_in(const char *state, int folder)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t room = sizeof address.sun_path;
    if ((size_t)snprintf(address.sun_path, room, "%s/" CONTROL_SOCKET_NAME, state) >= room)
        snprintf(address.sun_path, room, "/proc/self/fd/%d/" CONTROL_SOCKET_NAME, folder);
    return address;
}

/* Keeps errno, and accepts -1. */
static void close_quietly(int file)
{
    int cause = errno;
    if (file >= 0)
        close(file);
    errno = cause;
}

int control_connect(const char *state)
{
    int folder = open(state, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int file = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = address_in(state, folder);
    if (file >= 0 && connect(file, (struct sockaddr *)&address, sizeof address) != 0) {
        close_quietly(file);
        file = -1;
    }
    close_quietly(folder);
    return file;
}

static bool look_at_file(const struct listener *listener, struct stat *file)
{
    return fstatat(listener->folder, CONTROL_SOCKET_NAME, file, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_in_place(const struct listener *listener)
{
    struct stat file;
    return look_at_file(listener, &file) && is_same_file(&file, &listener->file);
}

/* Linux gives the file the mode that the socket had before bind(), so it is never open to others.
 */
static bool make_file(struct listener *listener, const char *state)
{
    if (look_at_file(listener, &listener->file) && S_ISSOCK(listener->file.st_mode))
        unlinkat(listener->folder, CONTROL_SOCKET_NAME, 0);
    struct sockaddr_un address = address_in(state, listener->folder);
    return fchmod(listener->socket, 0600) == 0 &&
           bind(listener->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
           look_at_file(listener, &listener->file) && listen(listener->socket, SOMAXCONN) == 0;
}

static void free_listener(uv_handle_t *handle)
{
    free(CONTAINER_OF(handle, struct listener, poll));
}

void control_stop_listening(struct control *control)
{
    struct listener *listener = control ? control->listener : NULL;
    if (!listener)
        return;
    if (is_in_place(listener))
        unlinkat(listener->folder, CONTROL_SOCKET_NAME, 0);
    uv_close((uv_handle_t *)&listener->poll, free_listener);
    close(listener->socket);
    close(listener->folder);
    control->listener = NULL;
}

void control_listen(struct control *control)
{
    if (control->listener && is_in_place(control->listener))
        return;
    control_stop_listening(control);
    struct listener draft = {.folder = open(control->state, O_PATH | O_DIRECTORY | O_CLOEXEC)};
    draft.socket =
        draft.folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct listener *listener =
        draft.socket >= 0 && make_file(&draft, control->state) ? malloc(sizeof draft) : NULL;
    if (listener)
        *listener = draft;
    if (listener && uv_poll_init(control->loop, &listener->poll, listener->socket) == 0) {
        listener->poll.data = control;
        control->listener = listener;
        uv_poll_start(&listener->poll, UV_READABLE, on_caller);
        return;
    }
    log_write(control->game->log, LOG_WARNING,
              "cannot make %s/" CONTROL_SOCKET_NAME ", so `firebreak ctl` will not work: %s",
              control->state, errno == EADDRINUSE ? "another file has that name" : strerror(errno));
    close_quietly(draft.socket);
    close_quietly(draft.folder);
    free(listener);
}

struct control *control_open(uv_loop_t *loop, struct game *game, const char *state)
{
    struct control *control = malloc(sizeof *control);
    if (control) {
        *control = (struct control){.loop = loop, .game = game, .state = state};
        control_listen(control);
    }
    return control;
}

void control_close(struct control *control, const struct fb_error *failure)
{
    for (struct session *session; control && (session = control->sessions); end_session(session)) {
        if (session->state == AWAITS_SAVING) {
            char text[sizeof failure->message + 64] =
                "The server has stopped, and everything is saved.";
            if (failure)
                snprintf(text, sizeof text,
                         "The server has stopped, but could not save the last changes: %s",
                         failure->message);
            add_lines(session, failure ? CONTROL_FAILURE : CONTROL_OUTPUT, text);
            finish_answer(session);
        }
        send_output(session);
    }
    free(control);
}
