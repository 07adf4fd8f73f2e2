#include "server/lab/bots.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/chasers.h"
#include "server/lab/setup.h"
#include "server/player/front.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_PER_DROP = 25,
    STEPS_PER_TURN = 5,
    READ_AFTER_TURNS = 2,
    /* Fewer than any kernel's queue of connections that wait to be accepted. */
    CONNECTIONS_PER_TICK = 100,
};

struct bot {
    int socket;
    struct random_walk walk;
    unanswered_array unanswered;
};

struct bots {
    struct bots_plan plan;
    const struct outdoors *outdoors;
    const char *item; /* The archetype that they drop. */
    int64_t tick_ns;
    pthread_t thread;
    bool walking;
    atomic_bool must_stop;
    atomic_size_t received;
    struct answers answers;
    size_t count;
    struct bot members[];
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
    add_command(const struct bots *bots, struct fb_buffer *out, const char *format, ...)
{
    static const char numbered_command[] = "ncom \0\0\0\0\0\0";
    char line[MAX_COMMAND];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (bots->plan.graphical)
        add_packet(out, numbered_command, sizeof numbered_command - 1, line);
    else
        fb_buffer_printf(out, "%s\r\n", line);
}

static void send_and_free(const struct bot *bot, struct fb_buffer *out)
{
    send(bot->socket, out->data, out->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    fb_buffer_free(out);
}

static void read_answers(struct bots *bots, struct bot *bot)
{
    bots->received += answers_read(&bots->answers, bot->socket, &bot->unanswered);
}

static void take_turn(struct bots *bots, struct bot *bot, size_t step, bool drops)
{
    read_answers(bots, bot);
    struct fb_buffer out = {0};
    if (drops) {
        add_command(bots, &out, "create %s", bots->item);
        add_command(bots, &out, "drop all");
    }

    /* A player outruns every monster, so a chased bot keeps turning back to stay among
     * them. */
    if (bots->plan.monsters > 0 && step % STEPS_PER_TURN == 0)
        bot->walk.heading = (bot->walk.heading + 3) % 8;
    add_command(bots, &out, "%s", random_walk_step(&bot->walk, bots->outdoors));
    answers_expect(&bots->answers, &bot->unanswered);
    send_and_free(bot, &out);
}

static void *run_bots(void *argument)
{
    struct bots *bots = argument;
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    for (size_t turn = 0; !bots->must_stop; turn++) {
        int64_t due = start + (int64_t)turn * bots->tick_ns / (int64_t)bots->count;
        if (due > clock_ns(CLOCK_MONOTONIC))
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                            &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        size_t number = turn % bots->count, step = turn / bots->count;

        /* What the next tick sends a graphical client would hide when its answer came. */
        if (bots->plan.graphical && turn >= READ_AFTER_TURNS)
            read_answers(bots, &bots->members[(turn - READ_AFTER_TURNS) % bots->count]);
        take_turn(bots, &bots->members[number], step, (step + number) % STEPS_PER_DROP == 0);
    }
    return NULL;
}

static bool add_bot(struct bots *bots, struct metered_server *metered, struct fb_error *error)
{
    struct bot *bot = &bots->members[bots->count];
    if (!random_walk_start(&bot->walk, bots->outdoors, bots->count, bots->plan.players))
        return fb_fail(error, FB_INVALID, "no tile of this world has room to walk");
    bot->socket = metered_server_connect(
        bots->plan.graphical ? &metered->server->crossfire : &metered->server->telnet, error);
    if (bot->socket < 0)
        return false;
    answers_watch(bot->socket);

    static const char *const handshake[] = {"version 1023 1029 bench", "setup mapsize 25x25",
                                            "addme", "reply guest"};
    struct fb_buffer out = {0};
    for (size_t i = 0; bots->plan.graphical && i < COUNT_OF(handshake); i++)
        add_packet(&out, "", 0, handshake[i]);
    if (!bots->plan.graphical)
        add_command(bots, &out, "guest");
    add_command(bots, &out, "dm %s", metered->server->token);
    add_command(bots, &out, "goto %s %d %d", bots->outdoors->tiles[bot->walk.tile].path,
                bot->walk.x, bot->walk.y);
    send_and_free(bot, &out);
    return ++bots->count % CONNECTIONS_PER_TICK != 0 || metered_server_run(metered, 1, error);
}

/* Both ends of each connection are in this process. */
static bool have_files(const struct server *server, size_t players, struct fb_error *error)
{
    size_t needed = server_files_set_aside(server) + 2 * players;
    return needed <= server->file_limit ||
           fb_fail(error, FB_IO,
                   "%zu players need %zu open files, and the limit is %zu; raise it with "
                   "`ulimit -n`",
                   players, needed, server->file_limit);
}

struct bots *bots_start(struct metered_server *metered, const struct outdoors *outdoors,
                        const struct bots_plan *plan, struct fb_error *error)
{
    if (!have_files(metered->server, plan->players, error))
        return NULL;
    struct bots *bots = calloc(1, sizeof *bots + plan->players * sizeof(struct bot));
    if (!bots) {
        fb_fail_memory(error);
        return NULL;
    }
    bots->plan = *plan;
    bots->outdoors = outdoors;
    bots->answers.graphical = plan->graphical;
    bots->item = setup_item(metered->server->world)->name;
    bots->tick_ns = metered->server->config.tick * 1000000;

    bool ok = true;
    while (ok && bots->count < plan->players)
        ok = add_bot(bots, metered, error);
    const struct game_stats *stats = &metered->server->game->stats;
    ok = ok && metered_server_warm_up(metered, 5, error) &&
         (stats->players == plan->players ||
          fb_fail(error, FB_IO, "only %zu of %zu players got in", stats->players, plan->players)) &&
         (plan->monsters == 0 || (chasers_add(metered->server, plan->monsters, error) &&
                                  metered_server_warm_up(metered, 5, error)));
    bots->walking = ok && (system_start_thread(&bots->thread, "fb-crowd", run_bots, bots) ||
                           fb_fail_memory(error));
    if (bots->walking)
        return bots;
    bots_stop(bots);
    return NULL;
}

size_t bots_bytes_received(const struct bots *bots)
{
    return bots->received;
}

static void stop_walking(struct bots *bots)
{
    bots->must_stop = true;
    if (bots->walking)
        pthread_join(bots->thread, NULL);
    bots->walking = false;
}

struct answers *bots_halt(struct bots *bots)
{
    int64_t now = clock_ns(CLOCK_REALTIME);
    stop_walking(bots);
    for (struct bot *bot = bots->members; bot < bots->members + bots->count; bot++) {
        read_answers(bots, bot);
        answers_settle(&bots->answers, &bot->unanswered, SIZE_MAX, now);
    }
    return &bots->answers;
}

void bots_stop(struct bots *bots)
{
    if (!bots)
        return;
    stop_walking(bots);
    for (size_t i = 0; i < bots->count; i++) {
        close(bots->members[i].socket);
        array_free(&bots->members[i].unanswered);
    }
    answers_free(&bots->answers);
    free(bots);
}
