/* `swap` and `reset`: making a map leave memory, or return to its published state. */
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>

#include "common/base/workers.h"
#include "server/commands/handlers.h"
#include "server/rules/base/move.h"

#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Trial loads, which find out, off the loop, whether map files would load as they now stand. A game
 * runs one trial at a time. */

enum { MOST_WARNINGS = 10 };

struct trial_load {
    struct job job;
    const struct fb_folder *folder;
    struct fb_buffer paths;
    bool passed;
    struct fb_error error;     /* Of the first map that did not load. */
    struct fb_buffer warnings; /* The first few, a line each. */
    unsigned warning_count;
    uint64_t number;
    bool is_running;
};

static void note_warning(void *context, const struct fb_warning *warning)
{
    struct trial_load *trial = context;
    struct fb_buffer *out = &trial->warnings;
    if (++trial->warning_count <= MOST_WARNINGS)
        fb_buffer_printf(out, "%s%s%.0u: %s\n", warning->file, warning->line ? ":" : "",
                         warning->line, warning->message);
    else if (trial->warning_count == MOST_WARNINGS + 1)
        fb_buffer_puts(out, "`firebreak check` lists the other warnings.\n");
}

static bool load_each(struct fb_loader *loader, const struct fb_buffer *paths,
                      struct fb_error *error)
{
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1) {
        struct fb_map *map = fb_loader_load(loader, paths->data + at, error);
        if (!map)
            return false;
        fb_map_free(map);
    }
    return true;
}

/* A trial loads on a heap of its own, so that the world's figures do not count its maps. */
static void run_trial(struct job *job, unsigned worker UNUSED)
{
    struct trial_load *trial = CONTAINER_OF(job, struct trial_load, job);
    struct fb_error *error = &trial->error;
    struct fb_loader_options options = {.folder = trial->folder, .warnings = {note_warning, trial}};
    struct fb_loader *loader = fb_loader_open(&options, error);
    trial->passed = loader && load_each(loader, &trial->paths, error);
    fb_loader_close(loader);
    fb_buffer_free(&trial->paths);
}

static void finish_trial(struct job *job)
{
    CONTAINER_OF(job, struct trial_load, job)->is_running = false;
}

/* Starts a trial, while none is running. This takes over `paths`, in which each map path ends in a
 * NUL. Returns the trial's number, or 0 if memory ran out. */
static uint64_t trial_start(struct game *game, struct fb_buffer *paths)
{
    struct trial_load *trial = paths->failed ? NULL : malloc(sizeof *trial);
    if (!trial) {
        fb_buffer_free(paths);
        return 0;
    }
    *trial = (struct trial_load){.job = {.run = run_trial, .finish = finish_trial},
                                 .folder = game->host.folder,
                                 .paths = *paths,
                                 .number = game->trial ? game->trial->number + 1 : 1,
                                 .is_running = true};
    *paths = (struct fb_buffer){0};
    trial_free(game);
    game->trial = trial;
    fbi_workers_give(game->helper, &trial->job, LANE_URGENT);
    return trial->number;
}

void trial_free(struct game *game)
{
    if (game->trial)
        fb_buffer_free(&game->trial->warnings);
    free(game->trial);
    game->trial = NULL;
}

/* -------------------------------------------------------------------------------------------------
 * `swap` and `reset`. */

static bool never_resets(const struct fb_site *site)
{
    enum fb_lifetime lifetime = fb_site_lifetime(site);
    return lifetime == FB_LIFETIME_UNIQUE || lifetime == FB_LIFETIME_PRIVATE;
}

static const char *reset_outcome(const struct fb_site *site)
{
    return never_resets(site) ? "never resets, so it has been read again with its changes kept"
                              : "has been reset";
}

/* The activity of an operator who has asked for a swap or a reset. It answers only once that has
 * happened, so that the next command sees the result. */
