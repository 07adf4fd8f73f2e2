/* firebreak bench: each benchmark's options. The benchmarks themselves are in server/lab/. */
#include "server/cli/cli.h"

#include "common/base/util.h"
#include "server/base/text.h"
#include "server/config/config.h"
#include "server/lab/benchmarks/benchmarks.h"
#include "server/lab/report/report.h"

#include <string.h>

/* clang-format off */
#define BENCH_JSON_OPTION {"json", NULL, "print the results as JSON"}
#define BENCH_OPTIONS(backend_default)                                                           \
    {"backend", "NAME", "measure this backend; may be repeated (default: " backend_default ")"}, \
    BENCH_JSON_OPTION,                                                                           \
    {"csv", "FILE", "also write the raw samples to FILE, as CSV"},                               \
    {"ministat", "FOLDER", "also write each set of samples to FOLDER, one number a line"}
/* clang-format on */

enum default_backends { ALL_BACKENDS, CONFIGURED_BACKEND };

/* Call conclude() afterwards, even if this fails. */
static bool open_bench(struct bench *bench, struct invocation *invocation,
                       enum default_backends backends, struct fb_error *error)
{
    *bench =
        (struct bench){.config = invocation->config,
                       .source = &invocation->source,
                       .as_json = cli_flag(invocation, "json"),
                       .exports = {cli_text(invocation, "csv"), cli_text(invocation, "ministat")}};

    /* Keep the cache in the scratch folder, so that the user's own is untouched. */
    if (bench->config.cache.place == CACHE_AT_PATH)
        bench->config.cache.place = CACHE_IN_STATE;

    const char *const *names;
    size_t count = cli_values(invocation, "backend", &names);
    if (count > BENCH_MAX_BACKENDS)
        return fb_fail(error, FB_INVALID, "`--backend` can be given at most %d times",
                       BENCH_MAX_BACKENDS);
    for (; bench->backend_count < count; bench->backend_count++) {
        struct fb_error cause;
        if (!config_parse_value(&(struct config_rule){.type = CONFIG_BACKEND},
                                names[bench->backend_count], NULL,
                                &bench->backends[bench->backend_count], &cause))
            return fb_fail(error, FB_INVALID, "--backend: %s", cause.message);
    }

    bool configured =
        backends == CONFIGURED_BACKEND || config_is_overridden(&bench->config, "allocator.backend");
    if (count == 0 && configured)
        bench->backends[bench->backend_count++] = bench->config.backend;
    else if (count == 0)
        bench_add_all_backends(bench);
    return exports_check(bench->exports, error);
}

/* Prints and frees the measurement, or prints the error if that is NULL. Closes the bench. */
static enum exit_status conclude(struct bench *bench, json_t *measurement, print_function *print,
                                 const struct fb_error *error)
{
    progress_show("%s", "");
    bench_close(bench);
    if (!measurement)
        return cli_fail(error);
    struct fb_error cause;
    measurement_deliver(bench, measurement, print);
    bool is_written = exports_write(bench->exports, measurement, &cause);
    json_decref(measurement);
    return is_written ? EXIT_FINE : cli_fail(&cause);
}

static bool read_load_plan(const struct invocation *invocation, struct load_plan *plan,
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
        .timeline = cli_text(invocation, "trace"),
    };
    if (all == (plan->map_count > 0))
        return fb_fail(error, FB_INVALID, "`bench load` needs MAP or --all%s; see --help",
                       all ? ", but not both" : "");
    if (plan->cold && plan->after_release)
        return fb_fail(error, FB_INVALID,
                       "--after-release times a second load, which cannot be --cold");
    return cli_number(invocation, "runs", 1, 100000, &plan->runs, error);
}

/* A sample's process skips this. Its operand is a map path already, and reading the world here
 * would warm it up before it is timed. */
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

