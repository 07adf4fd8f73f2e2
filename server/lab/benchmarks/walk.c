/* `bench walk`: what a tick costs with a crowd of players walking the outdoors. */
#include "server/lab/benchmarks/benchmarks.h"

#include <firebreak/edit.h>

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/commands/status.h"
#include "server/lab/harness/fixtures.h"
#include "server/player/player.h"
#include "server/rules/base/actors.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Routes. They follow the plan of the outdoors, so that no player walks into anything. */

/* The route of one scripted player. The same start always gives the same route. */
struct random_walk {
    size_t tile;
    int x, y;
    int heading; /* 0 is north, going clockwise to 7. */
    unsigned seed;
};

static int random_below(struct random_walk *walk, int limit)
{
    return rand_r(&walk->seed) % limit;
}

/* Much of Crossfire's world is sea. A player who started on a small island would never cross a tile
 * edge. */
static bool has_room(const struct tile *tile)
{
    return tile->open_squares * 5 > (size_t)tile->width * (size_t)tile->height;
}

/* Starts walk `number` of `count` on open ground, spreading them evenly over the tiles that have
 * room to walk. Returns false if none has. */
static bool random_walk_start(struct random_walk *walk, const struct outdoors *outdoors,
                              size_t number, size_t count)
{
    size_t roomy = 0;
    for (size_t i = 0; i < outdoors->count; i++)
        roomy += has_room(&outdoors->tiles[i]);
    if (roomy == 0)
        return false;

    *walk = (struct random_walk){.seed = (unsigned)number + 1};
    for (size_t skip = number * roomy / count;
         !has_room(&outdoors->tiles[walk->tile]) || skip-- > 0;)
        walk->tile++;
    const struct tile *tile = &outdoors->tiles[walk->tile];
    do {
        walk->x = random_below(walk, tile->width);
        walk->y = random_below(walk, tile->height);
    } while (!tile->open[walk->x * tile->height + walk->y]);
    walk->heading = random_below(walk, 8);
    return true;
}

static bool cross(struct random_walk *walk, const struct outdoors *outdoors, enum fb_edge edge)
{
    walk->tile = outdoors->tiles[walk->tile].neighbours[edge];
    if (walk->tile == NO_TILE)
        return false;
    const struct tile *tile = &outdoors->tiles[walk->tile];
    if (edge == FB_EAST || edge == FB_WEST)
        walk->x = edge == FB_EAST ? 0 : tile->width - 1;
    else
        walk->y = edge == FB_SOUTH ? 0 : tile->height - 1;
    return true;
}

static bool try_step(struct random_walk *walk, const struct outdoors *outdoors, int heading)
{
    static const int east[8] = {0, 1, 1, 1, 0, -1, -1, -1};
    struct random_walk next = *walk;
    next.heading = heading;
    next.x += east[heading];
    next.y += east[(heading + 6) % 8];
    if ((next.x < 0 || next.x >= outdoors->tiles[next.tile].width) &&
        !cross(&next, outdoors, next.x < 0 ? FB_WEST : FB_EAST))
        return false;
    if ((next.y < 0 || next.y >= outdoors->tiles[next.tile].height) &&
        !cross(&next, outdoors, next.y < 0 ? FB_NORTH : FB_SOUTH))
        return false;

    const struct tile *tile = &outdoors->tiles[next.tile];
    if (next.x >= tile->width || !tile->open[next.x * tile->height + next.y])
        return false;
    *walk = next;
    return true;
}

/* Takes a step, straight on where it can, and returns its command. */
static const char *random_walk_step(struct random_walk *walk, const struct outdoors *outdoors)
{
    static const char *const commands[8] = {"n", "ne", "e", "se", "s", "sw", "w", "nw"};
    int turn = random_below(walk, 2) ? 1 : 7;
    for (int i = 0; i < 8 && !try_step(walk, outdoors, (walk->heading + i * turn) % 8); i++)
        continue;
    return commands[walk->heading];
}

/* Answers. An answer has come when its last byte reaches the player's socket. The kernel records
 * that time, so the player need not be reading just then, and no thread's wake-up is added to the
 * server's work. If more text arrives before the player reads, the wait runs to the end of that
 * too. */

