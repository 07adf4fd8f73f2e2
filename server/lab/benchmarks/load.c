/* `bench load`: how long a map takes to load. docs/performance.md gives the method. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/lifetime.h>
#include <firebreak/store.h>

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/lab/harness/fixtures.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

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
    /* Enough maps to share the cost of starting a process, and few enough that the contenders still
       take turns of under a second. */
    MAPS_PER_PROCESS = 128,
    /* How many maps are timed again in fresh processes, to show that the figures agree. */
    CHECKED_MAPS = 40,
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
    json_t *measurement;
    json_t *events; /* Of the timeline, or NULL if none is wanted. */

    /* What the next process is to sample. */
    const char *const *chosen;
    size_t chosen_count;
    enum load_sampling sampling;
    bool is_shared;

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

static json_t *label_of(const struct load_run *run, size_t side, const struct fb_backend *backend)
{
    const char *file = run->sides[side].bench->source->file;
    return contender_label(run->side_count == 1 ? NULL : file ? file : "default config", backend);
}

/* Each sample's process wrote a timeline of its own, which is named here after its contender. */
static bool gather_events(const struct load_run *run, const char *file, json_t *label,
                          struct fb_error *error)
{
    json_t *timeline = json_load_file(file, 0, NULL),
           *events = json_object_get(timeline, "traceEvents");
    json_object_set_new(json_object_get(json_array_get(events, 0), "args"), "name", label);
    bool ok = json_array_extend(run->events, events) == 0;
    json_decref(timeline);
    unlink(file);
    return ok || fb_fail(error, FB_IO, "a sample wrote no timeline");
}

/* The sample is the list of those for the chosen maps. */
static json_t *sample_side(void *context, const struct fb_backend *backend, size_t index,
                           struct fb_error *error)
{
    static const char *const modes[] = {
        [LOAD_PROFILED] = "--profiled", [LOAD_PREPARED] = "--prepared"};
    const struct load_run *run = context;
    const struct load_plan *plan = run->plan;
    struct bench *bench = run->sides[index].bench;
    const struct fb_buffer *files = &run->sides[index].files;
    for (size_t at = 0; plan->cold && at < files->length; at += strlen(files->data + at) + 1)
        if (!page_cache_evict(files->data + at, error))
            return NULL;

    char cache[sizeof "--set=world.cache=" + PATH_MAX], timeline[PATH_MAX];
    snprintf(cache, sizeof cache, "--set=world.cache=%s", bench->config.cache.path);
    bool is_traced = run->events && run->sampling == LOAD_PROFILED;
    if (is_traced && !bench_scratch(bench, timeline, error))
        return NULL;

    /* Each load leaves a row or two in the store, which every later world would have to read. */
    char state[PATH_MAX];
    if (run->is_shared && !make_state(bench, run->snapshot, state, error))
        return NULL;
    struct sample_command command = {
        .benchmark = "load",
        .options = {"--set=swap.reset=off", plan->neighbours ? "--neighbours" : NULL,
                    plan->after_release ? "--after-release" : NULL, modes[run->sampling],
                    plan->compiled ? "--compiled" : NULL, plan->compiled ? cache : NULL,
                    is_traced ? "--trace" : NULL, is_traced ? timeline : NULL},
        .operands = run->chosen,
        .operand_count = run->chosen_count,
        .state = run->is_shared ? state : bench->config.state};
    json_t *samples = sample_in_new_process(bench, backend, &command, error);
    if (run->is_shared)
        bench_remove(state);
    bool ok = samples &&
              (!is_traced || gather_events(run, timeline, label_of(run, index, backend), error));
    return keep_json_if(ok, json_pack("{s:{s:o}}", "figures", "runs", samples));
}

/* Returns a list of the contenders. Each has its `runs`, and each of those a sample for each map.
 */
static json_t *sample_maps(struct load_run *run, enum load_sampling sampling, long runs,
                           struct fb_error *error)
{
    char title[64];
    size_t done = json_array_size(json_object_get(run->measurement, "ranking"));
    snprintf(title, sizeof title, "map %zu of %zu", MIN(done + 1, run->map_count), run->map_count);
    struct trial trial = {.sample = sample_side, .context = run, .title = title};
    json_t *contenders = json_array();
    for (size_t side = 0; side < run->side_count; side++) {
        const struct bench *bench = run->sides[side].bench;
        for (size_t i = 0; i < bench->backend_count; i++)
            trial_add(&trial, contenders, bench->backends[i], side,
                      json_pack("{s:o}", "label", label_of(run, side, bench->backends[i])));
    }
    run->sampling = sampling;
    return keep_json_if(trial_run(&trial, runs, error), contenders);
}

/* One contender's result for the map that had this place among those chosen. */
static json_t *result_for(const json_t *contender, size_t place)
{
    json_t *result = json_copy((json_t *)contender), *samples;
    json_object_del(result, "runs");
    size_t i;
    json_array_foreach (json_object_get(contender, "runs"), i, samples)
        result_take_sample(result, json_deep_copy(json_array_get(samples, place)));
    return result;
}

