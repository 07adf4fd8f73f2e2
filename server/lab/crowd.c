#include "server/lab/crowd.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/pack.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_PER_DROP = 25,
    STEPS_PER_TURN = 5,
    /* Fewer than any kernel's queue of connections that wait to be accepted. */
    CONNECTIONS_PER_TICK = 100,
};

struct walker {
    int socket;
    struct rambler rambler;
};

struct crowd {
    struct crowd_plan plan;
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

/* A packet of Crossfire's protocol: its length in two bytes, a command word, and its data. */
static void add_packet(struct fb_buffer *out, const char *head, size_t head_size, const char *text)
{
    size_t size = head_size + strlen(text);
    fb_buffer_append(out, (uint8_t[]){(uint8_t)(size >> 8), (uint8_t)size}, 2);
    fb_buffer_append(out, head, head_size);
    fb_buffer_puts(out, text);
}

static void FB_PRINTF(3, 4)
    add_command(const struct crowd *crowd, struct fb_buffer *out, const char *format, ...)
{
    static const char numbered_command[] = "ncom \0\0\0\0\0\0";
    char line[MAX_COMMAND];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (crowd->plan.graphical)
        add_packet(out, numbered_command, sizeof numbered_command - 1, line);
    else
        fb_buffer_printf(out, "%s\r\n", line);
}

static void send_and_free(const struct walker *walker, struct fb_buffer *out)
{
    send(walker->socket, out->data, out->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    fb_buffer_free(out);
}

static void take_turn(struct crowd *crowd, struct walker *walker, size_t step, bool drops)
{
    char text[16384];
    for (ssize_t count = sizeof text; count == sizeof text;) {
        count = recv(walker->socket, text, sizeof text, MSG_DONTWAIT);
        crowd->received += (size_t)MAX(count, 0);
    }
    struct fb_buffer out = {0};
    if (drops) {
        add_command(crowd, &out, "create %s", crowd->litter);
        add_command(crowd, &out, "drop all");
    }

    /* Nothing is as fast as a player, so one who is being chased doubles back, and fights through.
     */
    if (crowd->plan.monsters > 0 && step % STEPS_PER_TURN == 0)
        walker->rambler.heading = (walker->rambler.heading + 3) % 8;
    add_command(crowd, &out, "%s", rambler_step(&walker->rambler, crowd->outdoors));
    send_and_free(walker, &out);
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
        take_turn(crowd, &crowd->walkers[number], step, (step + number) % STEPS_PER_DROP == 0);
    }
    return NULL;
}

static bool add_walker(struct crowd *crowd, struct rig *rig, struct fb_error *error)
{
    struct walker *walker = &crowd->walkers[crowd->count];
    if (!rambler_start(&walker->rambler, crowd->outdoors, crowd->count, crowd->plan.players))
        return fb_fail(error, FB_INVALID, "no tile of this world has room to walk");
    walker->socket =
        rig_connect(crowd->plan.graphical ? &rig->server->crossfire : &rig->server->telnet, error);
    if (walker->socket < 0)
        return false;

    static const char *const handshake[] = {"version 1023 1029 bench", "setup mapsize 25x25",
                                            "addme", "reply guest"};
    struct fb_buffer out = {0};
    for (size_t i = 0; crowd->plan.graphical && i < COUNT_OF(handshake); i++)
        add_packet(&out, "", 0, handshake[i]);
    if (!crowd->plan.graphical)
        add_command(crowd, &out, "guest");
    add_command(crowd, &out, "dm %s", rig->server->token);
    add_command(crowd, &out, "goto %s %d %d", crowd->outdoors->tiles[walker->rambler.tile].path,
                walker->rambler.x, walker->rambler.y);
    send_and_free(walker, &out);
    return ++crowd->count % CONNECTIONS_PER_TICK != 0 || rig_run(rig, 1, error);
}

struct crowd *crowd_gather(struct rig *rig, const struct outdoors *outdoors,
                           const struct crowd_plan *plan, struct fb_error *error)
{
    struct crowd *crowd = calloc(1, sizeof *crowd + plan->players * sizeof(struct walker));
    if (!crowd) {
        fb_fail_memory(error);
        return NULL;
    }
    crowd->plan = *plan;
    crowd->outdoors = outdoors;
    crowd->litter = bench_litter(rig->server->world)->name;
    crowd->tick_ns = rig->server->config.tick * 1000000;

    bool ok = true;
    while (ok && crowd->count < plan->players)
        ok = add_walker(crowd, rig, error);
    const struct game_stats *stats = game_stats(rig->server->game);
    ok = ok && rig_run(rig, 5, error) &&
         (stats->players == plan->players ||
          fb_fail(error, FB_IO, "only %zu of %zu players got in", stats->players, plan->players)) &&
         (plan->monsters == 0 ||
          (pack_unleash(rig->server, plan->monsters, error) && rig_run(rig, 5, error)));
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
