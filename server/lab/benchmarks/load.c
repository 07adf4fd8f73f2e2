/* `bench load`: how long a map takes to load. docs/performance.md gives the method. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/cache.h>
#include <firebreak/lifetime.h>
#include <firebreak/profile.h>
#include <firebreak/store.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"
#include "server/lab/harness/fixtures.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* One sample, in a process of its own. It starts as the server does, and asks for the map as the
 * server does. */

struct sample {
    int64_t load_ns;    /* The work itself: from opening the file until the map can be walked. */
    int64_t request_ns; /* Includes waking the worker, and the worker waking the loop. */
    long page_faults;
    size_t objects, maps;
    struct fb_load_profile profile;
};

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

static struct fb_site *load_one(struct fb_world *world, const char *path, struct sample *sample,
                                struct fb_error *error)
{
    long faults = page_faults();
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    struct fb_site *site = setup_hold(world, path, error);
    sample->request_ns += clock_ns(CLOCK_MONOTONIC) - start;
    sample->page_faults += page_faults() - faults;
    if (site && fb_site_describe(site).holds == 1) {
        sample->load_ns += fb_site_describe(site).load_ns;
        sample->objects += fb_site_map(site)->objects;
        sample->maps++;
    }
    return site;
}

static bool load_all(struct fb_world *world, const struct load_plan *plan, struct sample *sample,
                     struct fb_error *error)
{
    *sample = (struct sample){0};
    struct fb_site *site = load_one(world, plan->maps[0], sample, error);
    for (int edge = 0; site && plan->neighbours && edge < FB_EDGES; edge++) {
        const char *path = fb_site_map(site)->tiles[edge];
        if (path && !load_one(world, path, sample, error))
            return false;
    }
    return site != NULL;
}

static void swap_out_and_release(struct fb_world *world, struct fb_policy policy)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));)
        while (fb_site_describe(site).holds > 0)
            fb_site_release(site);

    policy.timeout = 0;
    policy.release_after = FB_NEVER;
    for (int round = 0; round < 8; round++) {
        fb_world_set_policy(world, &policy);
        fb_world_tick(world, fb_time_now());
        fb_world_settle(world);
        if (fb_world_stats(world)->maps_resident == 0)
            policy.release_after = 0;
    }
}

static json_t *list_phases(const struct fb_load_profile *profile)
{
    json_t *phases = json_array();
    for (enum fb_load_phase phase = 0; phase < FB_PHASES; phase++) {
        const struct fb_phase_cost *cost = &profile->phases[phase];
        json_array_append_new(phases,
                              json_pack("{s:s, s:f, s:I}", "phase", fb_load_phase_name(phase), "us",
                                        to_us(cost->nanoseconds), "page_faults",
                                        (json_int_t)cost->page_faults));
    }
    return phases;
}

static json_t *describe(const struct sample *sample, bool profiled)
{
    double us = to_us(sample->load_ns);
    if (profiled)
        return json_pack("{s:{s:{s:f, s:o}}}", "figures", "profiles", "us", us, "phases",
                         list_phases(&sample->profile));
    return json_pack("{s:{s:f, s:f, s:f}, s:I, s:I}", "figures", "samples_us", us, "request_us",
                     to_us(sample->request_ns), "page_faults", (double)sample->page_faults,
                     "objects", (json_int_t)sample->objects, "maps", (json_int_t)sample->maps);
}

json_t *load_sample(const struct config *config, const struct load_plan *plan, bool profiled,
                    struct fb_error *error)
{
    struct sample sample = {0};
    struct bare_world bare;
    bool ok = bare_world_open(&bare, config, plan->compiled, error);
    if (ok && profiled)
        fb_world_profile_loads(bare.world, &sample.profile);
    ok = ok && load_all(bare.world, plan, &sample, error);
    if (ok && plan->after_release) {
        swap_out_and_release(bare.world, config->policy);
        ok = load_all(bare.world, plan, &sample, error);
    }
    if (ok && fb_folder_cache_stats(bare.folder).misses > 0)
        ok = fb_fail(error, FB_IO, "%s was loaded from its text; can $TMPDIR take the cache?",
                     plan->maps[0]);
    json_t *described = ok ? describe(&sample, profiled) : NULL;
    bare_world_close(&bare);
    return described;
}

