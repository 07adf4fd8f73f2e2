/* The game as a whole: opening and closing it, its tick, and passing on what the world reports. */
#include "server/game.h"

#include "common/base/workers.h"
#include "server/base/text.h"
#include "server/commands/command.h"
#include "server/commands/handlers.h"
#include "server/rules/base/actors.h"
#include "server/rules/base/effects.h"
#include "server/rules/rules.h"
#include "server/view/view.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

/* -------------------------------------------------------------------------------------------------
 * The world's events. */

enum log_level event_describe(const struct fb_event *event, char *text, size_t size)
{
    static const char *const causes[FB_SWAP_CAUSES] = {[FB_SWAP_TIMEOUT] = "timeout",
                                                       [FB_SWAP_LIMIT] = "over a limit",
                                                       [FB_SWAP_REQUEST] = "on request"};
    const char *path = event->site ? fb_site_path(event->site) : "";

    switch (event->type) {
    case FB_EVENT_LOADED:
        snprintf(text, size, "loaded %s: %zu objects in %s", path,
                 fb_site_map(event->site)->objects,
                 text_nanoseconds((double)fb_site_describe(event->site).load_ns).text);
        return LOG_DEBUG;
    case FB_EVENT_LOAD_FAILED:
        snprintf(text, size, "cannot load %s: %s", path, event->message);
        return LOG_ERROR;
    case FB_EVENT_SWAPPED:
        snprintf(text, size, "swapped out %s: %s", path,
                 causes[fb_site_describe(event->site).swap_cause]);
        return fb_site_describe(event->site).swap_cause == FB_SWAP_REQUEST ? LOG_INFO : LOG_DEBUG;
    case FB_EVENT_RESET:
        snprintf(text, size, "reset %s", path);
        return LOG_INFO;
    case FB_EVENT_OVER_LIMIT:
        snprintf(text, size,
                 "the maps in use alone exceed swap.max_objects or swap.max_memory; they stay");
        return LOG_WARNING;
    case FB_EVENT_STORE_FAILED:
        snprintf(text, size, "cannot save: %s; changed maps stay in memory, and saving is retried",
                 event->message);
        return LOG_ERROR;
    case FB_EVENT_STORE_RECOVERED:
        snprintf(text, size, "the store has recovered, and saving works again");
        return LOG_INFO;
    case FB_EVENT_HEAP_DESTROYED:
        snprintf(text, size, "destroyed the old %s heap, as its last object has gone",
                 event->message);
        return LOG_INFO;
    case FB_EVENT_WARNING:
        break;
    }
    snprintf(text, size, "%s", event->message);
    return LOG_WARNING;
}

enum audience { OPERATORS, SWAP_WATCHERS };

static void notify(struct game *game, enum audience audience, const char *text)
{
    if (audience == SWAP_WATCHERS && game->swap_watchers == 0)
        return;
    struct player *player;
    DL_FOREACH (game->players, player)
        if (audience == OPERATORS ? player->is_operator : player->sees_swaps)
            player_say(player, TONE_NOTICE, "[%s]", text);
}

void game_hear(struct game *game, const struct fb_event *event)
{
    char text[1024];
    enum log_level level = event_describe(event, text, sizeof text);
    log_write(game->log, level, "%s", text);

    if (event->type == FB_EVENT_LOADED) {
        snprintf(game->last_load.path, sizeof game->last_load.path, "%s",
                 fb_site_path(event->site));
        game->last_load.nanoseconds = fb_site_describe(event->site).load_ns;
        histogram_add(&game->stats.loads, game->last_load.nanoseconds);
    }
    switch (event->type) {
    case FB_EVENT_LOADED:
    case FB_EVENT_LOAD_FAILED:
        game->maps_arrived = true;

        /* If the map has an actor list, it is from an earlier load. */
        actors_drop(game, event->site);
        notify(game, SWAP_WATCHERS, text);
        break;
    case FB_EVENT_RESET:
    case FB_EVENT_SWAPPED:
        notify(game, SWAP_WATCHERS, text);
        break;
    case FB_EVENT_STORE_FAILED:
    case FB_EVENT_STORE_RECOVERED:
        notify(game, OPERATORS, text);
        break;
    default:
        break;
    }
}

/* -------------------------------------------------------------------------------------------------
 * The tick. */

/* Reports when saving falls behind or catches up. A failing store has been reported already. */
static void watch_saving(struct game *game)
{
    struct fb_overdue overdue = fb_world_overdue(game->world);
    if (game->saving_is_overdue == (overdue.cause != NULL))
        return;
    game->saving_is_overdue = overdue.cause != NULL;
    if (overdue.cause && fb_world_stats(game->world)->store_failing)
        return;
    char text[256] = "saving has caught up";
    if (overdue.cause)
        snprintf(text, sizeof text,
                 "saving is overdue, so a crash would lose more than promised: %s", overdue.cause);
    log_write(game->log, overdue.cause ? LOG_ERROR : LOG_INFO, "%s", text);
    notify(game, OPERATORS, text);
}

