/* `bench bystander`: how long other players wait for their answers while one enters a large map. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/harness/fixtures.h"
#include "server/player/player.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Runs in which nobody enters show how much of the wait comes from the machine itself. */
enum scenario { NOBODY_ENTERS, ONE_ENTERS };

static const char *const scenario_names[] = {"nobody enters", "one enters", NULL};

enum {
    /* The pause between questions. A stall of the loop that is shorter may go unseen. */
    PAUSE_NS = 50 * 1000,
    /* The bystanders take turns to ask, so that the server slows none of them down for flooding. */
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
    atomic_bool has_set_out; /* The traveller's command is sent, and a round trip has been timed. */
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
            array_push(&players->trips_us, to_us(clock_ns(CLOCK_MONOTONIC) - asked));
        players->has_set_out = turn >= ANSWERS_BEFORE;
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
    return fb_fail(error, FB_IO, "the player did not enter %s", path);
}

static json_t *measure(struct players *players, struct metered_server *metered,
                       struct fb_error *error)
{
    pthread_t thread;
    if (!system_start_thread(&thread, "fb-bystanders", keep_asking, players))
        return NULL;
    bool ok = metered_server_run_journey(metered, MEASURED_TICKS, &players->has_set_out, error);

    /* The server has stopped, so the last question would wait for ever. */
    players->must_stop = true;
    for (size_t i = 0; i < BYSTANDERS; i++)
        shutdown(players->bystanders[i], SHUT_RD);
    pthread_join(thread, NULL);
    if (!ok || players->trips_us.failed)
        return NULL;
    if (players->trips_us.count == 0) {
        fb_fail(error, FB_IO, "the bystanders had no answers");
        return NULL;
    }
    if (players->destination && !check_arrival(metered->server->game, players->destination, error))
        return NULL;

    struct sample_summary trips = stats_summarise(players->trips_us.items, players->trips_us.count);
    return json_pack("{s:{s:f, s:f, s:f, s:f}}", "figures", "round_trips", (double)trips.n,
                     "median_us", trips.median, "worst_us", trips.max, "pass_cpu_us",
                     to_us(metered->costliest_pass.cpu));
}

struct bystander_run {
    struct bench *bench;
    struct map_choice maps;
};

static json_t *sample_scenario(void *context, const struct fb_backend *backend, size_t scenario,
                               struct fb_error *error)
{
    struct bystander_run *run = context;
    struct config config = run->bench->config;
    config.backend = backend;
    config.max_connections = MAX(config.max_connections, BYSTANDERS + 1);
    struct metered_server metered;
    struct players players = {.traveller = -1,
                              .destination = scenario == ONE_ENTERS ? run->maps.target : NULL};
    bool ok = metered_server_open(&metered, run->bench, &config, run->maps.start, error) &&
              log_in(&players, &metered, error);
    json_t *sample = ok ? measure(&players, &metered, error) : NULL;
    if (players.traveller >= 0)
        close(players.traveller);
    for (size_t i = 0; i < players.count; i++)
        close(players.bystanders[i]);
    array_free(&players.trips_us);
    metered_server_close(&metered);
    return sample;
}

json_t *bystander_measure(struct bench *bench, const char *map, long runs, struct fb_error *error)
{
    struct bystander_run run = {.bench = bench};
    struct trial trial = {.sample = sample_scenario, .context = &run};
    bool ok = choose_map(&run.maps, &bench->config, map,
                         "bystanders need a world of at least two maps", error);
    if (ok) {
        trial.measurement = measurement_new(
            "bystander", json_pack("{s:o}", "map", json_text(run.maps.target, MASK_CONTROLS)));
        trial_add_backends(&trial, bench, scenario_names);
        ok = trial_run(&trial, runs, error);
    }
    fb_map_list_free(&run.maps.all);
    return keep_json_if(ok, trial.measurement);
}

void bystander_print(const json_t *measurement)
{
    static const struct column columns[] = {
        {"backend", "backend", cell_backend, -9, 0},
        {"scenario", "scenario", cell_text, -14, 0},
        {"trips", "round_trips", cell_number, 6, 0},
        {"median", "median_us", cell_number, 7, 0},
        {"worst, median run", "worst_us", cell_number, 18, 0},
        {"worst of any run", "worst_us", cell_max, 17, 0},
        {"costliest pass", "pass_cpu_us", cell_number, 15, 0},
        {0},
    };
    printf("A bystander's round trips, in microseconds; another player enters %s\n",
           field_text(measurement, "map"));
    measurement_print_machine(measurement);
    putchar('\n');
    table_print(json_object_get(measurement, "results"), columns);
}