/* Taking a file out of the page cache, for --cold. It needs no privilege. */

/* The kernel does not drop a page that it is busy with, so one try may leave some. */
enum { TRIES = 20, PAUSE_US = 10000 };

/* mincore() reports on a file only to a user who could write it. For any other this returns 0. */
static size_t pages_cached(int file, const char *path)
{
    struct stat status;
    if (fstat(file, &status) != 0 || (status.st_uid != geteuid() && access(path, W_OK) != 0))
        return 0;
    size_t size = (size_t)status.st_size, page = (size_t)getpagesize(), cached = 0;
    size_t pages = (size + page - 1) / page;
    void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED)
        return 0;
    unsigned char *states = malloc(pages);
    if (states && mincore(memory, size, states) == 0)
        for (size_t i = 0; i < pages; i++)
            cached += states[i] & 1;
    free(states);
    munmap(memory, size);
    return cached;
}

/* The file's inode and its folders stay cached. Fails if some of its pages stay too, as they do on
 * tmpfs. A file that does not exist is not a failure. */
static bool page_cache_evict(const char *path, struct fb_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return errno == ENOENT || fb_fail_errno(error, path);

    /* A page that has yet to be written cannot be dropped. */
    fdatasync(file);
    bool is_out = false;
    for (int i = 0; i < TRIES && !is_out; i++) {
        posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
        is_out = pages_cached(file, path) == 0;
        if (!is_out)
            usleep(PAUSE_US);
    }
    close(file);
    return is_out || fb_fail(error, FB_IO,
                             "%s: it stays in memory, so no load of it is cold; the world and "
                             "$TMPDIR must be on a disk",
                             path);
}

/* Copying a store, for --state. */

