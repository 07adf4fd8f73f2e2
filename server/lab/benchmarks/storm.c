/* `bench storm`: what it costs the loop when hundreds of maps must leave at once. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/harness/fixtures.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The last two are controls, in which maps leave as they did in Crossfire until 2020. */
enum scenario { LIMIT_OFF, LIMIT_ON, LOW_WATER, TIMEOUTS, MODEL_LIMIT, MODEL_LOW_WATER };

static const char *const scenario_names[] = {"limit off", "limit on", "low-water mark", "timeouts",
                                             NULL};

enum {
    /* swap.max_objects is this many objects above those in memory when the player sets out. */
    HEADROOM = 100,
    /* Long enough for all the maps to leave and be freed, and for their memory to go back. */
    MEASURED_TICKS = 14,
};

typedef ARRAY(struct fb_site *) site_array;

struct storm {
    struct bench *bench;
    struct map_choice maps;
    size_t idle_maps;
};

/* Our model of what Crossfire did when a load took it over MAX_OBJECTS. It does all that work in
 * the tick, but with our smaller objects and our faster writer, and it leaves the freeing to a
 * worker. So the real thing cost more. */
struct model {
    struct fb_world *world;
    size_t max_objects, low_mark;
    char file[PATH_MAX];
    int failure; /* The errno of a write that failed, or 0. */
};

static struct fb_site *search_longest_idle(const struct fb_world *world)
{
    struct fb_site *longest = NULL;
    int64_t most = -1;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));) {
        struct fb_site_info info = fb_site_describe(site);
        if (fb_site_state(site) == FB_SITE_RESIDENT && info.holds == 0 && info.idle_for > most) {
            longest = site;
            most = info.idle_for;
        }
    }
    return longest;
}

/* Crossfire gave each map a new file, and did not wait for the disk. */
static void write_whole(struct model *model, const struct fb_map *map)
{
    struct fb_buffer text = {0};
    fb_map_write(map, &text);
    unlink(model->file);
    int file = open(model->file, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (text.failed || file < 0 || !system_write_all(file, text.data, text.length))
        model->failure = text.failed ? ENOMEM : errno;
    if (file >= 0)
        close(file);
    fb_buffer_free(&text);
}

static void swap_as_in_2020(void *context)
{
    struct model *model = context;
    size_t objects = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(model->world, site));)
        objects += fb_site_state(site) == FB_SITE_RESIDENT ? fb_site_map(site)->objects : 0;
    if (objects <= model->max_objects)
        return;
    for (struct fb_site *site;
         objects > model->low_mark && (site = search_longest_idle(model->world));) {
        objects -= fb_site_map(site)->objects;
        write_whole(model, fb_site_map(site));
        fb_site_swap(site);
    }
}

/* Loads maps from all over the world, and changes each, as the players who left them would have. */
static void fill_memory(const struct storm *storm, struct fb_world *world, site_array *held)
{
    for (size_t i = 0; i < storm->idle_maps; i++) {
        const char *path = storm->maps.all.paths[i * storm->maps.all.count / storm->idle_maps];
        struct fb_error ignored;
        struct fb_site *site =
            strcmp(path, storm->maps.target) != 0 ? setup_hold(world, path, &ignored) : NULL;
        if (site) {
            setup_change_squares(world, fb_site_map(site), 1);
            array_push(held, site);
        }
    }
}

static void set_off(const struct storm *storm, struct metered_server *metered,
                    enum scenario scenario, int player, const site_array *held)
{
    struct fb_world *world = metered->server->world;
    struct fb_policy policy = metered->server->config.policy;
    policy.release_after = 4 * metered->server->config.tick;
    if (scenario == TIMEOUTS)
        policy.timeout = metered->server->config.tick;
    if (scenario == LIMIT_ON || scenario == LOW_WATER)
        policy.max_objects = fb_world_stats(world)->objects + HEADROOM;
    if (scenario == LOW_WATER)
        policy.max_objects_low = policy.max_objects / 2;
    fb_world_set_policy(world, &policy);

    /* The maps are released in one tick, so that they time out in one tick. */
    for (size_t i = 0; i < held->count; i++)
        fb_site_release(held->items[i]);
    if (scenario != TIMEOUTS)
        dprintf(player, "goto %s\n", storm->maps.target);
}

/* The loop's CPU time in each tick of one run: all of it, or that of the tick's costliest pass. */
static json_t *list_ticks(const struct metered_server *metered, bool is_whole)
{
    json_t *list = json_array();
    for (size_t i = 0; i < metered->ticks.count; i++) {
        const struct tick_cost *tick = &metered->ticks.items[i];
        json_array_append_new(
            list, json_real(to_us(is_whole ? tick->total.cpu : tick->costliest_pass.cpu)));
    }
    return list;
}

