/* `bench replay`: what a swap policy would cost, by running a trace through a real world on a
 * simulated clock. replay_advice.c says what follows from the figures. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/lifetime.h>

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/base/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * One sample, in a process of its own. It reads the trace a line at a time, so that its resident
 * memory is the world's. */

struct replay {
    const struct config *config;
    struct bare_world bare;
    bool by_crossfire;
    /* Under Crossfire's rule, those that may swap. Each has a reference. */
    ARRAY(struct fb_site *) idle;
    int64_t now, last_request;
    int quiet_ticks; /* Since the last request or jump. */
    size_t peak_bytes, peak_objects;
    double byte_milliseconds;
};

/* Crossfire swaps at most one map a tick, and each after a time of its own. */
static void swap_as_crossfire(struct replay *replay)
{
    bool has_swapped = false;
    size_t kept = 0;
    for (size_t i = 0; i < replay->idle.count; i++) {
        struct fb_site *site = replay->idle.items[i];
        struct fb_site_info info = fb_site_describe(site);
        bool is_idle = info.holds == 0 && (fb_site_state(site) == FB_SITE_RESIDENT ||
                                           fb_site_state(site) == FB_SITE_LOADING);
        if (is_idle && !has_swapped && fb_site_map(site) &&
            info.idle_for >= crossfire_swap_time(fb_site_map(site)))
            has_swapped = fb_site_swap(site);
        if (is_idle)
            replay->idle.items[kept++] = site;
        else
            fb_site_unref(site);
    }
    replay->idle.count = kept;
}

/* Maps are at their most just before a tick, which is when they can leave. */
static void pass_time(struct replay *replay, int64_t milliseconds)
{
    const struct fb_world_stats *stats = fb_world_stats(replay->bare.world);
    fb_world_settle(replay->bare.world);
    replay->peak_bytes = MAX(replay->peak_bytes, stats->bytes);
    replay->peak_objects = MAX(replay->peak_objects, stats->objects);
    replay->byte_milliseconds += (double)stats->bytes * (double)milliseconds;
    replay->now += milliseconds;
    swap_as_crossfire(replay);
    bare_world_tick(&replay->bare, milliseconds);
}

/* How long it is until a map is due to leave or to reset. */
static int64_t time_until_due(const struct replay *replay)
{
    int64_t least = replay->idle.count > 0 ? 0 : FB_NEVER;
    for (struct fb_site *site = NULL;
         least > 0 && (site = fb_world_next_site(replay->bare.world, site));) {
        struct fb_site_info info = fb_site_describe(site);
        if (fb_site_state(site) == FB_SITE_RESETTING)
            return 0;
        least = MIN(least, MIN(info.leaves_in, info.resets_in));
    }
    return least;
}

/* Runs the ticks that come before `time`. A quiet night is skipped, but only by whole ticks in
 * which nothing is due, so the result is the same. Looking for such a stretch costs as much as some
 * tens of ticks. */
static void run_until(struct replay *replay, int64_t time)
{
    enum { WORTH_SKIPPING = 32 };
    int64_t tick = replay->config->tick;
    while (replay->now + tick <= time) {
        int64_t ticks = 1;
        if (++replay->quiet_ticks > WORTH_SKIPPING && time - replay->now > WORTH_SKIPPING * tick) {
            int64_t until_due = time_until_due(replay);
            ticks = MAX(1, MIN(time - replay->now, until_due) / tick - 1);
            replay->quiet_ticks = 0;
        }
        pass_time(replay, ticks * tick);
    }
}

