/* firebreak bench compare */
#include "server/cli/bench.h"

#include "server/lab/compare_files.h"

static enum exit_status run(struct invocation *invocation)
{
    struct bench bench = {.as_json = cli_flag(invocation, "json")};
    struct fb_error error;
    bool ok = bench_compare(&bench, invocation->operands[0], invocation->operands[1], &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_compare_command = {
    .name = "bench compare",
    .operands = "A B",
    .least_operands = 2,
    .most_operands = 2,
    .summary = "say whether two sets of samples differ",
    .description =
        "Plots B against A and applies Student's t-test, as ministat does. Each is a file with\n"
        "one number a line, or what `bench load`, `storm` or `alloc` printed with --json.",
    .options = (const struct cli_option[]){BENCH_JSON_OPTION, {0}},
    .run = run,
};
