#include "server/cli/console.h"

#include "common/base/util.h"
#include "server/base/system.h"

#include <errno.h>
#include <histedit.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <wchar.h>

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

static void *run(void *argument)
{
    /* For this thread alone: the editor needs the user's encoding, and the server must not have
     * it. */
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

struct console *console_start(int *socket)
{
    int ends[2];
    struct console *console = calloc(1, sizeof *console);
    if (!console || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        free(console);
        return NULL;
    }
    console->socket = ends[0];
    *socket = ends[1];
    if (system_start_thread(&console->thread, "fb-console", run, console))
        return console;
    close(ends[0]);
    close(ends[1]);
    free(console);
    return NULL;
}

void console_finish(struct console *console)
{
    if (!console)
        return;
    pthread_join(console->thread, NULL);
    close(console->socket);
    fb_buffer_free(&console->received);
    free(console);
}