static bool copy_part(const char *from, const char *to, enum store_part part,
                      struct fb_error *error)
{
    struct store_part_name source = fbi_store_part_name(from, part);
    struct store_part_name copy = fbi_store_part_name(to, part);
    int in = open(source.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (in < 0)
        return (part == STORE_LOG && errno == ENOENT) || fb_fail_errno(error, source.text);
    int out = open(copy.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, 64 * MIB);
    bool ok = sent == 0 || fb_fail_errno(error, copy.text);
    if (out >= 0)
        close(out);
    close(in);
    return ok;
}

/* Makes the state folder `to`, with a copy of the store in `from`. It writes nothing in `from`, so
 * that may be read-only, and a server may be running on it.
 *
 * SQLite makes files beside a store even to read it. So SQLite does the copying only if a running
 * server has made those files already. Otherwise the bytes are copied, under a lock that keeps a
 * server from starting. */
static bool store_copy(const char *from, const char *to, struct fb_error *error)
{
    if (!fbi_make_folder(to, 0700, false, error))
        return false;
    if (fbi_store_files_in(from).parts[STORE_DATABASE].st_ino == 0)
        return fb_fail(error, FB_NOT_FOUND,
                       "there is no %s/" STORE_FILE_NAME
                       "; `firebreak import` makes one from a Crossfire server's state",
                       from);
    int lock = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return fb_fail_errno(error, from);
    char source[PATH_MAX], copy[PATH_MAX];
    fbi_store_locate(from, source);
    fbi_store_locate(to, copy);
    bool ok = flock(lock, LOCK_SH | LOCK_NB) == 0
                  ? copy_part(source, copy, STORE_DATABASE, error) &&
                        copy_part(source, copy, STORE_LOG, error)
                  : fb_store_backup(from, copy, error);
    close(lock);
    return ok;
}

/* The benchmark. */

enum {
    /* About what an evening's play leaves on a busy map. */
    CHANGED_SQUARES = 50,
    /* The fewest samples whose median is not moved by one outlier. */
    PROFILED_RUNS = 3,
};

/* One config. Each of its backends is a contender. */
struct side {
    struct bench *bench;
    struct fb_folder *folder;
    struct fb_buffer files; /* The map files and copies that a sample uses, each with its NUL. */
};

struct load_run {
    const struct load_plan *plan;
    struct side sides[2];
    size_t side_count;
    const char *const *maps;
    size_t map_count;
    size_t current; /* The index of the map that is being measured. */
    bool profiled;
    char snapshot[PATH_MAX]; /* A folder with a copy of the plan's store. Empty if it has none. */
};

/* Sets `to` to a new state folder in the scratch folder. It gets a copy of the store in `from`,
 * unless that is empty. */
static bool make_state(struct bench *bench, const char *from, char to[PATH_MAX],
                       struct fb_error *error)
{
    return bench_scratch(bench, to, error) && (!*from || store_copy(from, to, error));
}

static bool add_side(struct load_run *run, struct bench *bench, struct fb_error *error)
{
    struct side *side = &run->sides[run->side_count++];
    *side = (struct side){bench, config_open_folder_to_play(&bench->config, NULL, error), {0}};

    /* With --state no map resets, so that even a map that is overdue loads as it is stored. */
    bench->config.policy.reset &= !run->plan->state;
    bench->config.cache.place = run->plan->compiled ? CACHE_AT_PATH : CACHE_OFF;
    return side->folder && make_state(bench, run->snapshot, bench->config.state, error) &&
           bench_scratch(bench, bench->config.cache.path, error) &&
           config_use_cache(&bench->config, side->folder, error);
}

static void list_copies(const struct side *side, struct fb_buffer *files)
{
    const char *cache = side->bench->config.cache.path;
    DIR *entries = opendir(cache);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.')
            fb_buffer_printf(files, "%s/%s%c", cache, entry->d_name, '\0');
    if (entries)
        closedir(entries);
}

/* The cache is emptied for each map, so that it holds only the copies that the samples read. */
static void empty_cache(struct side *side)
{
    struct fb_buffer *files = &side->files;
    fb_buffer_truncate(files, 0);
    list_copies(side, files);
    for (size_t at = 0; at < files->length; at += strlen(files->data + at) + 1)
        unlink(files->data + at);
    fb_buffer_truncate(files, 0);
}

static bool list_files(struct side *side, struct fb_world *world, struct fb_error *error)
{
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));) {
        const char *path = fb_site_path(site);
        if (fb_site_map(site) && fb_site_lifetime(site) == FB_LIFETIME_PRIVATE)
            path = fb_path_split_private(path, NULL);
        if (fb_site_map(site))
            fb_buffer_printf(&side->files, "%s%s%c", fb_folder_maps(side->folder), path, '\0');
    }
    list_copies(side, &side->files);
    return !side->files.failed || fb_fail_memory(error);
}

static bool check_exists(const struct fb_folder *folder, const char *map, struct fb_error *error)
{
    if (fb_folder_has(folder, map))
        return true;
    struct fb_buffer hint = {0};
    config_suggest_map(folder, map, true, &hint);
    fb_fail(error, FB_NOT_FOUND, "there is no map `%s` in %s%s", map, fb_folder_maps(folder),
            fb_buffer_text(&hint));
    fb_buffer_free(&hint);
    return false;
}

/* Makes the store that the samples will find, and loads the maps once, which warms the disk cache
 * and compiles them if there is a cache. Any fault in them shows here and not once per sample. */
static bool prepare(const struct load_run *run, struct side *side, const char *map,
                    struct fb_error *error)
{
    const struct load_plan *plan = run->plan;

    /* Each map gets a new store, since the previous map's may hold changes to this one if the two
     * are neighbours. */
    if (plan->from_store &&
        !make_state(side->bench, run->snapshot, side->bench->config.state, error))
        return false;
    empty_cache(side);
    struct fb_world *world = setup_open_world(&side->bench->config, side->folder, error);
    if (!world)
        return false;
    struct fb_site *site = setup_hold(world, map, error);
    bool ok = site != NULL;
    if (!ok)
        check_exists(side->folder, map, error);
    for (int edge = 0; ok && plan->neighbours && edge < FB_EDGES; edge++)
        ok = !fb_site_map(site)->tiles[edge] ||
             setup_hold(world, fb_site_map(site)->tiles[edge], error);
    ok = ok && list_files(side, world, error);
    for (site = NULL; ok && plan->from_store && (site = fb_world_next_site(world, site));)
        if (fb_site_map(site))
            setup_change_squares(world, fb_site_map(site), CHANGED_SQUARES);

