/* cli.h - what the subcommands share: their options, their help, and their exit statuses. */
#ifndef SERVER_CLI_CLI_H
#define SERVER_CLI_CLI_H

#include "server/config/config.h"

#include <stdio.h>

enum exit_status { EXIT_FINE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

struct cli_option {
    const char *name;     /* Without its dashes. NULL ends a list. */
    const char *argument; /* What its value is called, or NULL if it takes none. */
    const char *help;
};

/* A script may give `--exclude` once for each folder of a world. */
enum { CLI_MAX_OPTIONS = 16, CLI_MAX_REPEATS = 256 };

/* A parsed command line. It borrows from argv. */
struct invocation {
    const struct subcommand *subcommand;
    struct config_source source;
    struct config config;
    char **operands;
    size_t operand_count;
    struct {
        const char *values[CLI_MAX_REPEATS];
        size_t count;
    } given[CLI_MAX_OPTIONS];
};

struct subcommand {
    const char *name; /* One word, or two: "bench load". */
    const char *operands;
    size_t least_operands, most_operands;
    const char *summary, *description;
    const struct cli_option *options; /* Its own, besides the common ones. May be NULL. */
    enum exit_status (*run)(struct invocation *invocation);
};

extern const struct subcommand serve_command, play_command, check_command, cat_command;
extern const struct subcommand bench_load_command, bench_storm_command, bench_walk_command,
    bench_bystander_command;
extern const struct subcommand store_verify_command, store_backup_command, store_restore_command;
extern const struct subcommand store_recover_command;
extern const struct subcommand compile_command;
extern const struct subcommand store_plan_command, store_move_command, store_aside_command,
    store_give_command;
extern const struct subcommand bench_levels_command;
extern const struct subcommand bench_rss_command, bench_alloc_command, bench_host_command;
extern const struct subcommand bench_compare_command, bench_report_command, import_command;

/* Parses the arguments that follow the subcommand's name, loads the config, and runs it. */
enum exit_status cli_run(const struct subcommand *subcommand, int argc, char **argv);

/* The values that one of the subcommand's own options was given, in order. */
size_t cli_values(const struct invocation *invocation, const char *option,
                  const char *const **values);
bool cli_flag(const struct invocation *invocation, const char *option);

/* The last value that such an option was given, or NULL. */
const char *cli_text(const struct invocation *invocation, const char *option);

/* Leaves `*number` as it is if the option was not given. */
bool cli_number(const struct invocation *invocation, const char *option, long least, long most,
                long *number, struct fb_error *error);

/* Opens a server, and a log on standard error that the caller closes after the server. */
struct server *cli_open_server(const struct invocation *invocation, struct fb_error *error);

/* Call it first in a subcommand that works on a store without a server. */
void cli_prepare_for_store(const struct config *config);

/* Prints the error, and returns the status that it calls for. */
enum exit_status cli_fail(const struct fb_error *error);

/* Prints a line of text that may have come from a file. */
void cli_print_safe(FILE *stream, const char *format, ...) FB_PRINTF(2, 3);

/* A warning sink's function, for standard error. */
void cli_warn(void *context, const struct fb_warning *warning);

#endif