/* Opens the bench for --against: the same command line, with another config file. */
static bool open_rival(struct bench *rival, struct invocation *copy, const char *file,
                       struct fb_error *error)
{
    copy->source.file = file;
    return config_load(&copy->config, &copy->source, error) &&
           open_bench(rival, copy, CONFIGURED_BACKEND, error);
}

static enum exit_status run_load(struct invocation *invocation)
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
    bool ok = open_bench(&bench, invocation, backends, &error) &&
              read_load_plan(invocation, &plan, &error) &&
              find_maps(invocation, &plan, &chosen, &error) &&
              read_criteria(invocation, &plan, &criteria, &error) &&
              (!against || open_rival(&rival, &rival_invocation, against, &error));
    plan.against = against ? &rival : NULL;
    bool is_sample = ok && cli_flag(invocation, "sample") && plan.map_count > 0;

    /* A cold load and a changed store must be set up for each map, and a timeline is one world's.
     */
    plan.shares_processes = ok && plan.skips_broken && !plan.cold && !plan.from_store &&
                            !plan.timeline && !cli_flag(invocation, "fresh");
    json_t *measurement = NULL;
    if (is_sample)
        measurement = load_sample(&invocation->config, &plan,
                                  cli_flag(invocation, "prepared")   ? LOAD_PREPARED
                                  : cli_flag(invocation, "profiled") ? LOAD_PROFILED
                                                                     : LOAD_TIMED,
                                  &error);
    else if (ok && (measurement = load_measure(&bench, &plan, &error)))
        measurement =
            keep_json_if(load_criteria_judge(&criteria, measurement, &error), measurement);

    enum exit_status status =
        conclude(&bench, json_incref(measurement), is_sample ? NULL : load_print, &error);
    if (measurement && !load_criteria_announce(&criteria, measurement))
        status = EXIT_FAILED;
    json_decref(measurement);
    fb_map_list_free(&chosen.maps);
    load_criteria_close(&criteria);
    bench_close(&rival);
    return status;
}

const struct subcommand bench_load_command = {
    .name = "bench load",
    .operands = "MAP...",
    .most_operands = SIZE_MAX,
    .summary = "time map loads on each backend",
    .description =
        "Times the server's own load of each MAP, from opening the file until it can be walked,\n"
        "splits it into phases, and ranks the slowest. Each sample is a freshly started process,\n"
        "or with --all or a folder, a newly opened world. The disk cache is warm, and the "
        "backends\n"
        "take turns. MAP is a map path, a map's file or a folder of maps. With --state DIR the "
        "maps\n"
        "load as that store has them, and --all takes in the players' own maps. The store is only\n"
        "read, so a server may be running on it.",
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
            {"fresh", NULL,
             "with --all or a folder, start a process for each sample, which is slow"},
            {"trace", "FILE", "write a timeline of the profiled loads, for Perfetto"},
            {"sample", NULL, NULL}, /* These three are how the benchmark runs itself. */
            {"profiled", NULL, NULL},
            {"prepared", NULL, NULL},
            {0},
        },
    .run = run_load,
};

static enum exit_status run_storm(struct invocation *invocation)
{
    struct storm_plan plan = {.map = invocation->operands[0], .idle_maps = 500, .runs = 3};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "maps", 1, 1000000, &plan.idle_maps, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error);
    return conclude(&bench, ok ? storm_measure(&bench, &plan, &error) : NULL, storm_print, &error);
}

const struct subcommand bench_storm_command = {
    .name = "bench storm",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "time the loop while hundreds of maps leave at once",
    .description =
        "Fills memory with idle, changed maps, to just under swap.max_objects. A player then\n"
        "enters MAP, the largest by default: with the limit off, on, and with a low-water mark.\n"
        "Last, all the idle maps time out on one tick. Reports the loop's costliest pass, beside\n"
        "that of our model of how Crossfire swapped until 2020.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"maps", "N", "keep N maps idle (default: 500)"},
            {"runs", "N", "repeat each scenario N times (default: 3)"},
            {0},
        },
    .run = run_storm,
};