static json_t *measure(const struct storm *storm, struct metered_server *metered,
                       enum scenario scenario, int player, const site_array *held,
                       struct fb_error *error)
{
    static const atomic_bool has_set_out = true;
    struct fb_world *world = metered->server->world;
    size_t objects = fb_world_stats(world)->objects;
    struct model model = {.world = world, .max_objects = objects + HEADROOM};
    model.low_mark = scenario == MODEL_LOW_WATER ? model.max_objects / 2 : model.max_objects;
    if (!bench_scratch(storm->bench, model.file, error))
        return NULL;
    metered->in_tick = scenario >= MODEL_LIMIT ? swap_as_in_2020 : NULL;
    metered->context = &model;
    set_off(storm, metered, scenario, player, held);
    bool ok = metered_server_run_journey(metered, MEASURED_TICKS, &has_set_out, error);
    metered->in_tick = NULL;
    metered->context = NULL;
    errno = model.failure;
    if (!ok || (model.failure && !fb_fail_errno(error, model.file)))
        return NULL;
    const struct fb_site *target = fb_world_site(world, NULL, storm->maps.target);
    if (scenario != TIMEOUTS && (!target || fb_site_describe(target).holds == 0)) {
        fb_fail(error, FB_IO, "the player could not enter %s", storm->maps.target);
        return NULL;
    }

    const struct fb_world_stats *stats = fb_world_stats(world);
    uint64_t swaps =
        stats->swaps[FB_SWAP_LIMIT] + stats->swaps[FB_SWAP_TIMEOUT] + stats->swaps[FB_SWAP_REQUEST];
    return json_pack("{s:{s:o, s:o, s:f, s:f}, s:I, s:I, s:I}", "figures", "tick_cpu_us",
                     list_ticks(metered, true), "tick_pass_cpu_us", list_ticks(metered, false),
                     "pass_cpu_us", to_us(metered->costliest_pass.cpu), "pass_wall_us",
                     to_us(metered->costliest_pass.wall), "idle_maps", (json_int_t)held->count,
                     "objects", (json_int_t)objects, "swaps", (json_int_t)swaps);
}

static json_t *sample_scenario(void *context, const struct fb_backend *backend, size_t scenario,
                               struct fb_error *error)
{
    const struct storm *storm = context;
    struct config config = storm->bench->config;
    config.backend = backend;
    config.policy = fb_policy_defaults();
    config.policy.timeout = FB_NEVER;
    config.policy.checkpoint = config.tick;

    struct metered_server metered;
    site_array held = {0};
    int player = metered_server_open(&metered, storm->bench, &config, storm->maps.start, error)
                     ? metered_server_connect(&metered.server->telnet, error)
                     : -1;
    json_t *sample = NULL;
    if (player >= 0) {
        dprintf(player, "guest\ndm %s\n", metered.server->token);
        fill_memory(storm, metered.server->world, &held);
        if (metered_server_warm_up(&metered, 3, error))
            sample = measure(storm, &metered, (enum scenario)scenario, player, &held, error);
        close(player);
    }
    metered_server_close(&metered);
    array_free(&held);
    return sample;
}

json_t *storm_measure(struct bench *bench, const struct storm_plan *plan, struct fb_error *error)
{
    struct storm storm = {.bench = bench};
    struct trial trial = {.sample = sample_scenario, .context = &storm};
    bool ok = choose_map(&storm.maps, &bench->config, plan->map,
                         "a storm needs a world of at least two maps", error);
    if (ok) {
        storm.idle_maps = MIN((size_t)plan->idle_maps, storm.maps.all.count);
        trial.measurement = measurement_new(
            "storm", json_pack("{s:o}", "map", json_text(storm.maps.target, MASK_CONTROLS)));
        trial_add_backends(&trial, bench, scenario_names);

        /* The model's time is in writing, which no backend changes. */
        for (size_t control = MODEL_LIMIT; control <= MODEL_LOW_WATER; control++)
            trial_add(
                &trial, json_object_get(trial.measurement, "results"), bench->backends[0], control,
                json_pack("{s:s, s:b}", "scenario",
                          control == MODEL_LIMIT ? "2020 model, limit" : "2020 model, low-water",
                          "control", true));
        ok = trial_run(&trial, plan->runs, error);
    }
    fb_map_list_free(&storm.maps.all);
    return keep_json_if(ok, trial.measurement);
}

void storm_print(const json_t *measurement)
{
    static const struct column columns[] = {
        {"backend", "backend", cell_backend, -9, 0},
        {"scenario", "scenario", cell_text, -15, 0},
        {"idle maps", "idle_maps", cell_number, 9, 0},
        {"objects", "objects", cell_number, 9, 0},
        {"swaps", "swaps", cell_number, 6, 0},
        {"CPU median", "pass_cpu_us", cell_number, 11, 0},
        {"CPU max", "pass_cpu_us", cell_max, 9, 0},
        {"wall median", "pass_wall_us", cell_number, 12, 0},
        {0},
    };
    printf("The loop's costliest pass, in microseconds; the player enters %s\n",
           field_text(measurement, "map"));
    measurement_print_machine(measurement);
    putchar('\n');
    table_print(json_object_get(measurement, "results"), columns);
    puts("(the 2020 rows are a control: our model of Crossfire then, which searched for each map "
         "and\n"
         " wrote it out whole inside the tick. It is not Crossfire's code, and is faster)");
}