static bool request(struct replay *replay, const struct trace_line *line, struct fb_error *error)
{
    /* A load takes far less than a millisecond, so a later request finds it done. */
    run_until(replay, line->time);
    if (line->time > replay->last_request)
        fb_world_settle(replay->bare.world);
    replay->last_request = line->time;
    replay->quiet_ticks = 0;
    if (line->request == FB_REQUEST_PREFETCH && replay->by_crossfire)
        return true;
    struct fb_site *site = trace_site(replay->bare.world, line->path, error);
    if (!site)
        return false;

    /* Otherwise a second hold in the same millisecond would count as a second wait for one load. */
    if (line->request == FB_REQUEST_RELEASE && fb_site_state(site) == FB_SITE_LOADING)
        fb_world_settle(replay->bare.world);
    if (line->request == FB_REQUEST_HOLD)
        fb_site_hold(site);
    else if (line->request == FB_REQUEST_PREFETCH)
        fb_site_prefetch(site);
    else if (fb_site_describe(site).holds > 0)
        fb_site_release(site);

    if (line->request != FB_REQUEST_RELEASE || !replay->by_crossfire)
        return true;
    fb_site_ref(site);
    return array_push(&replay->idle, site) || fb_fail_memory(error);
}

static bool run_file(struct replay *replay, const char *file, struct fb_error *error)
{
    FILE *in = fopen(file, "re");
    if (!in)
        return fb_fail_errno(error, file);
    bool ok = true;
    for (char text[FB_MAX_PATH + 64]; ok && fgets(text, sizeof text, in);) {
        struct trace_line line;
        text[strcspn(text, "\n")] = '\0';
        ok = trace_parse_line(text, &line, error) && request(replay, &line, error);
    }
    ok = ok && (!ferror(in) || fb_fail_errno(error, file));
    fclose(in);
    pass_time(replay, replay->config->tick);
    return ok && (!fb_world_stats(replay->bare.world)->store_failing ||
                  fb_fail(error, FB_IO, "%s: cannot save", replay->config->state));
}

static json_t *describe_replay(const struct replay *replay, int64_t cpu_ns)
{
    const struct fb_world_stats *stats = fb_world_stats(replay->bare.world);
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:{s:f}}", "loads",
                     (json_int_t)stats->loads, "waited_loads", (json_int_t)stats->prefetch_misses,
                     "loads_failed", (json_int_t)stats->loads_failed, "peak_bytes",
                     (json_int_t)replay->peak_bytes, "mean_bytes",
                     (json_int_t)llround(replay->byte_milliseconds / (double)replay->now),
                     "peak_objects", (json_int_t)replay->peak_objects, "rss_bytes",
                     (json_int_t)system_peak_resident_bytes(), "figures", "cpu_us", to_us(cpu_ns));
}

json_t *replay_sample(struct config *config, const char *file, bool by_crossfire,
                      struct fb_error *error)
{
    if (by_crossfire) {
        config->policy.timeout = FB_NEVER;
        config->policy.max_objects = config->policy.max_bytes = 0;
    }
    struct replay replay = {.config = config, .by_crossfire = by_crossfire};
    bool ok = trace_open_world(&replay.bare, config, error);
    int64_t began = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    ok = ok && run_file(&replay, file, error);
    json_t *sample =
        ok ? describe_replay(&replay, clock_ns(CLOCK_PROCESS_CPUTIME_ID) - began) : NULL;
    array_free(&replay.idle);
    bare_world_close(&replay.bare);
    return sample;
}

/* -------------------------------------------------------------------------------------------------
 * The settings to replay under: each config, on each of its backends, with each combination of the
 * swept values. */

/* More would take hours, and could not be told apart on the chart. */
enum { MOST_SETTINGS = 50 };

struct setting {
    struct bench *bench;
    const struct fb_backend *backend;
    json_t *options; /* Its own list of `KEY=VALUE`. It is NULL for Crossfire's rule. */
    bool has_cache;
};

struct replay_run {
    const struct replay_plan *plan;
    char trace[PATH_MAX], cache[PATH_MAX];
    ARRAY(struct setting) settings;
    struct trial trial;
};