/* A guest who has packed things but no player was cut off while it had no body. Each such guest is
 * logged in just long enough to leave, because leaving is what drops a guest's things. */
static void see_off_guests(struct game *game, const char *cause)
{
    game->guest_left_bodiless = false;
    struct character *character, *next;
    HASH_ITER (hh, game->characters.by_key, character, next) {
        bool is_cut_off =
            character_is_guest(character) && !character->player && character->packed.length > 0;
        struct player *player = is_cut_off ? game_join(game, NULL, NULL, cause) : NULL;
        if (player) {
            login_as(player, character);
            player_end_input(player);
        }
    }
}

void game_tick(struct game *game, struct fb_time now)
{
    game->now = now;
    game->stats.ticks++;
    watch_saving(game);
    login_expire(game);
    login_choose_checks(game);
    countdown_tick(game);
    if (game->guest_left_bodiless)
        see_off_guests(game, "a reset");
    queue_wake(game, &game->for_tick);
    scheduler_tick(game);
    queue_wake(game, &game->for_poll);
}

void game_poll(struct game *game)
{
    fbi_workers_collect(game->helper, UINT32_MAX);
    queue_run(game);
    if (game->maps_arrived) {
        game->maps_arrived = false;
        queue_wake(game, &game->for_poll);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Opening and closing. */

bool game_configure(struct game *game, const struct game_settings *settings)
{
    struct fb_site *start = fb_world_site(game->world, NULL, settings->start_map);
    if (!start)
        return false;
    game->start = (struct fb_place){start, settings->start_x, settings->start_y};
    game->login_timeout = settings->login_timeout;
    game->monsters = settings->monsters;
    game->gates_need_signals = settings->gates_need_signals;
    game->animations = settings->animations;
    snprintf(game->token, sizeof game->token, "%s", settings->token);
    return true;
}

void game_see_off_stored_guests(struct game *game)
{
    see_off_guests(game, "a crash");

    /* A load may have to wait for a reset, which takes a few ticks to commit. If the store cannot
     * be written, the remaining guests leave once it can. */
    for (int round = 0; round < 16 && game->players; round++) {
        fb_world_tick(game->world, game->now);
        fb_world_settle(game->world);
        queue_wake(game, &game->for_poll);
    }
}

struct game *game_open(struct fb_world *world, const struct game_settings *settings,
                       const struct game_host *host, struct log *log, struct fb_time now,
                       struct fb_error *error)
{
    struct game *game = calloc(1, sizeof *game);
    if (!game) {
        fb_fail_memory(error);
        return NULL;
    }
    *game = (struct game){.world = world,
                          .host = *host,
                          .log = log,
                          .now = now,
                          .started = now.monotonic,
                          .dice = {(uint64_t)now.wall},
                          .characters = {.world = world, .log = log}};
    game->summaries = summaries_create(fb_world_archetypes(world), SIZE_MAX);

    /* One thread, because each hash takes 64 MiB while it is being worked out. */
    bool ok =
        (sodium_init() >= 0 || fb_fail(error, FB_IO, "libsodium cannot start")) &&
        ((game->summaries && game_configure(game, settings)) || fb_fail_memory(error)) &&
        (game->helper = fbi_workers_start(1, "fb-password", host->wake, host->context, error)) &&
        characters_read(&game->characters, error);
    if (ok)
        return game;
    game_free(game);
    return NULL;
}

void game_dismiss_all(struct game *game)
{
    while (game->shells) {
        if (!game->shells->has_stopped_server)
            player_say(game->shells, TONE_REFUSAL, "The server is shutting down.");
        player_drop(game->shells);
    }
    while (game->logging_in || game->players) {
        struct player *player = game->players ? game->players : game->logging_in;
        player_say(player, TONE_NOTICE, "The server is shutting down.");
        player_drop(player);
    }
    while (fbi_workers_wait(game->helper))
        fbi_workers_collect(game->helper, UINT32_MAX);
}

void game_free(struct game *game)
{
    if (!game)
        return;
    fbi_workers_stop(game->helper);
    trial_free(game);
    actors_free(game);
    effects_free(game);
    characters_free(&game->characters);
    summaries_free(game->summaries);
    free(game);
}

void game_renew_bodies(struct game *game)
{
    struct player *player;
    DL_FOREACH (game->players, player)
        character_renew_body(&game->characters, player->character);
}