/* The waits of all the players. Start from all zeroes, with `graphical` set. */
struct answers {
    bool graphical;         /* The players speak Crossfire's protocol, and not telnet. */
    ARRAY(double) waits_ms; /* One for each command. */
    size_t late;            /* Commands that had no answer when their player typed the next. */
    struct fb_buffer text;  /* What was read last. */
};

/* The times at which one player sent the commands that have no answer yet. */
typedef ARRAY(int64_t) unanswered_array;

enum { READ_SIZE = 16384 };

/* Ends the wait of up to `most` of the oldest commands, if they were sent before `time`, which is
 * on CLOCK_REALTIME. */
static void answers_settle(struct answers *answers, unanswered_array *unanswered, size_t most,
                           int64_t time)
{
    size_t kept = 0;
    for (size_t i = 0; i < unanswered->count; i++) {
        int64_t sent = unanswered->items[i];
        if (i < most && sent < time)
            array_push(&answers->waits_ms, (double)(time - sent) / 1e6);
        else
            unanswered->items[kept++] = sent;
    }
    array_truncate(unanswered, kept);
}

/* Appends one read to `text`, and sets `*arrived`. Returns whether there may be more. */
static bool read_some(int socket, struct fb_buffer *text, int64_t *arrived)
{
    char bytes[READ_SIZE];
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct timespec))];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t count = recvmsg(socket, &message, MSG_DONTWAIT);
    if (count <= 0)
        return false;
    fb_buffer_append(text, bytes, (size_t)count);

    /* The kernel takes a moment to start recording, so the first data may come without a time. */
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    struct timespec time;
    if (header)
        memcpy(&time, CMSG_DATA(header), sizeof time);
    *arrived = header ? time.tv_sec * INT64_C(1000000000) + time.tv_nsec : clock_ns(CLOCK_REALTIME);
    return count == READ_SIZE;
}

/* Reads all that has come, without waiting. Returns how many bytes that was. */
static size_t answers_read(struct answers *answers, int socket, unanswered_array *unanswered)
{
    struct fb_buffer *text = &answers->text;
    int64_t arrived = 0;
    fb_buffer_truncate(text, 0);
    while (read_some(socket, text, &arrived))
        continue;

    /* An answer ends with a `comc` packet, or with a prompt and telnet's Go Ahead. The server sends
     * those only after the view that the command has led to. */
    const char *mark = answers->graphical ? "\x0b"
                                            "comc "
                                          : "> \xff\xf9";
    size_t marks = 0;
    const char *at = fb_buffer_text(text), *end = at + text->length;
    for (; (at = memmem(at, (size_t)(end - at), mark, strlen(mark))); at++)
        marks++;
    answers_settle(answers, unanswered, marks, arrived);
    return text->length;
}

/* Monsters to chase the players. They take a turn every third tick, which is faster than most of
 * Crossfire's, do no damage, and have too much health to be killed. */

/* SCATTER has no factor in common with SIDE, so steps of that size visit each square once. */
enum { RADIUS = 5, SIDE = 2 * RADIUS + 1, SCATTER = 37 };

struct chasers {
    struct server *server;
    const struct fb_archetype *archetype;
    long count;
    bool failed;
};

/* The first plain walking monster that the world has. */
static const struct fb_archetype *choose_archetype(const struct fb_archetypes *archetypes)
{
    const unsigned unwanted = FB_TRAIT_PEACEFUL | FB_TRAIT_GENERATOR | FB_TRAIT_HAS_PARTS |
                              FB_TRAIT_STANDS_STILL | FB_TRAIT_INVISIBLE;
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(archetypes, i);
        const struct fb_traits *traits = &archetype->kind->traits;
        if (traits->flags & FB_TRAIT_MONSTER && traits->flags & FB_TRAIT_ALIVE &&
            !(traits->flags & unwanted) && traits->move_type <= FB_MOVE_WALK && !archetype->x &&
            !archetype->y)
            return archetype;
    }
    return NULL;
}

static bool add_monster(struct chasers *chasers, struct fb_place place)
{
    struct fb_world *world = chasers->server->world;
    struct fb_object *monster = fb_object_create(world, chasers->archetype, 0);
    if (!monster)
        return false;
    bool ok = fb_object_set(world, monster, FB_KEY_SPEED, "0.5") &&
              fb_object_set(world, monster, FB_KEY_DAM, "0") &&
              fb_object_set(world, monster, FB_KEY_HP, "32000");
    fb_object_put(world, monster, fb_site_map(place.site), place.x, place.y);
    actors_add(chasers->server->game, monster);
    return ok;
}

