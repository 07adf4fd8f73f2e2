/* firebreak bench levels */
#include "server/cli/bench.h"

#include "server/lab/levels.h"

static enum exit_status run(struct invocation *invocation)
{
    long count = 10000;
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "levels", 1, 100000000, &count, &error) &&
              (bench.backend_count == 1 ||
               fb_fail(&error, FB_INVALID, "--backend: this benchmark takes only one")) &&
              bench_levels(&bench, count, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_levels_command = {
    .name = "bench levels",
    .operands = "",
    .summary = "measure what random dungeons leave behind",
    .description =
        "Generates levels from the world's styles, a hundred at a time, drops things in each, and\n"
        "lets them reset. Reports the process's resident memory, the size of the store, and how\n"
        "many maps the world still has a record of.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"levels", "N", "make N levels in all (default: 10000)"},
            {0},
        },
    .run = run,
};