static enum progress await_departure(struct player *player)
{
    struct fb_site *site = player->subject;
    bool is_reset = player->awaited_state == FB_SITE_RESETTING;
    if (fb_site_state(site) != player->awaited_state) {
        bool came_back = !is_reset && fb_site_describe(site).holds > 0;
        player_say(player, came_back ? TONE_REFUSAL : TONE_PLAIN, "%s %s.", fb_site_path(site),
                   is_reset    ? reset_outcome(site)
                   : came_back ? "is in use again"
                               : "has been swapped out");
    } else if (fb_world_stats(player->game->world)->store_failing) {
        player_say(player, TONE_REFUSAL, "%s must wait until the server can save again.",
                   fb_site_path(site));
    } else {
        return NEXT_TICK;
    }
    player_set_subject(player, NULL);
    return DONE;
}

static void begin_awaiting(struct player *player, struct fb_site *site)
{
    player_set_subject(player, site);
    player->awaited_state = fb_site_state(site);
    player->activity = await_departure;
}

void do_swap(struct player *player, char *arguments)
{
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: swap MAP");
        return;
    }
    struct fb_site *site = named_site(player, arguments);
    if (site && fb_site_swap(site))
        begin_awaiting(player, site);
    else if (site)
        player_say(player, TONE_REFUSAL, "%s is %s.", fb_site_path(site),
                   fb_site_map(site) ? "in use: a player is on it or can see it" : "not in memory");
}

/* Whether the player stands on `site`, or on a map that resets with it. */
static bool is_in_the_way(const struct player *player, const struct fb_site *site)
{
    if (!player_body(player))
        return false;
    const struct fb_site *own = player->character->place.site;
    const char *group = fb_site_reset_group(site), *own_group = fb_site_reset_group(own);
    return own == site || (group && own_group && strcmp(group, own_group) == 0 &&
                           !never_resets(site) && !never_resets(own));
}

static bool is_occupied(const struct game *game, const struct fb_site *site)
{
    const struct player *player;
    DL_FOREACH (game->players, player)
        if (is_in_the_way(player, site))
            return true;
    return false;
}

/* The activity of a player who has been lifted off a map that is being reset. */
static enum progress await_return(struct player *player)
{
    struct game *game = player->game;
    struct fb_place place = player->character->place;
    site_set_hold(&player->needed, place.site);
    if (fb_site_state(place.site) == FB_SITE_RESETTING) {
        if (!fb_world_stats(game->world)->store_failing || place.site == game->start.site)
            return NEXT_TICK;
        player_say(player, TONE_NOTICE,
                   "%s is closed until the server can save again; you are back at the start.",
                   fb_site_path(place.site));
        travel_to_start(player);
        return DONE;
    }

    if (player->is_operator)
        player_say(player, TONE_PLAIN, "%s %s.", fb_site_path(place.site),
                   reset_outcome(place.site));
    else
        player_say(player, TONE_NOTICE, "An operator has %s. If you are shut in, type `recall`.",
                   never_resets(place.site) ? "updated this map" : "reset this map");
    travel_begin(player, (struct arrival){.target = place,
                                          .exact = player->is_ghost,
                                          .avoids_walls = true,
                                          .corner_as_last_resort = true});
    return DONE;
}

/* No body may be on a map that resets, so each is packed up as at a logout. Returns false if memory
 * ran out. The players who had been lifted by then still come back, by await_return(). */
static bool lift_players(struct player *resetter, const struct fb_site *site)
{
    struct game *game = resetter->game;
    struct player *player;
    DL_FOREACH (game->players, player) {
        if (!is_in_the_way(player, site))
            continue;
        if (!character_disembody(&game->characters, player->character))
            return false;
        site_set_release(&player->in_view);
        if (player != resetter)
            player_interrupt(player);
        player->activity = await_return;
    }
    return true;
}

