/* firebreak play: a server on this thread, and a terminal on another, joined by a socket. */
#include "server/cli/cli.h"

#include "common/base/store_files.h"
#include "server/cli/console.h"
#include "server/net/telnet.h"
#include "server/server.h"

#include <fcntl.h>
#include <unistd.h>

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
    struct server *server = cli_open_server(invocation, &error);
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
    .run = play,
};