    struct fb_error later;
    return fb_world_close(world, ok ? error : &later) && ok;
}

static json_t *sample_side(void *context, const struct fb_backend *backend, size_t index,
                           struct fb_error *error)
{
    const struct load_run *run = context;
    const struct load_plan *plan = run->plan;
    struct bench *bench = run->sides[index].bench;
    const struct fb_buffer *files = &run->sides[index].files;
    for (size_t at = 0; plan->cold && at < files->length; at += strlen(files->data + at) + 1)
        if (!page_cache_evict(files->data + at, error))
            return NULL;

    char cache[sizeof "--set=world.cache=" + PATH_MAX];
    snprintf(cache, sizeof cache, "--set=world.cache=%s", bench->config.cache.path);
    struct sample_command command = {
        .benchmark = "load",
        .options = {"--set=swap.reset=off", plan->neighbours ? "--neighbours" : NULL,
                    plan->after_release ? "--after-release" : NULL,
                    run->profiled ? "--profiled" : NULL, plan->compiled ? "--compiled" : NULL,
                    plan->compiled ? cache : NULL},
        .operands = &run->maps[run->current],
        .operand_count = 1,
        .state = bench->config.state};
    return sample_in_new_process(bench, backend, &command, error);
}

static json_t *name_contender(const struct load_run *run, const char *file, const struct fb_backend *backend)
{
    const char *config = run->side_count == 1 ? NULL : file ? file : "default config";
    return json_pack("{s:o, s:o}", "label", contender_label(config, backend), "map",
                     json_text(run->maps[run->current], MASK_CONTROLS));
}

static bool sample_map(struct load_run *run, bool profiled, json_t *results, struct fb_error *error)
{
    char title[64];
    snprintf(title, sizeof title, "map %zu of %zu", run->current + 1, run->map_count);
    struct trial trial = {.sample = sample_side, .context = run, .title = title};
    for (size_t side = 0; side < run->side_count; side++) {
        const struct bench *bench = run->sides[side].bench;
        for (size_t i = 0; i < bench->backend_count; i++)
            trial_add(&trial, results, bench->backends[i], side,
                      name_contender(run, bench->source->file, bench->backends[i]));
    }
    run->profiled = profiled;
    return trial_run(&trial, profiled ? MIN(run->plan->runs, PROFILED_RUNS) : run->plan->runs,
                     error);
}

/* Keeps all the phases of the median profiled sample, so that the phases add up to a real load. */
static void choose_profile(json_t *result, const json_t *profiles)
{
    json_t *sorted = sorted_by_field(profiles, "us");
    const json_t *middle = json_array_get(sorted, json_array_size(sorted) / 2);
    json_object_set(result, "phases", json_object_get(middle, "phases"));
    json_decref(sorted);
}

static bool measure_map(struct load_run *run, json_t *measurement, struct fb_error *error)
{
    const char *map = run->maps[run->current];
    json_t *results = json_array(), *profiled = json_array(), *result;
    bool ok = sample_map(run, false, results, error) && sample_map(run, true, profiled, error);
    size_t i;
    json_array_foreach (results, i, result)
        choose_profile(result, json_object_get(json_array_get(profiled, i), "profiles"));
    json_decref(profiled);

    sample_sets_annotate(results, &microsecond_keys);
    json_t *all = json_object_get(measurement, "results");
    json_array_append_new(json_object_get(measurement, "ranking"),
                          json_pack("{s:o, s:f, s:I}", "map", json_text(map, MASK_CONTROLS),
                                    "median_us",
                                    field_number(json_array_get(results, 0), "median_us"),
                                    "first_result", (json_int_t)json_array_size(all)));
    json_array_extend(all, results);
    json_decref(results);
    return ok;
}