static bool may_reset(struct player *player)
{
    bool failing = fb_world_stats(player->game->world)->store_failing;
    if (failing)
        player_say(player, TONE_REFUSAL, "Nothing can be reset until the server can save again.");
    return !failing;
}

static void reset_now(struct player *player, struct fb_site *site)
{
    /* The hold keeps a dungeon's levels from ending while their players are lifted off. */
    struct site_set kept = {0};
    if (is_occupied(player->game, site))
        site_set_hold(&kept, site);
    if (kept.sites.failed || !lift_players(player, site)) {
        player_say_out_of_memory(player);
    } else {
        const struct fb_site *busy = never_resets(site) ? NULL : fb_site_held_in_group(site);
        if (busy)
            player_say(player, TONE_NOTICE,
                       "%s is in view, so the rest of the group stays as it is.",
                       fb_site_path(busy));
        log_write(player->game->log, LOG_INFO, "%s resets %s", player_name(player),
                  fb_site_path(site));
        fb_site_reset(site);
        if (player->activity != await_return)
            begin_awaiting(player, site);
    }
    site_set_release(&kept);
}

static void list_path(const struct fb_site *site, struct fb_buffer *paths)
{
    if (fb_site_lifetime(site) != FB_LIFETIME_LEVEL)
        fb_buffer_append(paths, fb_site_path(site), strlen(fb_site_path(site)) + 1);
}

/* Lists the path of `site`, and those of the other maps that players must come back to. Levels are
 * left out, because they have no file that could be broken. */
static void list_for_trial(const struct game *game, const struct fb_site *site,
                           struct fb_buffer *paths)
{
    list_path(site, paths);
    ARRAY(const struct fb_site *) listed = {0};
    const struct player *player;
    DL_FOREACH (game->players, player) {
        const struct fb_site *own = player->character->place.site;
        bool is_new = own != site && is_in_the_way(player, site);
        for (size_t i = 0; is_new && i < listed.count; i++)
            is_new = listed.items[i] != own;
        if (is_new) {
            array_push(&listed, own);
            list_path(own, paths);
        }
    }
    array_free(&listed);
}

/* A reset frees the old map before it reads the file again. So the file is given a trial load
 * first. Otherwise a mistake in it would close the map and throw everybody off it, and out of the
 * game if it is the start map. */
static enum progress reset_if_sound(struct player *player)
{
    struct game *game = player->game;
    struct fb_site *site = player->subject;
    const struct trial_load *trial = game->trial;
    if (trial && trial->is_running)
        return NEXT_TICK;
    if (!trial || trial->number != player->trial) {
        struct fb_buffer paths = {0};
        list_for_trial(game, site, &paths);
        player->trial = trial_start(game, &paths);
        if (player->trial)
            return NEXT_TICK;
        player_say_out_of_memory(player);
    } else if (!trial->passed) {
        player_say(player, TONE_REFUSAL, "%s\n%s stays as it is.", trial->error.message,
                   fb_site_path(site));
    } else if (may_reset(player)) {
        if (trial->warnings.length > 0)
            player_say(player, TONE_NOTICE, "%s", fb_buffer_text(&trial->warnings));
        reset_now(player, site);
    }
    return DONE;
}

/* An untouched map that has a reset deadline still has something to reset: its treasure is rolled
 * anew. */
static bool has_nothing_to_reset(const struct fb_site *site)
{
    struct fb_site_info info = fb_site_describe(site);
    return !fb_site_map(site) && !info.changed && info.resets_in == FB_NEVER &&
           !fb_site_reset_group(site);
}

void do_reset(struct player *player, char *arguments)
{
    struct fb_site *site = named_site(player, arguments);
    if (!site || !may_reset(player))
        return;
    if (!is_occupied(player->game, site) && has_nothing_to_reset(site)) {
        remark_if_map_exists(player, site, "is not in memory and has no changes to reset.");
        return;
    }
    player_set_subject(player, site);
    player->trial = 0;
    player->activity = reset_if_sound;
}
