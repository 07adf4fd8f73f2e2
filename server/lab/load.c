/* The latency test: taking its samples, and ranking the maps. */
#include "server/lab/load.h"

#include <firebreak/lifetime.h>

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/page_cache.h"
#include "server/lab/progress.h"
#include "server/lab/sample_sets.h"
#include "server/lab/setup.h"
#include "server/lab/store_copy.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

struct trial {
    const struct load_plan *plan;
    struct side sides[2];
    size_t side_count;
    struct contender {
        const struct bench *bench;
        const struct fb_buffer *files;
        const struct fb_backend *backend;
    } contenders[2 * BENCH_MAX_BACKENDS];
    size_t contender_count;
    const char *const *maps;
    size_t map_count;
    char snapshot[PATH_MAX]; /* A folder with a copy of the plan's store. Empty if it has none. */
};

/* Sets `to` to a new state folder in the scratch folder. It gets a copy of the store in `from`,
 * unless that is empty. */
static bool make_state(struct bench *bench, const char *from, char to[PATH_MAX],
                       struct fb_error *error)
{
    return bench_scratch(bench, to, error) && (!*from || store_copy(from, to, error));
}

static bool add_side(struct trial *trial, struct bench *bench, struct fb_error *error)
{
    struct side *side = &trial->sides[trial->side_count++];
    *side = (struct side){bench, config_open_folder_to_play(&bench->config, NULL, error), {0}};
    for (size_t i = 0; i < bench->backend_count; i++)
        trial->contenders[trial->contender_count++] =
            (struct contender){bench, &side->files, bench->backends[i]};

    /* What the store holds is measured, however long ago it was due to reset. */
    bench->config.policy.reset &= !trial->plan->state;
    bench->config.cache.place = trial->plan->compiled ? CACHE_AT_PATH : CACHE_OFF;
    return side->folder && make_state(bench, trial->snapshot, bench->config.state, error) &&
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

/* The cache is emptied for each map, so that all that it holds is what that map's samples read. */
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
static bool prepare(const struct trial *trial, struct side *side, const char *map,
                    struct fb_error *error)
{
    const struct load_plan *plan = trial->plan;

    /* A new store, or a map would find the changes that were made to it as a neighbour. */
    if (plan->from_store &&
        !make_state(side->bench, trial->snapshot, side->bench->config.state, error))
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

static json_t *take_sample(const struct contender *contender, const struct load_plan *plan,
                           const char *map, bool profiled, struct fb_error *error)
{
    const char *arguments[13] = {"bench", "load", "--sample", map, "--set", "swap.reset=off"};
    size_t count = 6;
    if (plan->neighbours)
        arguments[count++] = "--neighbours";
    if (plan->after_release)
        arguments[count++] = "--after-release";
    if (profiled)
        arguments[count++] = "--profiled";

    const struct bench *bench = contender->bench;
    char cache[sizeof "world.cache=" + PATH_MAX];
    snprintf(cache, sizeof cache, "world.cache=%s", bench->config.cache.path);
    if (plan->compiled) {
        arguments[count++] = "--compiled";
        arguments[count++] = "--set";
        arguments[count++] = cache;
    }

    const struct fb_buffer *files = contender->files;
    for (size_t at = 0; plan->cold && at < files->length; at += strlen(files->data + at) + 1)
        if (!page_cache_evict(files->data + at, error))
            return NULL;
    return bench_spawn(bench, arguments, contender->backend, bench->config.state, error);
}

static void record_timing(json_t *result, const json_t *sample)
{
    field_append(result, "samples_us", field_number(sample, "us"));
    field_append(result, "request_us", field_number(sample, "request_us"));
    field_append(result, "page_faults", field_number(sample, "page_faults"));
    json_object_set(result, "objects", json_object_get(sample, "objects"));
    json_object_set(result, "maps", json_object_get(sample, "maps"));
}

/* Keeps all the phases of the median profiled sample, so that the phases add up to a real
 * load. */
static void choose_profile(json_t *result, const json_t *profiles)
{
    json_t *sorted = sorted_by_field(profiles, "us");
    const json_t *middle = json_array_get(sorted, json_array_size(sorted) / 2);
    json_object_set(result, "phases", json_object_get(middle, "phases"));
    json_decref(sorted);
}

static bool profile(const struct trial *trial, const struct contender *contender, const char *map,
                    json_t *result, struct fb_error *error)
{
    json_t *profiles = json_array();
    bool ok = true;
    for (long run = 0; ok && run < MIN(trial->plan->runs, PROFILED_RUNS); run++) {
        json_t *sample = take_sample(contender, trial->plan, map, true, error);
        ok = sample && (json_array_append_new(profiles, sample) == 0 || fb_fail_memory(error));
    }
    choose_profile(result, profiles);
    json_decref(profiles);
    return ok;
}

/* A contender is named by what sets it apart: its backend, its config file, or both. */
static json_t *new_result(const struct trial *trial, const struct contender *contender,
                          const char *map)
{
    const char *file = contender->bench->source->file, *backend = contender->backend->name;
    struct fb_buffer label = {0};
    if (trial->side_count > 1)
        fb_buffer_printf(&label, "%s (%s)", file ? file : "default config", backend);
    else
        fb_buffer_puts(&label, backend);
    json_t *result = json_pack("{s:s, s:o, s:o}", "backend", backend, "label",
                               json_text(fb_buffer_text(&label), MASK_CONTROLS), "map",
                               json_text(map, MASK_CONTROLS));
    fb_buffer_free(&label);
    return result;
}

static bool measure_map(const struct trial *trial, size_t index, json_t *measurement,
                        struct fb_error *error)
{
    const char *map = trial->maps[index];
    json_t *results = json_array();
    for (size_t i = 0; i < trial->contender_count; i++)
        json_array_append_new(results, new_result(trial, &trial->contenders[i], map));

    /* The contenders take turns, so that a slow spell of the machine affects them equally. */
    bool ok = true;
    for (long run = 0; ok && run < trial->plan->runs; run++) {
        progress_show("map %zu of %zu, run %ld of %ld", index + 1, trial->map_count, run + 1,
                      trial->plan->runs);
        for (size_t i = 0; ok && i < trial->contender_count; i++) {
            json_t *sample = take_sample(&trial->contenders[i], trial->plan, map, false, error);
            ok = sample != NULL;
            record_timing(json_array_get(results, i), sample);
            json_decref(sample);
        }
    }
    for (size_t i = 0; ok && i < trial->contender_count; i++)
        ok = profile(trial, &trial->contenders[i], map, json_array_get(results, i), error);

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
static bool skip(const struct trial *trial, const char *map, json_t *measurement,
                 const struct fb_error *error)
{
    if (!trial->plan->skips_broken ||
        (error->status != FB_MALFORMED && error->status != FB_NOT_FOUND))
        return false;
    json_t *entry = json_pack("{s:o, s:o}", "map", json_text(map, MASK_CONTROLS), "cause",
                              json_text(error->message, MASK_CONTROLS));
    progress_note("skipping %s: %s", field_text(entry, "map"), field_text(entry, "cause"));
    json_array_append_new(json_object_get(measurement, "skipped"), entry);
    return true;
}

static bool measure_maps(struct trial *trial, json_t *measurement, struct fb_error *error)
{
    for (size_t i = 0; i < trial->map_count; i++) {
        bool ready = true;
        for (size_t side = 0; ready && side < trial->side_count; side++)
            ready = prepare(trial, &trial->sides[side], trial->maps[i], error);
        if (ready ? !measure_map(trial, i, measurement, error)
                  : !skip(trial, trial->maps[i], measurement, error))
            return false;
    }
    json_object_set_new(measurement, "ranking",
                        sorted_by_field(json_object_get(measurement, "ranking"), "median_us"));
    return json_array_size(json_object_get(measurement, "results")) > 0 ||
           fb_fail(error, FB_NOT_FOUND, "there is no map that loads in %s",
                   fb_folder_maps(trial->sides[0].folder));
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

json_t *load_measure(struct bench *bench, const struct load_plan *plan, struct fb_error *error)
{
    struct trial trial = {.plan = plan, .maps = plan->maps, .map_count = plan->map_count};
    struct fb_map_list found = {0};
    bool ok = (!plan->state || make_state(bench, plan->state, trial.snapshot, error)) &&
              add_side(&trial, bench, error) &&
              (!plan->against || add_side(&trial, plan->against, error));
    if (ok && plan->map_count == 0) {
        ok = fb_folder_list(trial.sides[0].folder, &found, error) &&
             (!plan->state || list_private_maps(&trial.sides[0], &found, error));
        trial.maps = (const char *const *)found.paths;
        trial.map_count = found.count;
    }

    json_t *measurement = measurement_new("load");
    json_object_update_new(
        measurement,
        json_pack("{s:o*, s:b, s:b, s:b, s:b, s:b, s:I, s:I, s:[], s:[]}", "map",
                  plan->map_count == 1 ? json_text(plan->maps[0], MASK_CONTROLS) : NULL, "all",
                  plan->map_count == 0, "neighbours", plan->neighbours, "from_store",
                  plan->from_store, "state", plan->state != NULL, "after_release",
                  plan->after_release, "reserve_bytes", (json_int_t)bench->config.heap.reserve,
                  "contenders", (json_int_t)trial.contender_count, "ranking", "skipped"));
    json_object_update_new(measurement,
                           json_pack("{s:b, s:b}", "compiled", plan->compiled, "cold", plan->cold));
    ok = ok && measure_maps(&trial, measurement, error);
    fb_map_list_free(&found);
    for (size_t i = 0; i < trial.side_count; i++) {
        fb_folder_close(trial.sides[i].folder);
        fb_buffer_free(&trial.sides[i].files);
    }
    return keep_json_if(ok, measurement);
}
