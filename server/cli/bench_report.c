/* firebreak bench report */
#include "server/cli/bench.h"

#include "server/lab/report.h"

static enum exit_status run(struct invocation *invocation)
{
    const char *output = cli_text(invocation, "output");
    struct report_plan plan = {.map = invocation->operands[0],
                               .output = output ? output : REPORT_DEFAULT_OUTPUT,
                               .quick = cli_flag(invocation, "quick"),
                               .repeat = 1};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "repeat", 1, REPORT_MOST_REPEATS, &plan.repeat, &error) &&
              bench_report(&bench, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_report_command = {
    .name = "bench report",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "run the benchmarks, and write a page of the results",
    .description =
        "Runs the load, storm, rss, host and alloc benchmarks on your world, says which backend\n"
        "their times and memory favour, and writes one HTML page that needs no other file. MAP is\n"
        "the one that is loaded and entered, the largest by default.",
    .options =
        (const struct cli_option[]){
            {"output", "FILE", "write the page here (default: report.html)"},
            BENCH_OPTIONS("all"),
            {"quick", NULL, "take few samples; the figures are then rough"},
            {"repeat", "N", "take N times as many samples (default: 1)"},
            {0},
        },
    .run = run,
};
