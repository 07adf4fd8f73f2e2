/* firebreak bench storm */
#include "server/cli/bench.h"

#include "server/lab/storm.h"

static enum exit_status run(struct invocation *invocation)
{
    struct storm_plan plan = {.map = invocation->operands[0], .idle_maps = 500, .runs = 3};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "maps", 1, 1000000, &plan.idle_maps, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error) &&
              bench_storm(&bench, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_storm_command = {
    .name = "bench storm",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "time the loop while hundreds of maps leave at once",
    .description =
        "Fills memory with idle, changed maps, to just under swap.max_objects. A player then\n"
        "enters MAP, the largest by default: with the limit off, on, and with a low-water mark.\n"
        "Last, all the idle maps time out on one tick. Reports the loop's costliest pass.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"maps", "N", "keep N maps idle (default: 500)"},
            {"runs", "N", "repeat each scenario N times (default: 3)"},
            {0},
        },
    .run = run,
};
