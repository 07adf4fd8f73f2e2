/* firebreak bench rss */
#include "server/cli/bench.h"

#include "common/base/util.h"
#include "server/config/value.h"
#include "server/lab/rss.h"

static bool read_settings(const struct invocation *invocation, struct rss_plan *plan,
                          struct fb_error *error)
{
    static const char *const defaults[] = {"1s", "10s", "off"};
    static const struct config_rule rule = {CONFIG_DURATION, true, 0, 3600000};
    plan->settings = cli_values(invocation, "release-after", &plan->release_after);
    for (size_t i = 0; i < plan->settings; i++) {
        struct fb_error cause;
        if (!config_parse_value(&rule, plan->release_after[i], NULL, &(int64_t){0}, &cause))
            return fb_fail(error, FB_INVALID, "--release-after: %s", cause.message);
    }
    if (plan->settings == 0) {
        plan->release_after = defaults;
        plan->settings = COUNT_OF(defaults);
    }
    return true;
}

static bool measure(struct bench *bench, const struct invocation *invocation,
                    const struct rss_plan *plan, struct fb_error *error)
{
    size_t maps = invocation->operand_count;
    if (!cli_flag(invocation, "sample"))
        return maps == 0 ? bench_rss(bench, plan, error)
                         : fb_fail(error, FB_INVALID, "unexpected argument `%s`; see --help",
                                   invocation->operands[0]);
    return maps > 0 ? bench_rss_tour(&bench->config, invocation->operands, maps, plan->tours, error)
                    : bench_rss_everything(&bench->config, plan->swaps, error);
}

static enum exit_status run(struct invocation *invocation)
{
    struct rss_plan plan = {.tiles = 49, .tours = 20, .swaps = 4};
    struct bench bench;
    struct fb_error error;
    bool ok = bench_from_invocation(&bench, invocation, ALL_BACKENDS, &error) &&
              read_settings(invocation, &plan, &error) &&
              cli_number(invocation, "tiles", 1, 10000, &plan.tiles, &error) &&
              cli_number(invocation, "tours", 1, 10000, &plan.tours, &error) &&
              cli_number(invocation, "swaps", 0, 10000, &plan.swaps, &error) &&
              measure(&bench, invocation, &plan, &error);
    return bench_conclude(&bench, ok, &error);
}

const struct subcommand bench_rss_command = {
    .name = "bench rss",
    .operands = "",
    .most_operands = SIZE_MAX,
    .summary = "measure the memory that maps take, and give back",
    .description =
        "Tours the tiles around the start, leaves them, and waits, measuring resident memory\n"
        "all the while. Then does so carrying an item off each tile, and last loads every map\n"
        "and swaps them out and in. The JSON has the first tour second by second.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"release-after", "T", "compare this setting; may be repeated (default: 1s, 10s, off)"},
            {"tiles", "N", "tour N tiles (default: 49)"},
            {"tours", "N", "tour them N times (default: 20)"},
            {"swaps", "N", "swap a random half of all maps out and in N times (default: 4)"},
            {"sample", NULL, NULL}, /* How the benchmark runs itself, with the maps to tour. */
            {0},
        },
    .run = run,
};
