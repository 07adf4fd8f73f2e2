/* firebreak bench bystander */
#include "server/cli/bench.h"

#include "server/lab/bystander.h"

static enum exit_status run(struct invocation *invocation)
{
    struct bystander_plan plan = {.map = invocation->operands[0], .runs = 9};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error) &&
              bench_bystander(&bench, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_bystander_command = {
    .name = "bench bystander",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "time other players' answers while one enters a map",
    .description =
        "Bystanders ask `where` over and over for ten ticks, while another player enters MAP,\n"
        "the largest by default. Reports their round trips and the CPU time of the loop's\n"
        "costliest pass, beside the same figures for runs in which nobody enters.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"runs", "N", "repeat each scenario N times (default: 9)"},
            {0},
        },
    .run = run,
};