/* A map that the user named must load. With --all or a folder, a broken map is skipped. */
static bool skip(const struct load_run *run, const char *map, json_t *measurement,
                 const struct fb_error *error)
{
    if (!run->plan->skips_broken ||
        (error->status != FB_MALFORMED && error->status != FB_NOT_FOUND))
        return false;
    json_t *entry = json_pack("{s:o, s:o}", "map", json_text(map, MASK_CONTROLS), "cause",
                              json_text(error->message, MASK_CONTROLS));
    progress_note("skipping %s: %s", field_text(entry, "map"), field_text(entry, "cause"));
    json_array_append_new(json_object_get(measurement, "skipped"), entry);
    return true;
}

static bool measure_maps(struct load_run *run, json_t *measurement, struct fb_error *error)
{
    for (; run->current < run->map_count; run->current++) {
        const char *map = run->maps[run->current];
        bool ready = true;
        for (size_t side = 0; ready && side < run->side_count; side++)
            ready = prepare(run, &run->sides[side], map, error);
        if (ready ? !measure_map(run, measurement, error) : !skip(run, map, measurement, error))
            return false;
    }
    json_object_set_new(measurement, "ranking",
                        sorted_by_field(json_object_get(measurement, "ranking"), "median_us"));
    return json_array_size(json_object_get(measurement, "results")) > 0 ||
           fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s",
                   fb_folder_maps(run->sides[0].folder));
}

/* Players' own maps are in no folder. The world knows those that its store has. */
static bool list_private_maps(const struct side *side, struct fb_map_list *list,
                              struct fb_error *error)
{
    struct fb_world *world = setup_open_world(&side->bench->config, side->folder, error);
    if (!world)
        return false;
    bool ok = true;
    for (struct fb_site *site = NULL; ok && (site = fb_world_next_site(world, site));) {
        if (fb_site_lifetime(site) != FB_LIFETIME_PRIVATE)
            continue;
        char **paths = reallocarray(list->paths, list->count + 1, sizeof *paths);
        list->paths = paths ? paths : list->paths;
        ok = (paths && (paths[list->count] = strdup(fb_site_path(site)))) || fb_fail_memory(error);
        list->count += ok;
    }
    struct fb_error later;
    return fb_world_close(world, ok ? error : &later) && ok;
}

/* A user who compares two timeouts must not take "no difference" for the answer. */
static json_t *note_ignored_keys(const struct bench *bench, const struct bench *against)
{
    static const char *const heeded[] = {"world.path", "world.archetypes", "world.treasure", "allocator.backend",
                                         "allocator.reserve", "allocator.block_size", "allocator.batch", "allocator.high"};
    json_t *notes = json_array();
    if (!against)
        return notes;
    struct config other = against->config;
    struct fb_buffer differing = {0}, ignored = {0};
    config_compare(&bench->config, &other, &differing, &differing);
    for (char *rest = differing.data, *key; rest && (key = strtok_r(NULL, ", ", &rest));) {
        size_t i = 0;
        while (i < COUNT_OF(heeded) && strcmp(key, heeded[i]) != 0)
            i++;
        if (i == COUNT_OF(heeded))
            fb_buffer_printf(&ignored, "%s%s", ignored.length > 0 ? ", " : "", key);
    }
    if (ignored.length > 0)
        notes_add(notes, "the configs differ in %s, which this benchmark ignores%s", ignored.data,
                  strstr(ignored.data, "swap.") ? "; `bench replay --against` compares swap policies" : "");
    fb_buffer_free(&differing);
    fb_buffer_free(&ignored);
    return notes;
}

