#include "test/fuzz/playground.h"

#include <firebreak/backend.h>

#include "test/fuzz/fuzz.h"

#include <fcntl.h>
#include <ftw.h>

enum { TICK_MS = 120 };

static struct fb_world *world;
static struct game *game;
static struct fb_time now = {1, 1};
static struct lag lag;
static char state[] = "/dev/shm/firebreak-fuzz-XXXXXX";

static void do_nothing(void *context UNUSED)
{
}

static void reload(void *context UNUSED, struct fb_buffer *report UNUSED)
{
    game_renew_bodies(game);
}

static void hear(void *context UNUSED, const struct fb_event *event)
{
    REQUIRE(event->type != FB_EVENT_STORE_FAILED && event->type != FB_EVENT_WARNING);
    game_hear(game, event);
}

static bool save_players(void *context UNUSED)
{
    return game_save_players(game);
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *walk UNUSED)
{
    return remove(path);
}

static void remove_state(void)
{
    nftw(state, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void open_game(void)
{
    REQUIRE(mkdtemp(state) && atexit(remove_state) == 0);
    struct fb_error error;
    struct fb_world_options options = {
        .folder = fuzz_folder(),
        .state = state,
        .backend = fb_backend_find("calloc"),
        .heap = fb_heap_defaults(),
        .policy = {.timeout = 3 * TICK_MS,
                   .checkpoint = 2 * TICK_MS,
                   .release_after = FB_NEVER,
                   .reset = true},
        .hooks = {.event = hear, .save_players = save_players},
    };
    world = fb_world_open(&options, now, &error);
    REQUIRE(world);
    game =
        game_open(world, &(struct game_settings){"/town", -1, -1, "token", 1000, true, false, NULL},
                  &(struct game_host){NULL, do_nothing, do_nothing, reload, &lag, options.folder},
                  log_open(open("/dev/null", O_WRONLY)), now, &error);
    REQUIRE(game);
}

static void tick(int64_t milliseconds)
{
    now.monotonic += milliseconds;
    now.wall += milliseconds;
    game_tick(game, now);
    fb_world_tick(world, now);
    fb_world_settle(world);
    game_poll(game);
}

struct game *playground_game(void)
{
    if (!game)
        open_game();
    return game;
}

void playground_tick(void)
{
    tick(TICK_MS);
}

void playground_clear(void)
{
    /* A day later every map has left and been reset, so the next input starts much as this one did.
     */
    for (int i = 0; i < 100 && (i < 4 || fb_world_stats(world)->maps_resident > 0); i++)
        tick(INT64_C(86400000));
    REQUIRE(fb_world_stats(world)->objects == 0 && game->stats.players == 0);
}
