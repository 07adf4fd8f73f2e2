/* firebreak serve and play */
#include "server/cli/cli.h"

#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/system.h"
#include "server/net/telnet.h"
#include "server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>

static const struct cli_option server_options[] = {
    {"record", "FILE", "write a trace of the maps that players need, for `bench replay`"},
    {"trace", "FILE", "write a timeline of ticks, loads, swaps and checkpoints, for Perfetto"},
    {0},
};

/* Opens a server, and a log on standard error that the caller closes after the server. */
static struct server *open_server(const struct invocation *invocation, struct fb_error *error)
{
    struct log *log = log_open(STDERR_FILENO);
    if (!log) {
        fb_fail_memory(error);
        return NULL;
    }
    struct tracer_files traces = {cli_text(invocation, "record"), cli_text(invocation, "trace"),
                                  .keeps_old_trace = true};
    struct server *server =
        server_open(&invocation->config, &invocation->source, traces, log, error);
    if (!server) {
        log_close(log);
        return NULL;
    }
    const struct config *config = &invocation->config;
    if (*config->state_alias && symlink(config->state, config->state_alias) != 0 && errno != EEXIST)
        log_write(log, LOG_WARNING, "cannot link %s to the state folder: %m", config->state_alias);
    return server;
}

static enum exit_status serve(struct invocation *invocation)
{
    struct fb_error error;
    struct server *server = open_server(invocation, &error);
    if (!server)
        return cli_fail(&error);

    struct log *log = server->log;
    server_run(server);
    bool saved = server_close(server, &error);
    log_close(log);
    return saved ? EXIT_FINE : EXIT_FAILED;
}

const struct subcommand serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "run the server",
    .description =
        "Runs the server, logging to standard error. SIGINT and SIGTERM save everything and\n"
        "stop it. SIGHUP reads the config again.",
    .options = server_options,
    .run = serve,
};

/* The console: this terminal as a client, with line editing and history, on a thread of its own. If
 * standard input is no terminal, it is passed on as it is. */

enum { HISTORY_LINES = 500 };

struct console {
    pthread_t thread;
    int socket;
    bool server_gone, in_colour;
    struct fb_buffer received; /* The start of a line whose end has not come yet. */
};

static bool wants_colour(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) && !(no_colour && *no_colour);
}

/* Prints the whole lines that have come, after `preamble`. Returns whether there were any. */
static bool show_output(struct console *console, const char *preamble)
{
    char bytes[16384];
    ssize_t count = TEMP_FAILURE_RETRY(read(console->socket, bytes, sizeof bytes));
    console->server_gone = count <= 0;
    bool plain = !wants_colour();
    for (ssize_t i = 0; i < count; i++) {
        /* The only escape sequences that the server sends are colours, which end in `m`. */
        console->in_colour |= plain && bytes[i] == '\x1b';
        console->in_colour &= bytes[i] != '\n';
        fb_buffer_append(&console->received, &bytes[i], bytes[i] != '\r' && !console->in_colour);
        console->in_colour &= bytes[i] != 'm';
    }

    const char *text = fb_buffer_text(&console->received);
    const char *last = memrchr(text, '\n', console->received.length);
    if (!last)
        return false;
    fputs(preamble, stdout);
    fwrite(text, 1, (size_t)(last + 1 - text), stdout);
    fflush(stdout);
    fb_buffer_consume(&console->received, (size_t)(last + 1 - text));
    return true;
}

/* Waits for the server, and for `other`. Returns whether `other` is ready. */
static bool wait_for(struct console *console, struct pollfd other, EditLine *editor)
{
    struct pollfd files[] = {{.fd = console->socket, .events = POLLIN}, other};
    if (poll(files, COUNT_OF(files), -1) < 0)
        return false;

    /* Output takes the place of the line that is being typed, which is then drawn again below. */
    if (files[0].revents && show_output(console, editor ? "\r\x1b[K" : "") && editor)
        el_set(editor, EL_REFRESH);
    return files[1].revents && !console->server_gone;
}

/* Reads the server's output while sending, since otherwise each side could wait for the other. */
static void send_all(struct console *console, const char *bytes, size_t count)
{
    while (count > 0 && !console->server_gone) {
        if (!wait_for(console, (struct pollfd){.fd = console->socket, .events = POLLOUT}, NULL))
            continue;
        ssize_t sent = send(console->socket, bytes, count, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN)
            return;
        bytes += MAX(sent, 0);
        count -= (size_t)MAX(sent, 0);
    }
}

