/* firebreak bench host */
#include "server/cli/bench.h"

#include "server/lab/host.h"

static enum exit_status run(struct invocation *invocation)
{
    struct host_plan plan = {.maps = 65, .runs = 5};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "maps", 1, 100000, &plan.maps, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error) &&
              (cli_flag(invocation, "sample")
                   ? bench_host_sample(&bench.config, plan.maps, cli_flag(invocation, "free-list"),
                                       &error)
                   : bench_host(&bench, &plan, &error));
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_host_command = {
    .name = "bench host",
    .operands = "",
    .summary = "compare the slab with a free list, under a host's own struct",
    .description =
        "Has the example host build its 664-byte objects from maps, play, swap the maps out and\n"
        "wait, on a plain free list and on each backend. Each sample is a fresh process. Shows "
        "the\n"
        "time of each step, and resident memory at the start, at the peak and afterwards.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"maps", "N", "load N maps, from the start map on (default: 65)"},
            {"runs", "N", "take the median of N runs (default: 5)"},
            {"sample", NULL, NULL}, /* These two are how the benchmark runs itself. */
            {"free-list", NULL, NULL},
            {0},
        },
    .run = run,
};
