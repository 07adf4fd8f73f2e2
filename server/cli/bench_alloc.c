/* firebreak bench alloc */
#include "server/cli/bench.h"

#include "server/lab/alloc.h"

static enum exit_status run(struct invocation *invocation)
{
    struct alloc_plan plan = {.runs = 5,
                              .most_aligned = 2000000,
                              .quick = cli_flag(invocation, "quick"),
                              .only_singles = cli_flag(invocation, "singles"),
                              .with_sweep = true,
                              .with_mimalloc = !cli_flag(invocation, "backend")};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error) &&
              cli_number(invocation, "aligned", 100, 100000000, &plan.most_aligned, &error) &&
              bench_alloc(&bench, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_alloc_command = {
    .name = "bench alloc",
    .operands = "",
    .summary = "time the allocators by themselves",
    .description =
        "Times one object at a time, at our object size and at Crossfire's: the pool against\n"
        "glibc, jemalloc and mimalloc called directly, and the slab against a plain free list.\n"
        "Times bulk loads and frees, random churn, freeing on another thread and aligned\n"
        "allocation on each backend, through the heap interface. Sweeps the pool's settings.\n"
        "mimalloc is left out if it is not installed.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"runs", "N", "take the median of N runs (default: 5)"},
            {"aligned", "N", "allocate up to N aligned objects (default: 2000000)"},
            {"singles", NULL, "time only one object at a time, which takes a few seconds"},
            {"quick", NULL, "run one round of each workload; the figures are then rough"},
            {0},
        },
    .run = run,
};