/* Returns every list of `combinations` with each value of one more sweep, and frees the former. */
static json_t *combine(json_t *combinations, const char *sweep, struct fb_error *error)
{
    int key_length = (int)strcspn(sweep, "=");
    json_t *longer = json_array(), *combination;
    bool ok = (key_length > 0 && sweep[key_length]) ||
              fb_fail(error, FB_INVALID,
                      "--sweep %s: expected KEY=A,B,C, as in swap.timeout=10s,60s,5m", sweep);
    size_t i;
    json_array_foreach (combinations, i, combination) {
        for (const char *value = sweep + key_length; ok && *value;) {
            value += 1 + strspn(value + 1, " ");
            int length = (int)strcspn(value, ",");
            json_t *copy = json_copy(combination);
            ok = json_array_append_new(
                     copy, json_sprintf("%.*s=%.*s", key_length, sweep, length, value)) == 0 ||
                 fb_fail(error, FB_INVALID, "--sweep: it is not UTF-8");
            json_array_append_new(longer, copy);
            value += length;
        }
    }
    json_decref(combinations);
    return keep_json_if(
        ok && (json_array_size(longer) <= MOST_SETTINGS ||
               fb_fail(error, FB_INVALID, "--sweep: at most %d settings can be compared",
                       MOST_SETTINGS)),
        longer);
}

/* Notes `KEY=VALUE` in the object `settings`. */
static void note_setting(json_t *settings, const char *option)
{
    size_t length = strcspn(option, "=");
    if (option[length])
        json_object_setn_new(settings, option, length,
                             json_text(option + length + 1, MASK_CONTROLS));
}

/* `settings` has what the command line changed of the policy and the allocator. */
static json_t *name_setting(const struct replay_run *run, const struct bench *bench,
                            const struct fb_backend *backend, const json_t *options)
{
    json_t *settings = json_object(), *option;
    for (size_t i = 0; i < bench->source->override_count; i++) {
        const struct config_override *given = &bench->source->overrides[i];
        if (!given->key && (strncmp(given->text, "swap.", strlen("swap.")) == 0 ||
                            strncmp(given->text, "allocator.", strlen("allocator.")) == 0))
            note_setting(settings, given->text);
    }
    if (bench->backend_count > 1 || backend != bench->config.backend)
        json_object_set_new(settings, "allocator.backend", json_string(backend->name));

    struct fb_buffer scenario = {0};
    size_t i;
    json_array_foreach (options, i, option) {
        note_setting(settings, json_string_value(option));
        fb_buffer_printf(&scenario, "%s%s", i > 0 ? " " : "", json_string_value(option));
    }
    const char *file = bench->source->file ? bench->source->file : "default config";
    json_t *names = json_pack(
        "{s:o, s:o*, s:o*, s:o}", "label",
        contender_label(run->plan->against ? file : NULL, backend), "config",
        run->plan->against ? json_text(file, MASK_CONTROLS) : NULL, "scenario",
        scenario.length > 0 ? json_text(scenario.data, MASK_CONTROLS) : NULL, "settings", settings);
    fb_buffer_free(&scenario);
    return names;
}

static bool check_sweeps(const struct replay_plan *plan, struct fb_error *error)
{
    static const char *const heeded[] = {"swap.", "allocator.",
                                         "tick=", "world.cache=", "world.treasure="};
    for (size_t i = 0; i < plan->sweep_count; i++) {
        const char *sweep = plan->sweeps[i];
        size_t length = strcspn(sweep, "="), n = 0;
        while (n < COUNT_OF(heeded) && strncmp(sweep, heeded[n], strlen(heeded[n])) != 0)
            n++;
        if (n == COUNT_OF(heeded))
            return fb_fail(error, FB_INVALID,
                           "--sweep: %.*s is no part of a policy; a replay sweeps the keys of swap "
                           "and allocator, tick, world.cache and world.treasure",
                           (int)length, sweep);
        for (n = 0; n < i; n++)
            if (strncmp(sweep, plan->sweeps[n], length + 1) == 0)
                return fb_fail(error, FB_INVALID,
                               "--sweep: %.*s is swept twice; give all its values at once",
                               (int)length, sweep);
    }
    return true;
}

