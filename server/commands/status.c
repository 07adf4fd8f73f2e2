/* `status`, whose counters the dashboard and the metrics show too. */
#include "server/commands/status.h"

#include <firebreak/backend.h>

#include "server/base/system.h"
#include "server/commands/handlers.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { GAUGE = false, COUNTER = true };

void game_status(const struct game *game, struct game_status *status)
{
    const struct fb_world_stats *world = fb_world_stats(game->world);
    struct fb_overdue overdue = fb_world_overdue(game->world);
    size_t heaps = 0;
    while (fb_world_heap(game->world, heaps))
        heaps++;
    const struct figure figures[] = {
        {"heaps", "Heaps in use or draining.", GAUGE, heaps},
        {"uptime_s", "Seconds since the server started.", GAUGE,
         (uint64_t)(game->now.monotonic - game->started) / 1000},
        {"ticks", "Ticks run.", COUNTER, game->stats.ticks},
        {"players", "Players logged in.", GAUGE, game->stats.players},
        {"objects", "Objects on the maps in memory.", GAUGE, world->objects},
        {"map_bytes", "Bytes that the maps in memory asked for.", GAUGE, world->bytes},
        {"max_map_bytes", "The limit on those that swap.max_memory sets, or 0.", GAUGE,
         game->stats.max_map_bytes},
        {"maps_resident", "Maps in memory.", GAUGE, world->maps_resident},
        {"actors", "Monsters, generators and teleporters near players.", GAUGE, game->stats.actors},
        {"chasing", "Monsters that are after a player.", GAUGE, game->stats.chasing},
        {"loads", "Maps loaded.", COUNTER, world->loads},
        {"loads_failed", "Loads that failed.", COUNTER, world->loads_failed},
        {"swaps_timeout", "Maps swapped out by their timeout.", COUNTER,
         world->swaps[FB_SWAP_TIMEOUT]},
        {"swaps_forced", "Maps swapped out early by a limit.", COUNTER,
         world->swaps[FB_SWAP_LIMIT]},
        {"swaps_requested", "Maps swapped out by an operator.", COUNTER,
         world->swaps[FB_SWAP_REQUEST]},
        {"resets", "Maps reset.", COUNTER, world->resets},
        {"prefetches", "Loads begun ahead of need.", COUNTER, world->prefetches},
        {"prefetch_hits", "Prefetched maps that were ready when needed.", COUNTER,
         world->prefetch_hits},
        {"prefetch_misses", "Maps that were not ready when needed.", COUNTER,
         world->prefetch_misses},
        {"prefetch_wasted", "Prefetched maps that left unused.", COUNTER, world->prefetch_wasted},
        {"steps", "Steps that players took.", COUNTER, game->stats.steps},
        {"crossings", "Tile edges that players crossed.", COUNTER, game->stats.crossings},
        {"crossings_delayed", "Crossings that waited for the tile.", COUNTER,
         game->stats.crossings_delayed},
        {"checkpoints", "Checkpoints committed.", COUNTER, world->checkpoints},
        {"checkpoints_failed", "Commits that failed.", COUNTER, world->checkpoints_failed},
        {"saving_overdue_s", "Seconds that saving is behind its promise, or 0.", GAUGE,
         (uint64_t)overdue.milliseconds / 1000},
        {"releases", "Times that unused memory was given back.", COUNTER, world->releases},
    };
    static_assert(sizeof figures <= sizeof status->figures, "each figure needs room");
    status->backend = fb_heap_backend(fb_world_heap(game->world, 0))->name;
    status->store_failing = world->store_failing;
    status->overdue = overdue;
    status->loads = game->stats.loads;
    status->waits = game->stats.waits;
    status->count = COUNT_OF(figures);
    memcpy(status->figures, figures, sizeof figures);
}

json_t *game_status_json(const struct game_status *status, size_t resident_bytes)
{
    const char *store = status->store_failing   ? "failing"
                        : status->overdue.cause ? "overdue"
                                                : "ok";
    json_t *json = json_pack("{s:s, s:s, s:I}", "backend", status->backend, "store", store,
                             "rss_bytes", (json_int_t)resident_bytes);
    for (size_t i = 0; i < status->count; i++)
        json_object_set_new(json, status->figures[i].name,
                            json_integer((json_int_t)status->figures[i].value));
    return json;
}

const char *site_state_name(enum fb_site_state state, bool is_held, bool is_changed)
{
    const char *const names[] = {
        [FB_SITE_ABSENT] = is_changed ? "stored" : "absent",
        [FB_SITE_LOADING] = "loading",
        [FB_SITE_RESIDENT] = is_held ? "in use" : "idle",
        [FB_SITE_LEAVING] = "leaving",
        [FB_SITE_RESETTING] = "resetting",
        [FB_SITE_FAILED] = "failed",
    };
    return names[state];
}

void game_each_player(const struct game *game,
                      void (*visit)(void *context, const struct character *character),
                      void *context)
{
    const struct player *player;
    DL_FOREACH (game->players, player)
        if (player->in_view.sites.count > 0)
            visit(context, player->character);
}

void do_status(struct player *player, char *arguments)
{
    if (*arguments && strcasecmp(arguments, "json") != 0) {
        player_say(player, TONE_REFUSAL, "Usage: status [json]");
        return;
    }
    struct game_status status;
    game_status(player->game, &status);
    json_t *json = game_status_json(&status, system_resident_bytes()), *value;
    const char *name;
    if (*arguments) {
        char *line = json_dumps(json, 0);
        player_say(player, TONE_PLAIN, "%s", line ? line : "{}");
        free(line);
    } else {
        json_object_foreach (json, name, value) {
            if (json_is_string(value))
                player_say(player, TONE_PLAIN, "%-19s %s", name, json_string_value(value));
            else
                player_say(player, TONE_PLAIN, "%-19s %lld", name, json_integer_value(value));
        }
    }
    json_decref(json);
}
