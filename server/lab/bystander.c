#include "server/lab/bystander.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/metered_server.h"
#include "server/lab/progress.h"
#include "server/lab/setup.h"
#include "server/player/player.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* In the first nothing happens, so it shows what the machine itself adds. */
enum scenario { NOBODY_ENTERS, ONE_ENTERS, SCENARIOS };

static const char *const scenario_names[SCENARIOS] = {"nobody enters", "one enters"};

enum {
    /* A hold-up of the loop can go unseen for this long. */
    PAUSE_NS = 50 * 1000,
    /* They take turns to ask, so that none of them is paced as a flood would be. */
    BYSTANDERS = 32,
    /* The traveller sets out after this many answers, when the threads are under way. */
    ANSWERS_BEFORE = 2 * BYSTANDERS,
    /* Long enough for the largest published map's monsters and mechanisms to start. */
    MEASURED_TICKS = 10,
};

struct players {
    int traveller, bystanders[BYSTANDERS];
    size_t count;            /* Of bystanders. */
    const char *destination; /* Or NULL. */
    atomic_bool must_stop;
    ARRAY(double) trips_us;
};

/* Returns false if the connection has ended. */
static bool await_prompt(int socket)
{
    enum { GO_AHEAD = 0xF9 };
    unsigned char text[4096];
    for (ssize_t count; (count = recv(socket, text, sizeof text, 0)) > 0;)
        if (text[count - 1] == GO_AHEAD)
            return true;
    return false;
}