/* A config with only a `swap` section names the default world, which is seldom what is meant. */
static bool check_other_config(const struct bench *bench, const struct bench *against,
                               struct fb_error *error)
{
    char ours[PATH_MAX], theirs[PATH_MAX];
    return !against || !realpath(bench->config.world_path, ours) ||
           (realpath(against->config.world_path, theirs) && strcmp(ours, theirs) == 0) ||
           fb_fail(error, FB_INVALID,
                   "%s: its world is %s, and not %s; give it the same world.path, or give --world",
                   against->source->file, against->config.world_path, bench->config.world_path);
}

/* Loads the config as the sample's process will, to report a bad value before any sample runs. */
static bool add_setting(struct replay_run *run, struct bench *bench,
                        const struct fb_backend *backend, json_t *options, struct fb_error *error)
{
    struct config_source source = *bench->source;
    if (source.override_count + json_array_size(options) > COUNT_OF(source.overrides) / 2)
        return fb_fail(error, FB_INVALID, "too many overrides; put them in a config file");
    const json_t *option;
    size_t i;
    json_array_foreach (options, i, option)
        source.overrides[source.override_count++] =
            (struct config_override){"--sweep", NULL, json_string_value(option)};
    struct config config;
    if (!config_load(&config, &source, error))
        return false;
    if (config_is_set_by(&config, "allocator.backend", "--sweep") &&
        (bench->backend_count > 1 || bench->backends[0] != bench->config.backend))
        return fb_fail(error, FB_INVALID,
                       "give the backends by --backend or by --sweep, not by both");
    if (config_is_set_by(&config, "allocator.backend", "--sweep"))
        backend = config.backend;

    json_t *names = name_setting(run, bench, backend, options);
    if (config.policy.max_bytes && config.policy.max_bytes != AUTO_MEMORY)
        json_object_set_new(names, "max_bytes", json_bytes(config.policy.max_bytes));
    trial_add(&run->trial, json_object_get(run->trial.measurement, "results"), backend,
              run->settings.count, names);
    return array_push(&run->settings, (struct setting){bench, backend, json_incref(options),
                                                       config.cache.place != CACHE_OFF}) ||
           fb_fail_memory(error);
}

static bool add_settings(struct replay_run *run, struct bench *bench, const json_t *combinations,
                         struct fb_error *error)
{
    if (run->settings.count + bench->backend_count * json_array_size(combinations) > MOST_SETTINGS)
        return fb_fail(error, FB_INVALID, "at most %d settings can be compared", MOST_SETTINGS);
    for (size_t i = 0; i < bench->backend_count; i++)
        for (size_t n = 0; n < json_array_size(combinations); n++)
            if (!add_setting(run, bench, bench->backends[i], json_array_get(combinations, n),
                             error))
                return false;
    return true;
}

/* -------------------------------------------------------------------------------------------------
 * The benchmark. */

/* All the samples share a cache that is already full, so that none pays for compiling. */
static json_t *sample_setting(void *context, const struct fb_backend *backend, size_t index,
                              struct fb_error *error)
{
    const struct replay_run *run = context;
    const struct setting *setting = &run->settings.items[index];
    char cache[sizeof "--set=world.cache=" + PATH_MAX];
    snprintf(cache, sizeof cache, "--set=world.cache=%s", setting->has_cache ? run->cache : "off");
    struct sample_command command = {.benchmark = "replay",
                                     .options = {setting->options ? NULL : "--by-crossfire"},
                                     .operands = (const char *[]){run->trace},
                                     .operand_count = 1};
    size_t count = 1;
    for (size_t i = 0; i < json_array_size(setting->options); i++) {
        command.options[count++] = "--set";
        command.options[count++] = json_string_value(json_array_get(setting->options, i));
    }
    command.options[count] = cache;
    return sample_in_new_process(setting->bench, backend, &command, error);
}

