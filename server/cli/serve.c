/* firebreak serve */
#include "server/cli/cli.h"

#include "server/server.h"

#include <errno.h>
#include <unistd.h>

struct server *cli_open_server(const struct invocation *invocation, struct fb_error *error)
{
    struct log *log = log_open(STDERR_FILENO);
    if (!log) {
        fb_fail_memory(error);
        return NULL;
    }
    struct server *server = server_open(&invocation->config, &invocation->source, log, error);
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
    struct server *server = cli_open_server(invocation, &error);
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
    .run = serve,
};