static void surround(void *context, const struct character *character)
{
    struct chasers *chasers = context;
    struct fb_place centre = character->place;
    for (int i = 0, placed = 0; i < SIDE * SIDE && placed < chasers->count; i++) {
        int square = i * SCATTER % (SIDE * SIDE);
        struct fb_place place = {centre.site, centre.x + square % SIDE - RADIUS,
                                 centre.y + square / SIDE - RADIUS};
        if (fb_place_resolve(&place) != FB_REACHED ||
            fb_map_obstacle(fb_site_map(place.site), place.x, place.y, FB_MOVE_WALK))
            continue;
        chasers->failed |= !add_monster(chasers, place);
        placed++;
    }
}

/* Puts `count` monsters around each player, as far as there is open ground. */
static bool chasers_add(struct server *server, long count, struct fb_error *error)
{
    struct chasers chasers = {server, choose_archetype(fb_world_archetypes(server->world)), count,
                              false};
    if (!chasers.archetype)
        return fb_fail(error, FB_INVALID, "this world has no hostile monster that walks");
    game_each_player(server->game, surround, &chasers);
    return !chasers.failed || fb_fail_memory(error);
}

/* Bots: scripted players, on a thread of their own. Each types a step every tick, at its own moment
 * within the tick, drops something now and then, and reads all that it is sent. */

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
    const struct walk_plan *plan;
    size_t players; /* How many there are to be. */
    const struct outdoors *outdoors;
    const char *item; /* The archetype that they drop. */
    int64_t tick_ns;
    pthread_t thread;
    bool walking;
    atomic_bool must_stop;
    atomic_size_t received;
    struct answers answers;
    size_t count; /* How many have connected. */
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
    if (bots->plan->graphical)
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

    /* A player outruns every monster, so a chased bot keeps turning back to stay among them. */
    if (bots->plan->monsters > 0 && step % STEPS_PER_TURN == 0)
        bot->walk.heading = (bot->walk.heading + 3) % 8;
    add_command(bots, &out, "%s", random_walk_step(&bot->walk, bots->outdoors));
    bots->answers.late += bot->unanswered.count > 0;
    array_push(&bot->unanswered, clock_ns(CLOCK_REALTIME));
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

        /* A graphical client is read soon after its command. Otherwise the next tick's update
         * would arrive first, and the kernel would report the time of that. */
        if (bots->plan->graphical && turn >= READ_AFTER_TURNS)
            read_answers(bots, &bots->members[(turn - READ_AFTER_TURNS) % bots->count]);
        take_turn(bots, &bots->members[number], step, (step + number) % STEPS_PER_DROP == 0);
    }
    return NULL;
}