json_t *load_measure(struct bench *bench, const struct load_plan *plan, struct fb_error *error)
{
    struct load_run run = {.plan = plan, .maps = plan->maps, .map_count = plan->map_count};
    struct fb_map_list found = {0};
    json_t *notes = note_ignored_keys(bench, plan->against);
    bool ok = (!plan->state || make_state(bench, plan->state, run.snapshot, error)) &&
              add_side(&run, bench, error) &&
              (!plan->against || add_side(&run, plan->against, error));
    if (ok && plan->map_count == 0) {
        ok = fb_folder_list(run.sides[0].folder, &found, error) &&
             (!plan->state || list_private_maps(&run.sides[0], &found, error));
        run.maps = (const char *const *)found.paths;
        run.map_count = found.count;
    }

    size_t contenders = bench->backend_count + (plan->against ? plan->against->backend_count : 0);
    json_t *measurement = measurement_new(
        "load",
        json_pack("{s:o*, s:b, s:b, s:b, s:b, s:b, s:I, s:I, s:[], s:[]}", "map",
                  plan->map_count == 1 ? json_text(plan->maps[0], MASK_CONTROLS) : NULL, "all",
                  plan->map_count == 0, "neighbours", plan->neighbours, "from_store",
                  plan->from_store, "state", plan->state != NULL, "after_release",
                  plan->after_release, "reserve_bytes", (json_int_t)bench->config.heap.reserve,
                  "contenders", (json_int_t)contenders, "ranking", "skipped"));
    json_object_update_new(measurement,
                           json_pack("{s:b, s:b, s:o}", "compiled", plan->compiled, "cold", plan->cold, "notes", notes));
    ok = ok && measure_maps(&run, measurement, error);
    fb_map_list_free(&found);
    for (size_t i = 0; i < run.side_count; i++) {
        fb_folder_close(run.sides[i].folder);
        fb_buffer_free(&run.sides[i].files);
    }
    return keep_json_if(ok, measurement);
}

/* The budget and the baseline. */

/* The config's parser of durations counts whole milliseconds, and most loads take less than one. */
bool load_criteria_set_budget(struct load_criteria *criteria, const char *text,
                              struct fb_error *error)
{
    static const struct {
        const char *name;
        double microseconds;
    } units[] = {{"us", 1}, {"\u00b5s", 1}, {"ms", 1e3}, {"s", 1e6}};
    char *unit;
    double number = strtod(text, &unit);
    unit += strspn(unit, " ");
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            criteria->budget_us = number * units[i].microseconds;
    return (isfinite(criteria->budget_us) && criteria->budget_us > 0) ||
           fb_fail(error, FB_INVALID,
                   "--budget %s: expected a time above zero, such as 250us, 2ms or 1s", text);
}

bool load_criteria_set_baseline(struct load_criteria *criteria, const char *path,
                                const struct load_plan *plan, struct fb_error *error)
{
    criteria->baseline_path = path;
    criteria->baseline = sample_file_read(path, (struct column_choice){0}, error);
    if (!criteria->baseline)
        return false;
    if (!json_object_get(json_array_get(json_object_get(json_object_get(criteria->baseline, "measurement"), "results"), 0), "samples_us"))
        return fb_fail(error, FB_INVALID, "%s: it is not the output of `bench load --json`", path);

    const struct {
        const char *key, *option;
        bool planned;
    } modes[] = {{"neighbours", "--neighbours", plan->neighbours},
                 {"from_store", "--from-store", plan->from_store},
                 {"compiled", "--compiled", plan->compiled},
                 {"cold", "--cold", plan->cold},
                 {"state", "--state", plan->state != NULL},
                 {"after_release", "--after-release", plan->after_release}};
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        if (field_flag(json_object_get(criteria->baseline, "measurement"), modes[i].key) !=
            modes[i].planned)
            return fb_fail(error, FB_INVALID, "%s: it was measured %s %s, unlike this run", path,
                           modes[i].planned ? "without" : "with", modes[i].option);
    return true;
}

void load_criteria_close(struct load_criteria *criteria)
{
    json_decref(criteria->baseline);
    criteria->baseline = NULL;
}

/* The failure takes over the reference to `message`. */
static void add_failure(json_t *failures, const char *kind, const json_t *result, json_t *message)
{
    json_array_append_new(failures, json_pack("{s:s, s:s, s:s, s:o}", "kind", kind, "map",
                                              field_text(result, "map"), "label",
                                              field_text(result, "label"), "message", message));
}