enum { MOST_PLAYERS = 20000 };

static bool read_crowds(const struct invocation *invocation, struct walk_plan *plan,
                        struct fb_error *error)
{
    const char *const *values;
    size_t count = cli_values(invocation, "players", &values);
    if (count > COUNT_OF(plan->players))
        return fb_fail(error, FB_INVALID, "`--players` can be given at most %zu times",
                       COUNT_OF(plan->players));
    for (size_t i = 0; i < count; i++)
        if (!text_to_long(values[i], 1, MOST_PLAYERS, &plan->players[i]))
            return fb_fail(error, FB_INVALID, "--players %s: expected a whole number from 1 to %d",
                           values[i], MOST_PLAYERS);
    if (count > 0)
        plan->player_counts = count;
    return true;
}

static bool read_protocol(const struct invocation *invocation, struct walk_plan *plan,
                          struct fb_error *error)
{
    const char *name = cli_text(invocation, "protocol");
    plan->graphical = name && strcmp(name, "crossfire") == 0;
    return !name || plan->graphical || strcmp(name, "telnet") == 0 ||
           fb_fail(error, FB_INVALID, "--protocol %s: expected telnet or crossfire", name);
}

static enum exit_status run_walk(struct invocation *invocation)
{
    struct walk_plan plan = {.players = {50, 100, 500, 1000}, .player_counts = 4, .seconds = 15};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              read_crowds(invocation, &plan, &error) && read_protocol(invocation, &plan, &error) &&
              cli_number(invocation, "monsters", 0, 100, &plan.monsters, &error) &&
              cli_number(invocation, "seconds", 1, 3600, &plan.seconds, &error);
    bench.record = cli_text(invocation, "record");
    return conclude(&bench, ok ? walk_measure(&bench, &plan, &error) : NULL, walk_print, &error);
}

const struct subcommand bench_walk_command = {
    .name = "bench walk",
    .operands = "",
    .summary = "time ticks and answers while a crowd walks the outdoors",
    .description =
        "Connects players over loopback and spreads them over the world's tiles. Each takes\n"
        "a step every tick, is sent the view, and drops something now and then. Reports the CPU\n"
        "time that the loop used per tick, the time from each command to its answer, and how\n"
        "many tile edges were crossed with no wait.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"players", "N", "walk with N players; may be repeated (default: 50, 100, 500, 1000)"},
            {"seconds", "N", "walk for N seconds with each crowd (default: 15)"},
            {"protocol", "NAME", "connect over telnet (the default) or crossfire"},
            {"record", "FILE", "write a trace of the last crowd's walk, for `bench replay`"},
            {"monsters", "N", "set N monsters on each player (default: 0)"},
            {0},
        },
    .run = run_walk,
};

static enum exit_status run_bystander(struct invocation *invocation)
{
    long runs = 9;
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "runs", 1, 1000, &runs, &error);
    json_t *measurement =
        ok ? bystander_measure(&bench, invocation->operands[0], runs, &error) : NULL;
    return conclude(&bench, measurement, bystander_print, &error);
}

const struct subcommand bench_bystander_command = {
    .name = "bench bystander",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "time other players' answers while one enters a map",
    .description =
        "Bystanders keep asking `where` for ten ticks or more, while another player enters MAP,\n"
        "the largest by default. Reports their round trips and the CPU time of the loop's\n"
        "costliest pass, beside the same figures for runs in which nobody enters.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("the configured one"),
            {"runs", "N", "repeat each scenario N times (default: 9)"},
            {0},
        },
    .run = run_bystander,
};

