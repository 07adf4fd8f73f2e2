#include "bench/crowd.h"

#include "common/base/util.h"
#include "server/base/system.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_PER_DROP = 25,
    /* Fewer than any kernel's queue of connections that wait to be accepted. */
    CONNECTIONS_PER_TICK = 100,
};

struct walker {
    int socket;
    struct rambler rambler;
};

struct crowd {
    const struct outdoors *outdoors;
    const char *litter; /* The archetype that they drop. */
    int64_t tick_ns;
    pthread_t thread;
    bool walking;
    atomic_bool must_stop;
    atomic_size_t received;
    size_t count;
    struct walker walkers[];
};

static void take_turn(struct crowd *crowd, struct walker *walker, bool drops)
{
    char text[16384];
    for (ssize_t count = sizeof text; count == sizeof text;) {
        count = recv(walker->socket, text, sizeof text, MSG_DONTWAIT);
        crowd->received += (size_t)MAX(count, 0);
    }
    int length =
        drops ? snprintf(text, sizeof text / 2, "create %.200s\r\ndrop all\r\n", crowd->litter) : 0;
    length += snprintf(text + length, 8, "%s\r\n", rambler_step(&walker->rambler, crowd->outdoors));
    send(walker->socket, text, (size_t)length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void *walk(void *argument)
{
    struct crowd *crowd = argument;
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    for (size_t turn = 0; !crowd->must_stop; turn++) {
        int64_t due = start + (int64_t)turn * crowd->tick_ns / (int64_t)crowd->count;
        if (due > clock_ns(CLOCK_MONOTONIC))
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        size_t number = turn % crowd->count, step = turn / crowd->count;
        take_turn(crowd, &crowd->walkers[number], (step + number) % STEPS_PER_DROP == 0);
    }
    return NULL;
}

static bool add_walker(struct crowd *crowd, struct rig *rig, size_t wanted, struct fb_error *error)
{
    struct walker *walker = &crowd->walkers[crowd->count];
    if (!rambler_start(&walker->rambler, crowd->outdoors, crowd->count, wanted))
        return fb_fail(error, FB_INVALID, "no tile of this world has room to walk");
    walker->socket = rig_connect(rig, error);
    if (walker->socket < 0)
        return false;
    dprintf(walker->socket, "guest\r\ndm %s\r\ngoto %s %d %d\r\n", rig->server->token,
            crowd->outdoors->tiles[walker->rambler.tile].path, walker->rambler.x,
            walker->rambler.y);
    return ++crowd->count % CONNECTIONS_PER_TICK != 0 || rig_run(rig, 1, error);
}

struct crowd *crowd_gather(struct rig *rig, const struct outdoors *outdoors, size_t count,
                           struct fb_error *error)
{
    struct crowd *crowd = calloc(1, sizeof *crowd + count * sizeof(struct walker));
    if (!crowd) {
        fb_fail_memory(error);
        return NULL;
    }
    crowd->outdoors = outdoors;
    crowd->litter = bench_litter(rig->server->world)->name;
    crowd->tick_ns = rig->server->config.tick * 1000000;

    bool ok = true;
    while (ok && crowd->count < count)
        ok = add_walker(crowd, rig, count, error);
    ok = ok && rig_run(rig, 5, error) &&
         (game_stats(rig->server->game)->players == count ||
          fb_fail(error, FB_IO, "only %zu of %zu players got in",
                  game_stats(rig->server->game)->players, count));
    crowd->walking = ok && (system_start_thread(&crowd->thread, "fb-crowd", walk, crowd) ||
                            fb_fail_memory(error));
    if (crowd->walking)
        return crowd;
    crowd_disperse(crowd);
    return NULL;
}

size_t crowd_received(const struct crowd *crowd)
{
    return crowd->received;
}

void crowd_disperse(struct crowd *crowd)
{
    if (!crowd)
        return;
    crowd->must_stop = true;
    if (crowd->walking)
        pthread_join(crowd->thread, NULL);
    for (size_t i = 0; i < crowd->count; i++)
        close(crowd->walkers[i].socket);
    free(crowd);
}