static void check_budget(const struct load_criteria *criteria, const json_t *result,
                         json_t *failures)
{
    double median = field_number(result, "median_us");
    if (criteria->budget_us > 0 && median > criteria->budget_us)
        add_failure(failures, "budget", result,
                    json_sprintf("over budget: the median is %.1f us, and the budget %.10g us",
                                 median, criteria->budget_us));
}

/* Returns whether the baseline has this map and backend, with enough samples for a t-test. */
static bool check_baseline(const struct load_criteria *criteria, const json_t *result,
                           json_t *failures)
{
    json_t *like = json_pack("{s:s, s:s}", "map", field_text(result, "map"), "contender", field_text(result, "label"));
    const json_t *set = sample_file_find(criteria->baseline, like);
    json_decref(like);
    if (!set)
        return false;
    struct sample_summary before = field_summarise(set, "samples"),
                          now = field_summarise(result, "samples_us");
    struct difference d = stats_compare(&before, &now);
    struct rank_test ranks = field_rank_test(set, "samples", 1 + (double)criteria->tolerance / 100, result, "samples_us");
    if (d.proven &&
        d.absolute - d.absolute_margin > before.mean * (double)criteria->tolerance / 100)
        add_failure(failures, "regression", result,
                    json_sprintf("regression at 95%% confidence: the mean went from %.1f to %.1f "
                                 "us, up by %.1f +/- %.1f us (%.1f%%)",
                                 before.mean, now.mean, d.absolute, d.absolute_margin, d.percent));
    else if (ranks.proven && ranks.share_higher > 0.5)
        add_failure(failures, "regression", result,
                    json_sprintf("regression by the rank test (p = %.2g): the median went from %.1f to %.1f us",
                                 ranks.p, before.median, now.median));
    return before.n + now.n > 2;
}

bool load_criteria_judge(const struct load_criteria *criteria, json_t *measurement,
                         struct fb_error *error)
{
    json_t *failures = json_array(), *result;
    size_t i, judged = 0;
    json_array_foreach (json_object_get(measurement, "results"), i, result) {
        check_budget(criteria, result, failures);
        judged += check_baseline(criteria, result, failures);
    }
    json_object_update_new(measurement, json_pack("{s:o, s:I}", "failures", failures,
                                                  "judged_by_baseline", (json_int_t)judged));

    note_other_machine(json_object_get(measurement, "notes"), json_object_get(criteria->baseline, "measurement"), measurement);

    /* A baseline that matches no result must not count as a pass. */
    return !criteria->baseline || judged > 0 ||
           fb_fail(error, FB_INVALID,
                   "%s: nothing to compare: it must have these maps on these backends, and it or "
                   "this run must have --runs of 2 or more",
                   criteria->baseline_path);
}

bool load_criteria_announce(const struct load_criteria *criteria, const json_t *measurement)
{
    const json_t *failures = json_object_get(measurement, "failures"), *failure;
    size_t i, results = json_array_size(json_object_get(measurement, "results"));
    json_array_foreach (failures, i, failure)
        progress_note("%s on %s: %s", field_text(failure, "map"), field_text(failure, "label"),
                      field_text(failure, "message"));
    size_t judged = (size_t)field_number(measurement, "judged_by_baseline");
    if (criteria->baseline && judged < results)
        progress_note("the baseline could judge only %zu of %zu results", judged, results);
    if (json_array_size(failures) > 0)
        return false;
    if (criteria->budget_us > 0)
        progress_note("within the budget of %s", text_nanoseconds(criteria->budget_us * 1e3).text);
    if (criteria->baseline)
        progress_note("no regression proven");
    return true;
}

/* The tables. */

/* The most maps that the printed ranking lists. The JSON ranks them all. */
enum { SLOWEST_SHOWN = 20 };

/* The results for one entry of the ranking, in a list that the caller frees. */
static json_t *results_of(const json_t *measurement, const json_t *entry)
{
    json_t *results = json_array();
    size_t first = (size_t)field_number(entry, "first_result");
    for (size_t i = 0; i < (size_t)field_number(measurement, "contenders"); i++)
        json_array_append(results,
                          json_array_get(json_object_get(measurement, "results"), first + i));
    return results;
}

