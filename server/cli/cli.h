/* cli.h - what the subcommands share: their options and exit statuses, and the maps that they
 * name. */
#ifndef SERVER_CLI_CLI_H
#define SERVER_CLI_CLI_H

#include <firebreak/loader.h>

#include "server/config/config.h"
#include "server/player/player.h"

#include <stdio.h>

enum exit_status { EXIT_FINE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

struct cli_option {
    const char *name;     /* Without its dashes. NULL ends a list. */
    const char *argument; /* What its value is called, or NULL if it takes none. */
    const char *help;
};

/* A script may give `--exclude` once for each folder of a world. */
enum { CLI_MAX_OPTIONS = 24, CLI_MAX_REPEATS = 256 };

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
    /* Its operands are a command for a running server. So they may begin with a dash, and of the
     * config it needs only the state folder. */
    bool is_for_server;
    const char *summary, *description;
    const struct cli_option *options; /* Its own, besides the common ones. May be NULL. */
    enum exit_status (*run)(struct invocation *invocation);
};

extern const struct subcommand serve_command, play_command, check_command, cat_command,
    compile_command, import_command, ctl_command;
extern const struct subcommand store_verify_command, store_backup_command, store_restore_command,
    store_recover_command, store_plan_command, store_move_command, store_aside_command,
    store_give_command;
extern const struct subcommand bench_load_command, bench_storm_command, bench_walk_command,
    bench_bystander_command, bench_rss_command, bench_levels_command, bench_alloc_command,
    bench_host_command, bench_replay_command, bench_compare_command, bench_report_command;

/* Options and messages: main.c */

/* The values that one of the subcommand's own options was given, in order. */
size_t cli_values(const struct invocation *invocation, const char *option,
                  const char *const **values);
bool cli_flag(const struct invocation *invocation, const char *option);

/* The last value that such an option was given, or NULL. */
const char *cli_text(const struct invocation *invocation, const char *option);

/* Leaves `*number` as it is if the option was not given. */
bool cli_number(const struct invocation *invocation, const char *option, long least, long most,
                long *number, struct fb_error *error);

/* Prints the error, and returns the status that it calls for. */
enum exit_status cli_fail(const struct fb_error *error);

/* Prints a line of text that may have come from a file. */
void cli_print_safe(FILE *stream, const char *format, ...) FB_PRINTF(2, 3);

/* A warning sink's function, for standard error. */
void cli_warn(void *context, const struct fb_warning *warning);

/* A warning sink's function that only sets its context, which is a bool. */
void cli_note_warning(void *has_warnings, const struct fb_warning *warning);

/* The ending of a regular noun, of which there are `count`. */
const char *cli_plural(size_t count);

/* What `ctl` and the store's subcommands share: ctl.c */

/* Where server/firebreak.service.in has systemd keep the state. */
#define SERVICE_STATE "/var/lib/firebreak"

/* Without --state, root gets a state folder of its own. This tells whether that has happened on a
 * machine that has the service. */
bool cli_may_mean_service(const struct config *config);

/* Larger than the longest password and its line end, so that one that is too long is noticed. */
enum { PASSWORD_SIZE = MAX_COMMAND + 3 };

/* Asks twice on a terminal, without echo, and otherwise reads a line of standard input. The caller
 * wipes `password`, even on failure. */
bool cli_read_new_password(char password[PASSWORD_SIZE], struct fb_error *error);

/* Maps: maps.c */

/* The maps that a command line names. */
struct map_operands {
    struct fb_map_list maps;
    bool has_folder; /* Some are there only because their folder was named. */
};

/* An operand is a map path, a map's file or a folder of either kind. It may be as `check` prints
 * it, with `:LINE:` after it. One that is none of these is kept, for its load to report. With a
 * folder among them the maps are sorted, and none is there twice. Free `maps` even on failure. */
bool map_operands_read(struct map_operands *result, const struct fb_folder *folder,
                       char *const *operands, size_t count, struct fb_error *error);

/* Removes from `maps` those that any of `names` stands for. Each is a folder or a map, spelt as an
 * operand is. Fails with FB_INVALID if one of them stands for none of the world's maps. */
bool map_operands_exclude(struct fb_map_list *maps, const struct fb_folder *folder,
                          const char *const *names, size_t count, struct fb_error *error);

/* Loads maps without a server. */
struct offline_loader {
    struct fb_folder *folder;
    struct fb_heap *heap;
    struct fb_loader *loader;
};

/* `options` needs no folder and no heap. Close the loader even if this fails. */
bool offline_loader_open(struct offline_loader *offline, const struct config *config,
                         struct fb_loader_options options, bool warn_of_archetypes,
                         struct fb_error *error);
void offline_loader_close(struct offline_loader *offline);

/* Opens another loader on the same folder and heap, which any one thread may use. The caller closes
 * it first. Returns NULL on failure. */
struct fb_loader *offline_loader_add(const struct offline_loader *offline,
                                     struct fb_warning_sink warnings, struct fb_error *error);

/* Loads a map for the caller to free. If there is no such map, the error suggests the nearest. */
struct fb_map *offline_loader_load(const struct offline_loader *offline, const char *path,
                                   struct fb_error *error);

/* Using all cores: parallel.c */

/* Each thread holds a map, and with more threads the steps that only one can take dominate. */
enum { PARALLEL_MAX_THREADS = 8 };

/* How many threads are worth starting for that many tasks. It is at least 1. */
unsigned parallel_threads(size_t tasks);

struct parallel_work {
    size_t count;
    unsigned threads;

    /* Does one task. Calls with the same `thread`, which is below `threads`, never overlap. */
    void (*run)(void *context, size_t index, unsigned thread);

    /* Is called for each task that has run, in order and on the calling thread. If it returns false
     * it is not called again, though a few later tasks may have run. */
    bool (*finish)(void *context, size_t index);
    void *context;
};

/* Returns once its threads have ended. Fails if `finish` does, which leaves `error` alone, or if
 * memory runs out before any task has run. */
bool parallel_run(const struct parallel_work *work, struct fb_error *error);

#endif
