/* firebreak bench load */
#include "cli/bench.h"

#include "bench/load.h"

static enum exit_status run(struct invocation *invocation)
{
    struct load_plan plan = {
        .map = invocation->operands[0],
        .runs = 10,
        .neighbours = cli_flag(invocation, "neighbours"),
        .from_store = cli_flag(invocation, "from-store"),
        .after_release = cli_flag(invocation, "after-release"),
    };
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "runs", 1, 100000, &plan.runs, &error) &&
              (cli_flag(invocation, "sample") ? bench_load_sample(&bench.config, &plan, &error)
                                              : bench_load(&bench, &plan, &error));
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_load_command = {
    .name = "bench load",
    .operands = "MAP",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "time a map load on each backend",
    .description =
        "Times the server's own load of MAP, from opening the file until the map can be walked.\n"
        "Each sample is a freshly started process, the disk cache is warm, and the backends\n"
        "take turns.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"runs", "N", "take N samples of each backend (default: 10)"},
            {"neighbours", NULL, "load the map and the four tiles next to it"},
            {"from-store", NULL, "load a map that comes back with 50 changed squares"},
            {"after-release", NULL,
             "load it again once it has left and memory has been given back"},
            {"sample", NULL, NULL}, /* How the benchmark runs itself for one sample. */
            {0},
        },
    .run = run,
};