static void *keep_asking(void *argument)
{
    static const char question[] = "where\r\n";
    struct players *players = argument;
    for (size_t turn = 0; !players->must_stop; turn++) {
        if (turn == ANSWERS_BEFORE && players->destination)
            dprintf(players->traveller, "goto %s\r\n", players->destination);
        int socket = players->bystanders[turn % BYSTANDERS];
        int64_t asked = clock_ns(CLOCK_MONOTONIC);
        send(socket, question, sizeof question - 1, MSG_NOSIGNAL);
        if (await_prompt(socket) && turn >= ANSWERS_BEFORE)
            array_push(&players->trips_us, (double)(clock_ns(CLOCK_MONOTONIC) - asked) / 1e3);
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return NULL;
}

static bool are_all_in(const struct game *game)
{
    const struct player *player;
    DL_FOREACH (game->players, player)
        if (!player_is_idle(player))
            return false;
    return game->stats.players == BYSTANDERS + 1;
}

static bool log_in(struct players *players, struct metered_server *metered, struct fb_error *error)
{
    enum { MOST_TRIES = 2 * BYSTANDERS };
    const struct server *server = metered->server;
    players->traveller = metered_server_connect(&server->telnet, error);
    if (players->traveller < 0)
        return false;
    dprintf(players->traveller, "guest\r\ndm %s\r\n", server->token);
    while (players->count < BYSTANDERS) {
        int socket = metered_server_connect(&server->telnet, error);
        if (socket < 0)
            return false;
        players->bystanders[players->count++] = socket;
        dprintf(socket, "guest\r\n");
    }
    for (int tries = 0; !are_all_in(server->game); tries++) {
        if (tries == MOST_TRIES)
            return fb_fail(error, FB_IO, "the players could not get in");
        if (!metered_server_warm_up(metered, 2, error))
            return false;
    }

    char greeting[4096];
    for (size_t i = 0; i < BYSTANDERS; i++)
        while (recv(players->bystanders[i], greeting, sizeof greeting, MSG_DONTWAIT) > 0)
            continue;
    return true;
}

static bool check_arrival(const struct game *game, const char *path, struct fb_error *error)
{
    const struct fb_site *target = fb_world_site(game->world, NULL, path);
    const struct player *player;
    DL_FOREACH (game->players, player) {
        if (!player->is_operator || !player_is_idle(player))
            continue;
        if (target && fb_site_map(target) && site_set_has(&player->in_view, target))
            return true;
        const char *failure = target ? fb_site_describe(target).failure : "its path is too long";
        if (failure)
            return fb_fail(error, FB_IO, "the player could not enter the map: %s", failure);
    }
    return fb_fail(error, FB_IO, "the player did not enter %s within %d ticks", path,
                   MEASURED_TICKS);
}

static bool measure(struct players *players, struct metered_server *metered, json_t *result,
                    struct fb_error *error)
{
    pthread_t thread;
    if (!system_start_thread(&thread, "fb-bystanders", keep_asking, players))
        return fb_fail_memory(error);
    bool ok = metered_server_run(metered, MEASURED_TICKS, error);

    /* The server has stopped, so the last question would wait for ever. */
    players->must_stop = true;
    for (size_t i = 0; i < BYSTANDERS; i++)
        shutdown(players->bystanders[i], SHUT_RD);
    pthread_join(thread, NULL);
    if (!ok)
        return false;
    if (players->trips_us.failed)
        return fb_fail_memory(error);
    if (players->trips_us.count == 0)
        return fb_fail(error, FB_IO, "the bystanders had too few answers within %d ticks",
                       MEASURED_TICKS);
    if (players->destination && !check_arrival(metered->server->game, players->destination, error))
        return false;

    struct summary trips = stats_summarise(players->trips_us.items, players->trips_us.count);
    field_append(result, "round_trips", (double)trips.n);
    field_append(result, "median_us", trips.median);
    field_append(result, "worst_us", trips.max);
    field_append(result, "pass_cpu_us", (double)metered->costliest_pass.cpu / 1e3);
    return true;
}

static bool run_once(struct bench *bench, const struct fb_backend *backend, const char *first_map,
                     const char *destination, json_t *result, struct fb_error *error)
{
    struct config config = bench->config;
    config.backend = backend;
    config.max_connections = MAX(config.max_connections, BYSTANDERS + 1);
    struct metered_server metered;
    struct players players = {.traveller = -1, .destination = destination};
    bool ok = metered_server_open(&metered, bench, &config, first_map, error) &&
              log_in(&players, &metered, error) && measure(&players, &metered, result, error);
    if (players.traveller >= 0)
        close(players.traveller);
    for (size_t i = 0; i < players.count; i++)
        close(players.bystanders[i]);
    array_free(&players.trips_us);
    metered_server_close(&metered);
    return ok;
}

static bool run_all(struct bench *bench, const char *first_map, const char *target, long runs,
                    json_t *measurement, struct fb_error *error)
{
    json_object_set_new(measurement, "map", json_text(target, MASK_CONTROLS));
    size_t count = bench->backend_count * SCENARIOS;
    for (size_t i = 0; i < count; i++)
        measurement_add_result(measurement, json_pack("{s:s, s:s}", "backend",
                                                      bench->backends[i / SCENARIOS]->name,
                                                      "scenario", scenario_names[i % SCENARIOS]));

    /* They take turns, so that a slow spell of the machine affects them equally. */
    for (long run = 0; run < runs; run++) {
        for (size_t i = 0; i < count; i++) {
            const struct fb_backend *backend = bench->backends[i / SCENARIOS];
            progress_show("%s, %s: run %ld of %ld", backend->name, scenario_names[i % SCENARIOS],
                          run + 1, runs);
            if (!run_once(bench, backend, first_map, i % SCENARIOS == ONE_ENTERS ? target : NULL,
                          json_array_get(json_object_get(measurement, "results"), i), error))
                return false;
        }
    }
    return true;
}

static void print_table(const json_t *measurement)
{
    printf("A bystander's round trips, in microseconds; another player enters %s\n",
           field_text(measurement, "map"));
    measurement_print_machine(measurement);
    printf("\n%-9s %-14s %6s %7s %18s %17s %15s\n", "backend", "scenario", "trips", "median",
           "worst, median run", "worst of any run", "costliest pass");
    const json_t *result;
    size_t i;
    json_array_foreach (json_object_get(measurement, "results"), i, result) {
        struct summary worst = field_summarise(result, "worst_us");
        printf("%-9s %-14s %6.0f %7.0f %18.0f %17.0f %15.0f\n", field_text(result, "backend"),
               field_text(result, "scenario"), field_summarise(result, "round_trips").median,
               field_summarise(result, "median_us").median, worst.median, worst.max,
               field_summarise(result, "pass_cpu_us").median);
    }
}

bool bench_bystander(struct bench *bench, const struct bystander_plan *plan, struct fb_error *error)
{
    struct fb_map_list maps = {0};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && fb_folder_list(folder, &maps, error) &&
              (maps.count > 1 ||
               fb_fail(error, FB_INVALID, "bystanders need a world of at least two maps"));
    const char *target = !ok         ? NULL
                         : plan->map ? plan->map
                                     : setup_largest_map(folder, &maps, error);
    fb_folder_close(folder);

    json_t *measurement = measurement_new("bystander");
    ok = target && run_all(bench, maps.paths[strcmp(maps.paths[0], target) == 0], target,
                           plan->runs, measurement, error);
    fb_map_list_free(&maps);
    return measurement_deliver(bench, measurement, ok, print_table);
}