static bool add_bot(struct bots *bots, struct metered_server *metered, struct fb_error *error)
{
    struct bot *bot = &bots->members[bots->count];
    if (!random_walk_start(&bot->walk, bots->outdoors, bots->count, bots->players))
        return fb_fail(error, FB_INVALID, "no tile of this world has room to walk");
    bot->socket = metered_server_connect(
        bots->plan->graphical ? &metered->server->crossfire : &metered->server->telnet, error);
    if (bot->socket < 0)
        return false;
    setsockopt(bot->socket, SOL_SOCKET, SO_TIMESTAMPNS, &(int){1}, sizeof(int));

    static const char *const handshake[] = {"version 1023 1029 bench", "setup mapsize 25x25",
                                            "addme", "reply guest"};
    struct fb_buffer out = {0};
    for (size_t i = 0; bots->plan->graphical && i < COUNT_OF(handshake); i++)
        add_packet(&out, "", 0, handshake[i]);
    if (!bots->plan->graphical)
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

static void stop_walking(struct bots *bots)
{
    bots->must_stop = true;
    if (bots->walking)
        pthread_join(bots->thread, NULL);
    bots->walking = false;
}

/* Ends the walk, and returns its answers, which last until bots_stop(). A command that has no
 * answer yet counts with the time that it has waited so far. */
static struct answers *bots_halt(struct bots *bots)
{
    int64_t now = clock_ns(CLOCK_REALTIME);
    stop_walking(bots);
    for (struct bot *bot = bots->members; bot < bots->members + bots->count; bot++) {
        read_answers(bots, bot);
        answers_settle(&bots->answers, &bot->unanswered, SIZE_MAX, now);
    }
    return &bots->answers;
}

static void bots_stop(struct bots *bots)
{
    if (!bots)
        return;
    stop_walking(bots);
    for (size_t i = 0; i < bots->count; i++) {
        close(bots->members[i].socket);
        array_free(&bots->members[i].unanswered);
    }
    array_free(&bots->answers.waits_ms);
    fb_buffer_free(&bots->answers.text);
    free(bots);
}

/* Connects the players and sends them to their places, running the server until they are all there,
 * and then sets them walking. Returns NULL on failure. */
static struct bots *bots_start(struct metered_server *metered, const struct outdoors *outdoors,
                               const struct walk_plan *plan, size_t players, struct fb_error *error)
{
    if (!have_files(metered->server, players, error))
        return NULL;
    struct bots *bots = calloc(1, sizeof *bots + players * sizeof(struct bot));
    if (!bots) {
        fb_fail_memory(error);
        return NULL;
    }
    bots->plan = plan;
    bots->players = players;
    bots->outdoors = outdoors;
    bots->answers.graphical = plan->graphical;
    bots->item = setup_item(metered->server->world)->name;
    bots->tick_ns = metered->server->config.tick * 1000000;

    bool ok = true;
    while (ok && bots->count < players)
        ok = add_bot(bots, metered, error);
    const struct game_stats *stats = &metered->server->game->stats;
    ok = ok && metered_server_warm_up(metered, 5, error) &&
         (stats->players == players ||
          fb_fail(error, FB_IO, "only %zu of %zu players got in", stats->players, players)) &&
         (plan->monsters == 0 || (chasers_add(metered->server, plan->monsters, error) &&
                                  metered_server_warm_up(metered, 5, error)));
    bots->walking = ok && (system_start_thread(&bots->thread, "fb-crowd", run_bots, bots) ||
                           fb_fail_memory(error));
    if (bots->walking)
        return bots;
    bots_stop(bots);
    return NULL;
}

/* The benchmark. */

/* Far below the default, so that a run of some seconds has maps leaving as well as arriving. */
enum { SWAP_TIMEOUT_MS = 5000 };

/* Leaves out the first and the last, which are not whole ticks. Appends each to `list`. */
static json_t *describe_costs(const struct metered_server *metered, bool wall, json_t *list)
{
    size_t count = MAX(metered->ticks.count, 2) - 2, overruns = 0;
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return json_null();
    for (size_t i = 0; i < count; i++) {
        struct cost cost = metered->ticks.items[i + 1].total;
        values[i] = (double)(wall ? cost.wall : cost.cpu) / 1e6;
        json_array_append_new(list, json_real(values[i]));
        overruns += values[i] > (double)metered->server->config.tick;
    }
    struct sample_summary summary = stats_summarise(values, count);
    json_t *result = json_pack("{s:f, s:f, s:f, s:f, s:I}", "mean", summary.mean, "median",
                               summary.median, "p99", stats_percentile(values, count, 0.99), "max",
                               summary.max, "overruns", (json_int_t)overruns);
    free(values);
    return result;
}

static json_t *describe_answers(struct answers *answers)
{
    double *waits = answers->waits_ms.items;
    size_t count = answers->waits_ms.count;
    if (count == 0 || answers->waits_ms.failed)
        return json_null();
    struct sample_summary summary = stats_summarise(waits, count);
    return json_pack("{s:I, s:I, s:f, s:f, s:f}", "count", (json_int_t)count, "late",
                     (json_int_t)answers->late, "median", summary.median, "p99",
                     stats_percentile(waits, count, 0.99), "max", summary.max);
}

/* Sets each counter in `result` to how far it has risen above the value that is there. So a call
 * before a run and a call after it leave what happened in the run. */
static void count_since(json_t *result, const struct metered_server *metered,
                        const struct bots *bots)
{
    const struct game_stats *game = &metered->server->game->stats;
    const struct fb_world_stats *world = fb_world_stats(metered->server->world);
    const struct {
        const char *name;
        uint64_t value;
    } counters[] = {
        {"steps", game->steps},
        {"crossings", game->crossings},
        {"crossings_delayed", game->crossings_delayed},
        {"loads", world->loads},
        {"swaps", world->swaps[FB_SWAP_TIMEOUT] + world->swaps[FB_SWAP_LIMIT]},
        {"prefetch_hits", world->prefetch_hits},
        {"prefetch_misses", world->prefetch_misses},
        {"prefetch_wasted", world->prefetch_wasted},
        {"checkpoints", world->checkpoints},
        {"allocations", fb_heap_measure(fb_world_heap(metered->server->world, 0)).allocations},
        {"chasing_ticks", game->chases},
        {"bytes_received", bots->received},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        json_int_t before = json_integer_value(json_object_get(result, counters[i].name));
        json_object_set_new(result, counters[i].name,
                            json_integer((json_int_t)counters[i].value - before));
    }
}

/* There may be millions of answers, so they are listed only if the samples are to be exported. */
static json_t *measure(struct metered_server *metered, struct bots *bots, long ticks,
                       bool lists_answers, struct fb_error *error)
{
    json_t *result = json_pack("{s:[], s:[]}", "ticks_cpu_ms", "ticks_wall_ms");
    count_since(result, metered, bots);
    bool ok = metered_server_run(metered, ticks, error);
    struct answers *answers = bots_halt(bots);
    for (size_t i = 0; lists_answers && i < answers->waits_ms.count; i++)
        field_append(result, "answers_ms", answers->waits_ms.items[i]);
    json_object_set_new(result, "answer_ms", describe_answers(answers));
    count_since(result, metered, bots);

    double seconds = (double)(ticks * metered->server->config.tick) / 1e3;
    size_t maps = fb_world_stats(metered->server->world)->maps_resident;
    json_object_update_new(
        result, json_pack("{s:f, s:f, s:i, s:o, s:o, s:I}", "allocations_per_s",
                          field_number(result, "allocations") / seconds, "monsters_chasing",
                          field_number(result, "chasing_ticks") / (double)ticks, "ticks",
                          (int)ticks, "tick_cpu_ms",
                          describe_costs(metered, false, json_object_get(result, "ticks_cpu_ms")),
                          "tick_wall_ms",
                          describe_costs(metered, true, json_object_get(result, "ticks_wall_ms")),
                          "maps_resident", (json_int_t)maps));
    return keep_json_if(ok, result);
}

static bool has_fallen_behind(const json_t *sample, long players)
{
    const json_t *answer = json_object_get(sample, "answer_ms");
    double typed = field_number(answer, "count");
    return field_number(answer, "late") > typed / 100 ||
           typed < (double)players * field_number(sample, "ticks") * 0.99;
}

/* What a replay of the trace should come to. It counts from the server's start, as the trace does.
 */
static json_t *describe_recording(const struct metered_server *metered)
{
    return json_pack("{s:I, s:I, s:I}", "loads",
                     (json_int_t)fb_world_stats(metered->server->world)->loads, "peak_bytes",
                     (json_int_t)metered->peak_map_bytes, "timeout_ms",
                     (json_int_t)metered->server->config.policy.timeout);
}

struct walk_run {
    struct bench *bench;
    const struct walk_plan *plan;
    struct outdoors outdoors;
};

static json_t *sample_crowd(void *context, const struct fb_backend *backend, size_t players,
                            struct fb_error *error)
{
    const struct walk_run *run = context;
    struct config config = run->bench->config;
    config.backend = backend;
    config.max_connections = MAX(config.max_connections, players);
    if (!config_is_overridden(&config, "swap.timeout"))
        config.policy.timeout = SWAP_TIMEOUT_MS;

    struct metered_server metered;
    struct bots *bots =
        metered_server_open(&metered, run->bench, &config, run->outdoors.tiles[0].path, error)
            ? bots_start(&metered, &run->outdoors, run->plan, players, error)
            : NULL;
    long ticks = MAX(1, run->plan->seconds * 1000 / config.tick);
    json_t *sample =
        bots ? measure(&metered, bots, ticks, run->bench->exports.csv != NULL, error) : NULL;
    if (sample && has_fallen_behind(sample, (long)players))
        progress_note("%s, %zu players: the walkers fell behind, so these ticks did less than was "
                      "asked of them",
                      backend->name, players);
    if (sample && run->bench->record)
        json_object_set_new(sample, "recorded", describe_recording(&metered));
    bots_stop(bots);
    metered_server_close(&metered);
    return sample;
}

json_t *walk_measure(struct bench *bench, const struct walk_plan *plan, struct fb_error *error)
{
    struct walk_run run = {.bench = bench, .plan = plan};
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder && outdoors_load(&run.outdoors, folder, error);
    fb_folder_close(folder);

    json_t *measurement = measurement_new(
        "walk",
        json_pack("{s:s, s:i, s:I, s:I}", "protocol", plan->graphical ? "crossfire" : "telnet",
                  "monsters", (int)plan->monsters, "tiles", (json_int_t)run.outdoors.count,
                  "tick_ms", (json_int_t)bench->config.tick));
    struct trial trial = {.sample = sample_crowd, .context = &run, .measurement = measurement};
    for (size_t i = 0; ok && i < bench->backend_count * plan->player_counts; i++) {
        long players = plan->players[i % plan->player_counts];
        trial_add(&trial, json_object_get(measurement, "results"),
                  bench->backends[i / plan->player_counts], (size_t)players,
                  json_pack("{s:i}", "players", (int)players));
    }
    ok = ok && trial_run(&trial, 1, error);
    outdoors_free(&run.outdoors);
    return keep_json_if(ok, measurement);
}

static struct short_text cell_crossings(const json_t *row, const char *key, int decimals UNUSED)
{
    double all = field_number(row, key);
    return fbi_short_text("%6.0f of %5.0f", all - field_number(row, "crossings_delayed"), all);
}

static const struct column tick_columns[] = {
    {"backend", "backend", cell_backend, -9, 0},
    {"players", "players", cell_number, 7, 0},
    {"median", "tick_cpu_ms.median", cell_number, 7, 2},
    {"p99", "tick_cpu_ms.p99", cell_number, 7, 2},
    {"max", "tick_cpu_ms.max", cell_number, 7, 2},
    {"wall p99", "tick_wall_ms.p99", cell_number, 8, 2},
    {"overruns", "tick_wall_ms.overruns", cell_number, 8, 0},
    {0},
};

static const struct column answer_columns[] = {
    {"backend", "backend", cell_backend, -9, 0},
    {"players", "players", cell_number, 7, 0},
    {"median", "answer_ms.median", cell_number, 7, 3},
    {"p99", "answer_ms.p99", cell_number, 7, 2},
    {"worst", "answer_ms.max", cell_number, 7, 2},
    {"commands", "answer_ms.count", cell_number, 8, 0},
    {"late", "answer_ms.late", cell_number, 8, 0},
    {0},
};

static const struct column work_columns[] = {
    {"backend", "backend", cell_backend, -9, 0},
    {"players", "players", cell_number, 7, 0},
    {"steps", "steps", cell_number, 8, 0},
    {"loads", "loads", cell_number, 6, 0},
    {"swaps", "swaps", cell_number, 6, 0},
    {"crossings ready", "crossings", cell_crossings, 15, 0},
    {"chasing", "monsters_chasing", cell_number, 7, 0},
    {"allocations/s", "allocations_per_s", cell_number, 13, 0},
    {0},
};

void walk_print(const json_t *measurement)
{
    const json_t *results = json_object_get(measurement, "results");
    printf("Players over %s on %.0f tiles; the loop's cost per %.0f ms tick, in milliseconds\n",
           field_text(measurement, "protocol"), field_number(measurement, "tiles"),
           field_number(measurement, "tick_ms"));
    measurement_print_machine(measurement);
    putchar('\n');
    table_print(results, tick_columns);
    puts("\nFrom a command to its answer, in milliseconds");
    table_print(results, answer_columns);
    putchar('\n');
    table_print(results, work_columns);
    const json_t *recorded =
        json_object_get(json_array_get(results, json_array_size(results) - 1), "recorded");
    if (recorded)
        printf("\nThe trace is of the last row, from the first login on: %.0f loads, and a peak of "
               "%s of maps,\nwith swap.timeout at %s\n",
               field_number(recorded, "loads"), cell_bytes(recorded, "peak_bytes", 0).text,
               fbi_text_duration(json_integer_value(json_object_get(recorded, "timeout_ms"))).text);
}