static const json_t *phases_of(const json_t *results, size_t contender)
{
    return json_object_get(json_array_get(results, contender), "phases");
}

static void print_phases(const json_t *results)
{
    size_t count = json_array_size(results), row;
    printf("\n%-15s", "phase");
    for (size_t i = 0; i < count; i++)
        printf(" %8c us %6s", plot_symbol(i), "faults");
    const json_t *named;
    json_array_foreach (phases_of(results, 0), row, named) {
        printf("\n%-15s", field_text(named, "phase"));
        for (size_t i = 0; i < count; i++) {
            const json_t *phase = json_array_get(phases_of(results, i), row);
            printf(" %11.1f %6.0f", field_number(phase, "us"), field_number(phase, "page_faults"));
        }
    }
    printf("\n%-15s", "whole request");
    for (size_t i = 0; i < count; i++)
        printf(" %11.1f %6.0f", field_summarise(json_array_get(results, i), "request_us").median,
               field_summarise(json_array_get(results, i), "page_faults").median);
    puts("\n(Phases are from a separate, profiled load. The request is the timed loads' median,\n"
         "with the hand-over between threads.)");
}

static void print_map(const json_t *measurement, const json_t *entry)
{
    json_t *results = results_of(measurement, entry);
    printf("\n%s%s%s%s%s%s: %.0f objects, in microseconds\n", field_text(entry, "map"),
           field_flag(measurement, "neighbours") ? " and its neighbours" : "",
           field_flag(measurement, "from_store") || field_flag(measurement, "state")
               ? ", from the store"
               : "",
           field_flag(measurement, "after_release") ? ", after a release" : "",
           field_flag(measurement, "compiled") ? ", compiled" : "",
           field_flag(measurement, "cold") ? ", cold" : "",
           field_number(json_array_get(results, 0), "objects"));
    sample_sets_print(results, &microsecond_keys);
    print_phases(results);
    json_decref(results);
}

static void print_rank(const json_t *measurement, const json_t *entry, size_t rank)
{
    json_t *results = results_of(measurement, entry), *result;
    json_t *phases = sorted_by_field(phases_of(results, 0), "us");
    size_t i;
    printf("%4zu", rank);
    json_array_foreach (results, i, result)
        printf(" %10.1f", field_number(result, "median_us"));
    result = json_array_get(results, 0);
    printf(" %8.0f %7.0f  %-14s  %s\n", field_number(result, "objects"),
           field_summarise(result, "page_faults").median,
           field_text(json_array_get(phases, 0), "phase"), field_text(entry, "map"));
    json_decref(phases);
    json_decref(results);
}

static void print_ranking(const json_t *measurement, size_t shown)
{
    const json_t *ranking = json_object_get(measurement, "ranking"),
                 *results = json_object_get(measurement, "results");
    printf("\nThe slowest %zu of %zu maps on %s; medians, in microseconds\nrank", shown,
           json_array_size(ranking), field_text(json_array_get(results, 0), "label"));
    for (size_t i = 0; i < (size_t)field_number(measurement, "contenders"); i++)
        printf(" %c %8s", plot_symbol(i), cell_backend(json_array_get(results, i), "backend", 0).text);
    printf(" %8s %7s  %-14s  %s\n", "objects", "faults", "longest phase", "map");
    for (size_t i = 0; i < shown; i++)
        print_rank(measurement, json_array_get(ranking, i), i + 1);
}

void load_print(const json_t *measurement)
{
    const json_t *ranking = json_object_get(measurement, "ranking");
    size_t maps = json_array_size(ranking);
    size_t skipped = json_array_size(json_object_get(measurement, "skipped"));
    bool all = field_flag(measurement, "all");
    measurement_print_machine(measurement);
    for (size_t i = 0; i < (all ? 1 : maps); i++)
        print_map(measurement, json_array_get(ranking, i));
    if (maps > 1)
        print_ranking(measurement, all ? MIN(maps, SLOWEST_SHOWN) : maps);
    if (skipped > 0)
        printf("Maps skipped, as they do not load: %zu\n", skipped);
    notes_print(measurement);
}