static json_t *describe_foresight(const struct foresight *foresight)
{
    enum { POINTS = 100 };
    size_t gaps = foresight->mean_bytes.count, steps = MIN(gaps, POINTS);
    json_t *curve = json_array();
    for (size_t step = 0; step <= steps; step++) {
        /* The last loads cost the most memory to save, so the points crowd toward that end. */
        double rest = steps > 0 ? 1 - (double)step / (double)steps : 1;
        size_t saved = gaps <= POINTS ? step : gaps - (size_t)((double)gaps * rest * rest);
        double mean =
            saved > 0 ? foresight->mean_bytes.items[saved - 1] : foresight->held_mean_bytes;
        json_array_append_new(curve,
                              json_pack("{s:I, s:I}", "mean_bytes", (json_int_t)mean, "loads",
                                        (json_int_t)(foresight->most_loads - saved)));
    }
    return curve;
}

static json_t *describe_trace(const struct replay_plan *plan, const struct trace *trace,
                              const struct foresight *foresight)
{
    json_t *described = json_pack(
        "{s:o?, s:f, s:I, s:I, s:I}", "file",
        plan->trace ? json_text(plan->trace, MASK_CONTROLS) : NULL, "seconds",
        (double)trace_duration(trace) / 1e3, "requests", (json_int_t)trace->events.count, "maps",
        (json_int_t)trace->used_maps, "held_peak_bytes", (json_int_t)foresight->held_peak_bytes);
    if (!plan->trace)
        json_object_update_new(described,
                               json_pack("{s:I, s:I}", "players", (json_int_t)plan->crowd.players,
                                         "seed", (json_int_t)plan->crowd.seed));
    return json_pack("{s:o, s:O, s:o}", "trace", described, "notes", trace->notes, "foresight",
                     describe_foresight(foresight));
}

/* Writes the trace for the samples, and fills their cache. */
static bool prepare(struct replay_run *run, struct bench *bench, struct foresight *foresight,
                    struct fb_error *error)
{
    const struct replay_plan *plan = run->plan;
    struct config config = bench->config;
    struct trace trace = {0};
    config.cache.place = CACHE_AT_PATH;
    bool ok = bench_scratch(bench, config.state, error) &&
              bench_scratch(bench, config.cache.path, error) &&
              bench_scratch(bench, run->trace, error) && trace_open(&trace, &config, error) &&
              (plan->trace ? trace_read(&trace, plan->trace, error)
                           : config_check_start(&config, trace.bare.folder, true, error) &&
                                 trace_invent(&trace, config.start_map, plan->crowd, error)) &&
              trace_finish(&trace, plan->trace ? plan->trace : "the made-up trace", error) &&
              trace_write(&trace, run->trace, error) && foresight_find(foresight, &trace, error);
    if (ok)
        json_object_update_new(run->trial.measurement, describe_trace(plan, &trace, foresight));
    memcpy(run->cache, config.cache.path, sizeof run->cache);
    trace_close(&trace);
    return ok;
}

/* Crossfire's rule is no setting that can be chosen, so its result is kept apart. */
static bool add_crossfire(struct replay_run *run, struct bench *bench, struct fb_error *error)
{
    json_t *list = json_array();
    trial_add(&run->trial, list, bench->backends[0], run->settings.count,
              json_pack("{s:s}", "scenario", "Crossfire's rule"));
    bool ok = json_object_set(run->trial.measurement, "crossfire", json_array_get(list, 0)) == 0 &&
              array_push(&run->settings, (struct setting){bench, bench->backends[0], NULL,
                                                          bench->config.cache.place != CACHE_OFF});
    json_decref(list);
    return ok || fb_fail_memory(error);
}