static bool read_release_after(const struct invocation *invocation, struct rss_plan *plan,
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

static enum exit_status run_rss(struct invocation *invocation)
{
    struct rss_plan plan = {.tiles = 49, .tours = 20, .swaps = 4};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, ALL_BACKENDS, &error) &&
              read_release_after(invocation, &plan, &error) &&
              cli_number(invocation, "tiles", 1, 10000, &plan.tiles, &error) &&
              cli_number(invocation, "tours", 1, 10000, &plan.tours, &error) &&
              cli_number(invocation, "swaps", 0, 10000, &plan.swaps, &error);
    size_t maps = invocation->operand_count;
    if (ok && cli_flag(invocation, "sample"))
        return conclude(&bench,
                        maps > 0 ? rss_sample_tour(&bench.config, invocation->operands, maps,
                                                   plan.tours, &error)
                                 : rss_sample_every_map(&bench.config, plan.swaps, &error),
                        NULL, &error);
    if (ok && maps > 0)
        ok = fb_fail(&error, FB_INVALID, "unexpected argument `%s`; see --help",
                     invocation->operands[0]);
    return conclude(&bench, ok ? rss_measure(&bench, &plan, &error) : NULL, rss_print, &error);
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
    .run = run_rss,
};

static enum exit_status run_levels(struct invocation *invocation)
{
    long count = 10000;
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              cli_number(invocation, "levels", 1, 100000000, &count, &error) &&
              (bench.backend_count == 1 ||
               fb_fail(&error, FB_INVALID, "--backend: this benchmark takes only one"));
    return conclude(&bench, ok ? levels_measure(&bench, count, &error) : NULL, levels_print,
                    &error);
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
    .run = run_levels,
};

static enum exit_status run_alloc(struct invocation *invocation)
{
    bool all = !cli_flag(invocation, "singles");
    struct alloc_plan plan = {.runs = 5,
                              .most_aligned = 2000000,
                              .quick = cli_flag(invocation, "quick"),
                              .with_singles = true,
                              .with_heaps = all,
                              .with_sweep = all};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error) &&
              cli_number(invocation, "aligned", 100, 100000000, &plan.most_aligned, &error);
    return conclude(&bench, ok ? alloc_measure(&bench, &plan, &error) : NULL, alloc_print, &error);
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
        "mimalloc and tcmalloc are left out if they are not installed.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"runs", "N", "take the median of N runs (default: 5)"},
            {"aligned", "N", "allocate up to N aligned objects (default: 2000000)"},
            {"singles", NULL, "time only one object at a time"},
            {"quick", NULL, "run one round of each workload; the figures are then rough"},
            {0},
        },
    .run = run_alloc,
};

static enum exit_status run_host(struct invocation *invocation)
{
    struct host_plan plan = {.maps = 65, .runs = 10};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, ALL_BACKENDS, &error) &&
              cli_number(invocation, "maps", 1, 100000, &plan.maps, &error) &&
              cli_number(invocation, "runs", 1, 1000, &plan.runs, &error);
    bool on_free_list = cli_flag(invocation, "free-list");
    if (ok && cli_flag(invocation, "sample"))
        return conclude(&bench, host_sample(&bench.config, plan.maps, on_free_list, &error), NULL,
                        &error);
    return conclude(&bench, ok ? host_measure(&bench, &plan, &error) : NULL, host_print, &error);
}

const struct subcommand bench_host_command = {
    .name = "bench host",
    .operands = "",
    .summary = "compare the slab with a free list, under a host's own struct",
    .description =
        "Has the example host build its 664-byte objects from maps, play, swap the maps out and\n"
        "wait, on a plain free list and on each backend. Each sample is a fresh process. Shows\n"
        "the time of each step, resident memory at the start, at the peak and afterwards, and "
        "what\n"
        "calloc costs over the free list, beside what Crossfire's developers found in 2020.",
    .options =
        (const struct cli_option[]){
            BENCH_OPTIONS("all"),
            {"maps", "N", "load N maps, from the start map on (default: 65)"},
            {"runs", "N", "take the median of N runs (default: 10)"},
            {"sample", NULL, NULL}, /* These two are how the benchmark runs itself. */
            {"free-list", NULL, NULL},
            {0},
        },
    .run = run_host,
};