/* Returns as read() does, and 0 too if the server has gone. */
static ssize_t read_input(struct console *console, char *bytes, size_t room, EditLine *editor)
{
    while (!console->server_gone)
        if (wait_for(console, (struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, editor))
            return TEMP_FAILURE_RETRY(read(STDIN_FILENO, bytes, room));
    return 0;
}

static int read_character(EditLine *editor, wchar_t *character)
{
    struct console *console;
    el_get(editor, EL_CLIENTDATA, &console);
    mbstate_t state = {0};
    for (char byte; read_input(console, &byte, 1, editor) == 1;) {
        /* A byte that breaks off a character is a key of its own, and may be Enter. */
        size_t result = mbrtowc(character, &byte, 1, &state);
        if (result == (size_t)-1) {
            state = (mbstate_t){0};
            result = mbrtowc(character, &byte, 1, &state);
        }
        if (result == (size_t)-1)
            state = (mbstate_t){0};
        else if (result != (size_t)-2)
            return 1;
    }
    *character = L'\0';
    return 0;
}

static char *prompt(EditLine *editor UNUSED)
{
    return "> ";
}

/* Returns false if there can be no editor. */
static bool edit_lines(struct console *console)
{
    EditLine *editor = el_init("firebreak", stdin, stdout, stderr);
    History *past = history_init();
    HistEvent event;
    if (editor && past) {
        history(past, &event, H_SETSIZE, HISTORY_LINES);
        history(past, &event, H_SETUNIQUE, 1);
        el_set(editor, EL_EDITOR, "emacs");
        el_set(editor, EL_PROMPT, prompt);
        el_set(editor, EL_HIST, history, past);
        el_set(editor, EL_CLIENTDATA, console);
        el_set(editor, EL_GETCFN, read_character);
        el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
        el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);

        int length;
        for (const char *line; (line = el_gets(editor, &length)) && !console->server_gone;) {
            if (length > 1)
                history(past, &event, H_ENTER, line);
            send_all(console, line, strlen(line));
        }
        fputs("\r\x1b[K", stdout);
    }
    if (past)
        history_end(past);
    if (editor)
        el_end(editor);
    return editor && past;
}

static void *run_console(void *argument)
{
    /* Only this thread takes the user's locale. The editor needs its encoding, and the server must
     * stay in the C locale. */
    struct console *console = argument;
    locale_t locale = newlocale(LC_CTYPE_MASK, "", NULL);
    if (locale)
        uselocale(locale);

    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !edit_lines(console)) {
        char bytes[4096];
        for (ssize_t count; (count = read_input(console, bytes, sizeof bytes, NULL)) > 0;)
            send_all(console, bytes, (size_t)count);
    }
    shutdown(console->socket, SHUT_WR);
    while (!console->server_gone)
        show_output(console, "");

    uselocale(LC_GLOBAL_LOCALE);
    if (locale)
        freelocale(locale);
    return NULL;
}

/* Sets `*socket` to the server's end of the connection, which the caller takes. Returns NULL on
 * failure. */
static struct console *console_start(int *socket)
{
    int ends[2];
    struct console *console = calloc(1, sizeof *console);
    if (!console || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        free(console);
        return NULL;
    }
    console->socket = ends[0];
    *socket = ends[1];
    if (system_start_thread(&console->thread, "fb-console", run_console, console))
        return console;
    close(ends[0]);
    close(ends[1]);
    free(console);
    return NULL;
}

/* Waits for the last output, once the server's end is closed, and frees the console. Accepts
 * NULL. */
static void console_finish(struct console *console)
{
    if (!console)
        return;
    pthread_join(console->thread, NULL);
    close(console->socket);
    fb_buffer_free(&console->received);
    free(console);
}

/* `play` runs a server on this thread and the console on another, joined by a socket. */

/* Lines of the log would land in the middle of the view, so on a terminal they go to a file. Until
 * the server is up they are left where they can be seen. */
static int move_log_to_file(struct server *server)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/firebreak.log", server->config.state);
    if (!isatty(STDERR_FILENO))
        return -1;
    struct fb_error error;
    if (!fbi_check_outside_store(server->config.state, path, &error)) {
        log_write(server->log, LOG_WARNING, "%s", error.message);
        return -1;
    }
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file >= 0) {
        log_write(server->log, LOG_INFO, "the log goes on in %s", path);
        log_move(server->log, file);
    }
    return file;
}

static void stop(void *server)
{
    server_stop(server);
}

static enum exit_status play(struct invocation *invocation)
{
    /* Playing alone should not depend on a port being free, unless that port was asked for. */
    invocation->config.any_port_will_do =
        !config_is_overridden(&invocation->config, "listen.telnet");
    struct fb_error error;
    struct server *server = open_server(invocation, &error);
    if (!server)
        return cli_fail(&error);
    struct log *log = server->log;

    int log_file = move_log_to_file(server), socket;
    server->stops_on_hangup = isatty(STDIN_FILENO);
    struct console *console = console_start(&socket);
    bool joined = console && net_adopt(server->net, &console_protocol, socket, stop, server);
    if (joined)
        server_run(server);

    bool saved = server_close(server, &error);
    console_finish(console);
    log_close(log);
    if (log_file >= 0)
        close(log_file);
    if (!joined)
        fputs("firebreak: cannot set up the terminal\n", stderr);
    if (!saved)
        cli_print_safe(stderr, "firebreak: the last changes could not be saved: %s", error.message);
    return joined && saved ? EXIT_FINE : EXIT_FAILED;
}

const struct subcommand play_command = {
    .name = "play",
    .operands = "",
    .summary = "run the server, and join it in this terminal",
    .description =
        "Runs the server, and joins it as an operator who keeps their place and their things\n"
        "from one game to the next. Others can join over telnet meanwhile. `quit` or Ctrl-D\n"
        "saves everything and stops it.",
    .options = server_options,
    .run = play,
};