/* All the phases of the median profiled sample, so that they add up to a real load. */
static json_t *choose_phases(const json_t *contender, size_t place)
{
    json_t *profiled = result_for(contender, place);
    json_t *sorted = sorted_by_field(json_object_get(profiled, "profiles"), "us");
    json_t *phases =
        json_incref(json_object_get(json_array_get(sorted, json_array_size(sorted) / 2), "phases"));
    json_decref(sorted);
    json_decref(profiled);
    return phases;
}

static void add_results(const struct load_run *run, const json_t *timed, size_t place,
                        const json_t *profiled, size_t profiled_place)
{
    json_t *results = json_array(), *contender, *map = json_text(run->chosen[place], MASK_CONTROLS);
    size_t i;
    json_array_foreach (timed, i, contender) {
        json_t *result = result_for(contender, place);
        json_object_update_new(
            result, json_pack("{s:O, s:o}", "map", map, "phases",
                              choose_phases(json_array_get(profiled, i), profiled_place)));
        json_array_append_new(results, result);
    }
    sample_sets_annotate(results, &microsecond_keys);
    json_t *all = json_object_get(run->measurement, "results");
    json_array_append_new(json_object_get(run->measurement, "ranking"),
                          json_pack("{s:o, s:f, s:I}", "map", map, "median_us",
                                    field_number(json_array_get(results, 0), "median_us"),
                                    "first_result", (json_int_t)json_array_size(all)));
    json_array_extend(all, results);
    json_decref(results);
}

static void skip(const struct load_run *run, const char *map, const char *cause)
{
    json_t *entry = json_pack("{s:o, s:o}", "map", json_text(map, MASK_CONTROLS), "cause",
                              json_text(cause, MASK_CONTROLS));
    progress_note("skipping %s: %s", field_text(entry, "map"), field_text(entry, "cause"));
    json_array_append_new(json_object_get(run->measurement, "skipped"), entry);
}

/* A map that the user named must load. With --all or a folder, a broken map is skipped. */
static bool measure_alone(struct load_run *run, const char *const *map, struct fb_error *error)
{
    for (size_t side = 0; side < run->side_count; side++) {
        if (prepare(run, &run->sides[side], *map, error))
            continue;
        bool is_skipped = run->plan->skips_broken &&
                          (error->status == FB_MALFORMED || error->status == FB_NOT_FOUND);
        if (is_skipped)
            skip(run, *map, error->message);
        return is_skipped;
    }
    run->chosen = map;
    run->chosen_count = 1;
    json_t *timed = sample_maps(run, LOAD_TIMED, run->plan->runs, error);
    json_t *profiled =
        timed ? sample_maps(run, LOAD_PROFILED, MIN(run->plan->runs, PROFILED_RUNS), error) : NULL;
    bool ok = profiled != NULL;
    if (ok)
        add_results(run, timed, 0, profiled, 0);
    json_decref(timed);
    json_decref(profiled);
    return ok;
}

/* Why any contender could not load the map that had this place, or "". */
static const char *failure_at(const json_t *prepared, size_t place)
{
    const char *failure = "";
    for (size_t i = 0; !*failure && i < json_array_size(prepared); i++)
        failure = field_text(
            json_array_get(json_array_get(json_object_get(json_array_get(prepared, i), "runs"), 0),
                           place),
            "failure");
    return failure;
}

static bool measure_together(struct load_run *run, const char *const *maps, size_t count,
                             struct fb_error *error)
{
    run->chosen = maps;
    run->chosen_count = count;
    json_t *prepared = sample_maps(run, LOAD_PREPARED, 1, error);
    if (!prepared)
        return false;
    const char *good[MAPS_PER_PROCESS];
    size_t places[MAPS_PER_PROCESS], good_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (*failure_at(prepared, i)) {
            skip(run, maps[i], failure_at(prepared, i));
        } else {
            places[good_count] = i;
            good[good_count++] = maps[i];
        }
    }

    run->chosen = good;
    run->chosen_count = good_count;
    json_t *timed =
        good_count > 0 ? sample_maps(run, LOAD_TIMED, run->plan->runs, error) : json_array();
    bool ok = timed != NULL;
    for (size_t i = 0; ok && i < good_count; i++)
        add_results(run, timed, i, prepared, places[i]);
    run->chosen = NULL;
    json_decref(timed);
    json_decref(prepared);
    return ok;
}

/* Adds to each of `checks` the ratio of a map's median to its time in a fresh process. */
static bool time_alone(struct load_run *run, const json_t *entry, json_t *checks,
                       struct fb_error *error)
{
    /* The ranking has each path as text that is safe to show, which may not be the map's own. */
    const char *map = field_text(entry, "map");
    for (size_t i = 0; i < run->side_count; i++) {
        if (!fb_folder_has(run->sides[i].folder, map))
            return true;
        if (!prepare(run, &run->sides[i], map, error))
            return false;
    }
    run->is_shared = false;
    run->chosen = &map;
    run->chosen_count = 1;
    json_t *timed = sample_maps(run, LOAD_TIMED, 1, error), *contender;
    run->chosen = NULL;
    size_t i;
    json_array_foreach (timed, i, contender) {
        const json_t *shared = json_array_get(json_object_get(run->measurement, "results"),
                                              (size_t)field_number(entry, "first_result") + i);
        if (i == json_array_size(checks))
            json_array_append_new(checks, json_pack("{s:s}", "label", field_text(shared, "label")));
        json_t *fresh = result_for(contender, 0);
        field_append(json_array_get(checks, i), "ratios",
                     field_number(shared, "median_us") / field_median(fresh, "samples_us"));
        json_decref(fresh);
    }
    json_decref(timed);
    return timed != NULL;
}