static bool read_budget(const struct invocation *invocation, size_t *budget, struct fb_error *error)
{
    static const struct config_rule rule = {CONFIG_BYTES, false, KIB, INT64_C(1) << 50};
    const char *text = cli_text(invocation, "budget");
    struct fb_error cause;
    return !text || config_parse_value(&rule, text, NULL, budget, &cause) ||
           fb_fail(error, FB_INVALID, "--budget: %s", cause.message);
}

static bool read_replay_plan(const struct invocation *invocation, struct replay_plan *plan,
                             struct fb_error *error)
{
    *plan = (struct replay_plan){.trace = invocation->operands[0], .crowd = USUAL_CROWD, .runs = 1};
    plan->sweep_count = cli_values(invocation, "sweep", &plan->sweeps);
    if (plan->sweep_count > REPLAY_MOST_SWEEPS)
        return fb_fail(error, FB_INVALID, "`--sweep` can be given at most %d times",
                       REPLAY_MOST_SWEEPS);
    if (plan->trace && (cli_flag(invocation, "players") || cli_flag(invocation, "seconds") ||
                        cli_flag(invocation, "seed")))
        return fb_fail(
            error, FB_INVALID,
            "--players, --seconds and --seed are for a made-up trace, and not for a file");
    return cli_number(invocation, "players", 1, MOST_PLAYERS, &plan->crowd.players, error) &&
           cli_number(invocation, "seconds", 1, 7L * 86400, &plan->crowd.seconds, error) &&
           cli_number(invocation, "seed", 0, LONG_MAX, &plan->crowd.seed, error) &&
           cli_number(invocation, "runs", 1, 1000, &plan->runs, error) &&
           read_budget(invocation, &plan->budget, error);
}

static enum exit_status run_replay(struct invocation *invocation)
{
    const char *against = cli_text(invocation, "against");
    struct invocation rival_invocation = *invocation;
    struct bench bench, rival = {0};
    struct replay_plan plan;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, CONFIGURED_BACKEND, &error) &&
              read_replay_plan(invocation, &plan, &error) &&
              (!against || open_rival(&rival, &rival_invocation, against, &error));
    if (ok && plan.trace && cli_flag(invocation, "sample"))
        return conclude(&bench,
                        replay_sample(&invocation->config, plan.trace,
                                      cli_flag(invocation, "by-crossfire"), &error),
                        NULL, &error);
    plan.against = against ? &rival : NULL;
    json_t *measurement = ok ? replay_measure(&bench, &plan, &error) : NULL;
    bench_close(&rival);
    return conclude(&bench, measurement, replay_print, &error);
}

const struct subcommand bench_replay_command = {
    .name = "bench replay",
    .operands = "[TRACE]",
    .most_operands = 1,
    .summary = "find what a swap policy would cost, on a recorded day",
    .description =
        "Runs TRACE through the server's own world, with real loads, on a simulated clock. "
        "Reports\n"
        "the loads, those that a player waited for, memory and CPU time. TRACE is what --record\n"
        "wrote, Crossfire's debug log, or your own lines of `SECONDS hold|release|prefetch PATH`.\n"
        "With none, it makes one up. Given several settings, it charts memory against loads, and\n"
        "recommends one: try --sweep swap.timeout=10s,60s,5m,30m --budget 64MiB.",
    .options =
        (const struct cli_option[]){
            {"sweep", "KEY=A,B,C", "replay with each of these values; may be repeated"},
            {"budget", "SIZE", "recommend a setting whose maps never take more than SIZE"},
            {"against", "FILE", "compare the config with this one, each on its own backend"},
            BENCH_OPTIONS("the configured one"),
            {"runs", "N", "time each setting N times (default: 1)"},
            {"players", "N", "with no TRACE, make up N players (default: 100)"},
            {"seconds", "N", "who play for N seconds (default: 3600)"},
            {"seed", "N", "by this seed (default: 1)"},
            {"sample", NULL, NULL}, /* These two are how the benchmark runs itself. */
            {"by-crossfire", NULL, NULL},
            {0},
        },
    .run = run_replay,
};

