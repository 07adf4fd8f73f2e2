/* firebreak bench load */
#include "server/cli/bench.h"

#include "server/cli/map_operands.h"
#include "server/lab/load_criteria.h"
#include "server/lab/measurement.h"

static bool read_plan(const struct invocation *invocation, struct load_plan *plan,
                      struct fb_error *error)
{
    const struct config *config = &invocation->config;
    bool all = cli_flag(invocation, "all");
    *plan = (struct load_plan){
        .maps = (const char *const *)invocation->operands,
        .map_count = invocation->operand_count,
        .skips_broken = all,
        .runs = all ? 1 : 10,
        .neighbours = cli_flag(invocation, "neighbours"),
        .from_store = cli_flag(invocation, "from-store"),
        .after_release = cli_flag(invocation, "after-release"),
        .compiled = cli_flag(invocation, "compiled"),
        .cold = cli_flag(invocation, "cold"),
        .state = config_is_overridden(config, "state") ? config->state : NULL,
    };
    if (all == (plan->map_count > 0))
        return fb_fail(error, FB_INVALID, "`bench load` needs MAP or --all%s; see --help",
                       all ? ", but not both" : "");
    if (plan->cold && plan->after_release)
        return fb_fail(error, FB_INVALID,
                       "--after-release times a second load, which cannot be --cold");
    return cli_number(invocation, "runs", 1, 100000, &plan->runs, error);
}

/* A sample is given a map path, and must not open the world before it is timed. */
static bool find_maps(const struct invocation *invocation, struct load_plan *plan,
                      struct map_operands *chosen, struct fb_error *error)
{
    if (plan->map_count == 0 || cli_flag(invocation, "sample"))
        return true;
    struct fb_folder *folder = config_open_folder(&invocation->config, NULL, error);
    bool ok = folder && map_operands_read(chosen, folder, invocation->operands,
                                          invocation->operand_count, error);
    fb_folder_close(folder);
    plan->maps = (const char *const *)chosen->maps.paths;
    plan->map_count = chosen->maps.count;
    plan->skips_broken = chosen->has_folder;
    return ok;
}

static bool read_criteria(const struct invocation *invocation, const struct load_plan *plan,
                          struct load_criteria *criteria, struct fb_error *error)
{
    const char *budget = cli_text(invocation, "budget"),
               *baseline = cli_text(invocation, "baseline");
    if (!baseline && cli_flag(invocation, "tolerance"))
        return fb_fail(error, FB_INVALID, "--tolerance needs --baseline");
    return cli_number(invocation, "tolerance", 0, INT_MAX, &criteria->tolerance, error) &&
           (!budget || load_criteria_set_budget(criteria, budget, error)) &&
           (!baseline || load_criteria_set_baseline(criteria, baseline, plan, error));
}

/* The same command line, but for the config file. */
static bool open_rival(struct bench *rival, struct invocation *copy, const char *file,
                       struct fb_error *error)
{
    copy->source.file = file;
    return config_load(&copy->config, &copy->source, error) &&
           bench_from_invocation(rival, copy, CONFIGURED_BACKEND, error);
}

static bool measure(struct bench *bench, const struct load_plan *plan,
                    const struct load_criteria *criteria, bool *passed, struct fb_error *error)
{
    json_t *measurement = load_measure(bench, plan, error);
    bool ok = measurement && load_criteria_judge(criteria, measurement, error);
    if (measurement_deliver(bench, json_incref(measurement), ok, load_print))
        *passed = load_criteria_announce(criteria, measurement);
    json_decref(measurement);
    return ok;
}

static enum exit_status run(struct invocation *invocation)
{
    const char *against = cli_text(invocation, "against");
    enum default_backends backends =
        against || cli_flag(invocation, "all") ? CONFIGURED_BACKEND : ALL_BACKENDS;
    struct invocation rival_invocation = *invocation;
    struct bench bench, rival = {0};
    struct load_plan plan;
    struct map_operands chosen = {0};
    struct load_criteria criteria = {0};
    struct fb_error error;
    bool passed = true;
    bool ok = bench_from_invocation(&bench, invocation, backends, &error) &&
              read_plan(invocation, &plan, &error) &&
              find_maps(invocation, &plan, &chosen, &error) &&
              read_criteria(invocation, &plan, &criteria, &error) &&
              (!against || open_rival(&rival, &rival_invocation, against, &error));
    plan.against = against ? &rival : NULL;
    if (ok && cli_flag(invocation, "sample") && plan.map_count > 0)
        ok =
            bench_load_sample(&invocation->config, &plan, cli_flag(invocation, "profiled"), &error);
    else if (ok)
        ok = measure(&bench, &plan, &criteria, &passed, &error);

    fb_map_list_free(&chosen.maps);
    load_criteria_close(&criteria);
    bench_close(&rival);
    enum exit_status status = bench_conclude(&bench, ok, &error);
    return passed ? status : EXIT_FAILED;
}

const struct subcommand bench_load_command = {
    .name = "bench load",
    .operands = "MAP...",
    .most_operands = SIZE_MAX,
    .summary = "time map loads on each backend",
    .description =
        "Times the server's own load of each MAP, from opening the file until it can be walked,\n"
        "splits it into phases, and ranks the slowest. Each sample is a freshly started process,\n"
        "the disk cache is warm, and the backends take turns. MAP is a map path, a map's file or\n"
        "a folder of maps. With --state DIR the maps load as that store has them, and --all takes\n"
        "in the players' own maps. The store is only read, so a server may be running on it.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"runs", "N", "take N samples of each backend (default: 10)"},
            {"all", NULL, "load every map; by default once, on the configured backend"},
            {"against", "FILE", "compare the config with this one, each on its own backend"},
            {"compiled", NULL, "load a compiled copy, and not the text; it is made in $TMPDIR"},
            {"cold", NULL, "take the file out of the page cache before each sample"},
            {"neighbours", NULL, "load the map and the four tiles next to it"},
            {"from-store", NULL, "load a map that comes back with 50 changed squares"},
            {"after-release", NULL,
             "load it again once it has left and memory has been given back"},
            {"budget", "TIME", "exit with 1 if a median is over TIME, such as 2ms or 250us"},
            {"baseline", "FILE", "exit with 1 if proven slower than this saved --json result"},
            {"tolerance", "PERCENT", "let a regression pass unless proven larger (default: 0)"},
            {"sample", NULL, NULL},   /* How the benchmark runs itself for one sample, */
            {"profiled", NULL, NULL}, /* and for one that is split into phases. */
            {0},
        },
    .run = run,
};