/* Times maps from all over the ranking again, as --fresh would. */
static bool check_against_fresh(struct load_run *run, struct fb_error *error)
{
    const json_t *ranking = json_object_get(run->measurement, "ranking");
    size_t count = json_array_size(ranking), wanted = MIN(count, CHECKED_MAPS), i;
    json_t *checks = json_array(), *check;
    bool ok = json_object_set_new(run->measurement, "against_fresh_processes", checks) == 0 ||
              fb_fail_memory(error);
    for (i = 0; ok && i < wanted; i++)
        ok = time_alone(run, json_array_get(ranking, (2 * i + 1) * count / (2 * wanted)), checks,
                        error);
    json_array_foreach (ok ? checks : NULL, i, check)
        json_object_set_new(check, "median_ratio", json_real(field_median(check, "ratios")));
    return ok;
}

static bool write_timeline(const struct load_run *run, struct fb_error *error)
{
    struct fb_buffer text = {0};
    json_write(json_pack("{s:O}", "traceEvents", run->events), &text);
    bool ok = output_write(run->plan->timeline, &text, error);
    fb_buffer_free(&text);
    return ok;
}

static bool measure_maps(struct load_run *run, struct fb_error *error)
{
    bool is_shared = run->is_shared = run->plan->shares_processes;
    size_t step = is_shared ? MAPS_PER_PROCESS : 1;
    for (size_t at = 0; at < run->map_count; at += step)
        if (is_shared
                ? !measure_together(run, run->maps + at, MIN(step, run->map_count - at), error)
                : !measure_alone(run, run->maps + at, error))
            return false;
    json_object_set_new(run->measurement, "ranking",
                        sorted_by_field(json_object_get(run->measurement, "ranking"), "median_us"));
    if (json_array_size(json_object_get(run->measurement, "results")) == 0)
        return fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s",
                       fb_folder_maps(run->sides[0].folder));
    return (!is_shared || check_against_fresh(run, error)) &&
           (!run->events || write_timeline(run, error));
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
    static const char *const heeded[] = {
        "world.path",        "world.archetypes",     "world.treasure",  "allocator.backend",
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
                  strstr(ignored.data, "swap.")
                      ? "; `bench replay --against` compares swap policies"
                      : "");
    fb_buffer_free(&differing);
    fb_buffer_free(&ignored);
    return notes;
}

json_t *load_measure(struct bench *bench, const struct load_plan *plan, struct fb_error *error)
{
    struct load_run run = {.plan = plan,
                           .maps = plan->maps,
                           .map_count = plan->map_count,
                           .events = plan->timeline ? json_array() : NULL};
    struct fb_map_list found = {0};
    json_t *notes = note_ignored_keys(bench, plan->against);
    bool ok = (!plan->timeline || output_check(plan->timeline, error)) &&
              (!plan->state || make_state(bench, plan->state, run.snapshot, error)) &&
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
    json_object_update_new(
        measurement, json_pack("{s:b, s:b, s:b, s:o}", "shared_processes", plan->shares_processes,
                               "compiled", plan->compiled, "cold", plan->cold, "notes", notes));
    run.measurement = measurement;
    ok = ok && measure_maps(&run, error);
    json_decref(run.events);
    fb_map_list_free(&found);
    for (size_t i = 0; i < run.side_count; i++) {
        fb_folder_close(run.sides[i].folder);
        fb_buffer_free(&run.sides[i].files);
    }
    return keep_json_if(ok, measurement);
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
        printf(" %c %8s", plot_symbol(i),
               cell_backend(json_array_get(results, i), "backend", 0).text);
    printf(" %8s %7s  %-14s  %s\n", "objects", "faults", "longest phase", "map");
    for (size_t i = 0; i < shown; i++)
        print_rank(measurement, json_array_get(ranking, i), i + 1);
}

static void print_checks(const json_t *checks)
{
    const json_t *check;
    size_t i;
    json_array_foreach (checks, i, check) {
        if (i == 0)
            printf(
                "Each sample had a new world, in a process that many shared. %zu of the maps were\n"
                "timed again in fresh processes. The median of shared over fresh is:\n",
                json_array_size(json_object_get(check, "ratios")));
        printf("  %.2f on %s\n", field_number(check, "median_ratio"), field_text(check, "label"));
    }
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
    print_checks(json_object_get(measurement, "against_fresh_processes"));
    if (skipped > 0)
        printf("Maps skipped, as they do not load: %zu\n", skipped);
    notes_print(measurement);
}