static enum exit_status run_compare(struct invocation *invocation)
{
    struct bench bench = {.as_json = cli_flag(invocation, "json")};
    const char *const *columns;
    size_t count = cli_values(invocation, "column", &columns);
    struct column_choice choice = {.column = count > 0 ? columns[0] : NULL};
    const char *decimal = cli_text(invocation, "decimal");
    if (decimal)
        choice.decimal = (char)(strcmp(decimal, "point") == 0   ? '.'
                                : strcmp(decimal, "comma") == 0 ? ','
                                                                : 0);
    struct fb_error error;
    bool ok = !decimal || choice.decimal ||
              fb_fail(&error, FB_INVALID, "--decimal %s: expected point or comma", decimal);
    ok = ok && (count <= 2 || fb_fail(&error, FB_INVALID, "`--column` can be given at most twice"));
    return conclude(&bench,
                    ok ? compare_files(invocation->operands[0], invocation->operands[1], choice,
                                       count > 1 ? columns[1] : NULL, &error)
                       : NULL,
                    compare_print, &error);
}

const struct subcommand bench_compare_command = {
    .name = "bench compare",
    .operands = "A [B]",
    .least_operands = 1,
    .most_operands = 2,
    .summary = "say whether two sets of samples differ",
    .description =
        "Plots B against A and applies Student's t-test, as ministat does, and then a rank test,\n"
        "which outliers do not fool. Each is a benchmark's --json or --csv, hyperfine's JSON, a\n"
        "spreadsheet's CSV, or one number a line. With A alone, it compares A's backends or "
        "commands.",
    .options =
        (const struct cli_option[]){
            BENCH_JSON_OPTION,
            {"column", "NAME",
             "the column's title or number, or a benchmark's figure; twice for two"},
            {"decimal", "MARK", "point or comma: how to read 1,234, if no other number shows that"},
            {0},
        },
    .run = run_compare,
};

static enum exit_status run_report(struct invocation *invocation)
{
    const char *output = cli_text(invocation, "output");
    struct report_plan plan = {.map = invocation->operands[0],
                               .output = output ? output : REPORT_DEFAULT_OUTPUT,
                               .trace = cli_text(invocation, "replay"),
                               .quick = cli_flag(invocation, "quick"),
                               .repeat = 1};
    struct bench bench;
    struct fb_error error;
    bool ok = open_bench(&bench, invocation, ALL_BACKENDS, &error) &&
              read_budget(invocation, &plan.budget, &error) &&
              cli_number(invocation, "repeat", 1, REPORT_MOST_REPEATS, &plan.repeat, &error);
    return conclude(&bench, ok ? report_measure(&bench, &plan, &error) : NULL, report_print,
                    &error);
}

const struct subcommand bench_report_command = {
    .name = "bench report",
    .operands = "[MAP]",
    .most_operands = 1,
    .summary = "run the benchmarks, and write a page of the results",
    .description =
        "Runs the replay, load, storm, rss, host and alloc benchmarks on your world, says which\n"
        "backend and which swap timeout they favour, and writes one HTML page that needs no other\n"
        "file. MAP is the one that is loaded and entered, the largest by default.",
    .options =
        (const struct cli_option[]){
            {"output", "FILE", "write the page here (default: report.html)"},
            BENCH_OPTIONS("all"),
            {"replay", "TRACE", "judge swap policies by this trace, and not by a made-up one"},
            {"budget", "SIZE", "recommend a policy whose maps never take more than SIZE"},
            {"quick", NULL, "take few samples; the figures are then rough"},
            {"repeat", "N", "take N times as many samples (default: 1)"},
            {0},
        },
    .run = run_report,
};
