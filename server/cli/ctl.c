/* firebreak ctl */
#include "server/cli/cli.h"

#include "server/base/system.h"
#include "server/base/text.h"
#include "server/net/control.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cli_may_mean_service(const struct config *config)
{
    return geteuid() == 0 && !config_is_set(config, "state") && access(SERVICE_STATE, F_OK) == 0;
}

static void read_password(const char *prompt, char password[PASSWORD_SIZE])
{
    *password = '\0';
    if (isatty(STDIN_FILENO)) {
        char *typed = getpass(prompt);
        if (typed) {
            snprintf(password, PASSWORD_SIZE, "%s", typed);
            explicit_bzero(typed, strlen(typed));
        }
    } else if (fgets(password, PASSWORD_SIZE, stdin)) {
        password[strcspn(password, "\r\n")] = '\0';
    }
}

bool cli_read_new_password(char password[PASSWORD_SIZE], struct fb_error *error)
{
    read_password("New password: ", password);
    if (!*password)
        return fb_fail(error, FB_INVALID, "the password cannot be empty");
    if (strlen(password) > MAX_COMMAND)
        return fb_fail(error, FB_INVALID, "a password has at most %d bytes", MAX_COMMAND);
    for (const char *at = password; *at; at++)
        if (iscntrl((unsigned char)*at))
            return fb_fail(error, FB_INVALID, "a player could not type a control character");
    if (!isatty(STDIN_FILENO))
        return true;
    char again[PASSWORD_SIZE];
    read_password("Repeat password: ", again);
    bool matches = strcmp(password, again) == 0;
    explicit_bzero(again, sizeof again);
    return matches || fb_fail(error, FB_INVALID, "the passwords do not match");
}

static bool join_words(const struct invocation *invocation, struct fb_buffer *line,
                       struct fb_error *error)
{
    for (size_t i = 0; i < invocation->operand_count; i++)
        fb_buffer_printf(line, "%s%s", i > 0 ? " " : "", invocation->operands[i]);
    const char *text = fb_buffer_text(line);
    if (line->failed)
        return fb_fail_memory(error);
    if (strpbrk(text, "\r\n") || line->length > MAX_COMMAND)
        return fb_fail(error, FB_INVALID, "a command is one line of at most %d bytes", MAX_COMMAND);
    return text[strspn(text, " \t")] ||
           fb_fail(error, FB_INVALID, "the command is empty; `firebreak ctl help` lists them");
}

static FILE *reach_server(const struct config *config, struct fb_error *error)
{
    int socket = control_connect(config->state);
    FILE *server = socket < 0 ? NULL : fdopen(socket, "r");
    if (server)
        return server;
    if (errno == ENOENT || errno == ECONNREFUSED)
        fb_fail(error, FB_NOT_FOUND, "no server is running on the state folder %s; %s",
                config->state,
                cli_may_mean_service(config)
                    ? "for the service, add --state " SERVICE_STATE
                    : "give the same --config, --world and --state as the server");
    else
        fb_fail(error, FB_IO, "%s/" CONTROL_SOCKET_NAME ": %s%s", config->state, strerror(errno),
                errno == EACCES ? "; only the server's user and root may give it commands" : "");
    if (socket >= 0)
        close(socket);
    return NULL;
}

/* A failure shows when the answer is read, and the server may have said why. */
static void send_line(FILE *server, const char *line)
{
    void (*usual)(int) = signal(SIGPIPE, SIG_IGN);
    if (system_write_all(fileno(server), line, strlen(line)))
        system_write_all(fileno(server), "\n", 1);
    signal(SIGPIPE, usual);
}

static bool send_password(FILE *server, struct fb_error *error)
{
    char password[PASSWORD_SIZE];
    bool ok = cli_read_new_password(password, error);
    if (ok)
        send_line(server, password);
    explicit_bzero(password, sizeof password);
    return ok;
}

/* The whole answer is read before any is printed, so that a pager cannot keep the server waiting.
 */
static bool read_answer(FILE *server, struct fb_buffer *output, struct fb_buffer *failure,
                        struct fb_error *error)
{
    char *line = NULL;
    size_t room = 0;
    bool ok = true;
    while (ok) {
        if (getline(&line, &room, server) <= 0)
            ok = fb_fail(error, FB_IO, "the server hung up before the command was over");
        else if (*line == CONTROL_OVER)
            break;
        else if (*line == CONTROL_PASSWORD)
            ok = send_password(server, error);
        else if (*line == CONTROL_FAILURE)
            fb_buffer_printf(failure, "firebreak: %s", line + 1);
        else
            fb_buffer_puts(output, line + 1);
    }
    free(line);
    return ok && ((!output->failed && !failure->failed) || fb_fail_memory(error));
}

static enum exit_status ctl(struct invocation *invocation)
{
    struct fb_error error;
    struct fb_buffer command = {0}, output = {0}, failure = {0};
    FILE *server =
        join_words(invocation, &command, &error) ? reach_server(&invocation->config, &error) : NULL;
    bool is_over = false;
    if (server) {
        send_line(server, fb_buffer_text(&command));
        is_over = read_answer(server, &output, &failure, &error);
        fclose(server);
    }
    fputs(fb_buffer_text(&output), stdout);
    fflush(stdout);
    fputs(fb_buffer_text(&failure), stderr);
    enum exit_status status = !is_over             ? cli_fail(&error)
                              : failure.length > 0 ? EXIT_FAILED
                                                   : EXIT_FINE;
    fb_buffer_free(&command);
    fb_buffer_free(&output);
    fb_buffer_free(&failure);
    return status;
}

const struct subcommand ctl_command = {
    .name = "ctl",
    .operands = "COMMAND...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .is_for_server = true,
    .summary = "give a running server one of the operator's commands",
    .description =
        "Runs a command on the server that holds the state folder, and waits until it is over.\n"
        "`firebreak ctl help` lists the commands. Only the server's user and root may give them.\n"
        "`password NAME` reads the new password from the terminal or a line of standard input.\n"
        "Put -- before a command that has -c, or a word that begins with two dashes.",
    .run = ctl,
};