/* The options of a setting, with this swap.max_memory in place of any other. */
static json_t *with_limit(const json_t *options, size_t limit)
{
    json_t *changed = json_array(), *option;
    size_t i;
    json_array_foreach (options, i, option)
        if (strncmp(json_string_value(option), "swap.max_memory=", strlen("swap.max_memory=")) != 0)
            json_array_append(changed, option);
    json_array_append_new(changed,
                          json_sprintf("swap.max_memory=%s", config_size_text(limit).text));
    return changed;
}

/* If the setting that loads least is over the budget, it is replayed again under a swap.max_memory.
 * That is enforced at each tick and passed in between, so it is lowered until the peak fits. */
static bool add_limited_setting(struct replay_run *run, const struct foresight *foresight,
                                struct fb_error *error)
{
    enum { TRIES = 4 };
    json_t *results = json_object_get(run->trial.measurement, "results");
    size_t budget = run->plan->budget, best = replay_choose(results, INFINITY);
    size_t step = budget >= 32 * MIB ? MIB : KIB, limit = budget, margin = budget / 100 + 1;
    if (budget == 0 || foresight->held_peak_bytes > budget ||
        field_number(json_array_get(results, best), "peak_bytes") <= (double)budget)
        return true;

    struct setting model = run->settings.items[best];
    for (int i = 0; i < TRIES && limit >= margin + step; i++) {
        limit = (limit - margin) / step * step;
        json_t *options = with_limit(model.options, limit);
        bool ok = add_setting(run, model.bench, model.backend, options, error) &&
                  trial_run(&run->trial, run->plan->runs, error);
        json_decref(options);
        size_t last = json_array_size(results) - 1;
        size_t peak = (size_t)field_number(json_array_get(results, last), "peak_bytes");
        if (!ok || peak <= budget)
            return ok;
        json_array_remove(results, last);
        margin = (peak - budget) << i;
    }
    return true;
}

static void add_foresight(json_t *result, const struct foresight *foresight)
{
    size_t loads = foresight_loads(foresight, field_number(result, "mean_bytes"));
    json_object_set_new(result, "foresight_loads", json_integer((json_int_t)loads));
}

json_t *replay_measure(struct bench *bench, const struct replay_plan *plan, struct fb_error *error)
{
    json_t *measurement = measurement_new("replay", NULL), *combinations = json_pack("[[]]"),
           *result;
    struct replay_run run = {
        .plan = plan,
        .trial = {.sample = sample_setting, .context = &run, .measurement = measurement}};
    for (size_t i = 0; combinations && i < plan->sweep_count; i++)
        combinations = combine(combinations, plan->sweeps[i], error);

    struct foresight foresight = {0};
    bool ok = combinations && add_settings(&run, bench, combinations, error) &&
              (!plan->against || add_settings(&run, plan->against, combinations, error)) &&
              check_sweeps(plan, error) && check_other_config(bench, plan->against, error);
    bool is_choice = run.settings.count > 1 || plan->sweep_count > 0 || plan->budget > 0;
    ok = ok && (!is_choice || add_crossfire(&run, bench, error)) &&
         prepare(&run, bench, &foresight, error) && trial_run(&run.trial, plan->runs, error) &&
         add_limited_setting(&run, &foresight, error);
    size_t i;
    json_array_foreach (json_object_get(measurement, "results"), i, result)
        add_foresight(result, &foresight);
    if (ok && is_choice) {
        add_foresight(json_object_get(measurement, "crossfire"), &foresight);
        json_object_set_new(measurement, "advice", replay_advise(measurement, plan->budget));
    }
    array_free(&run.trial.contenders);
    for (i = 0; i < run.settings.count; i++)
        json_decref(run.settings.items[i].options);
    array_free(&run.settings);
    array_free(&foresight.mean_bytes);
    json_decref(combinations);
    return keep_json_if(ok, measurement);
}
