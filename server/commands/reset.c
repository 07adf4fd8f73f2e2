#include "server/commands/reset.h"

#include <firebreak/lifetime.h>

#include "server/commands/named_site.h"
#include "server/commands/trial_load.h"
#include "server/rules/travel.h"

#include <string.h>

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

/* The answer comes once it has happened, so that the next command sees the result. */
static enum progress await_departure(struct player *player)
{
    struct fb_site *site = player->subject;
    bool is_reset = player->awaited_state == FB_SITE_RESETTING;
    if (fb_site_state(site) != player->awaited_state) {
        bool came_back = !is_reset && fb_site_describe(site).holds > 0;
        player_say(player, TONE_PLAIN, "%s %s.", fb_site_path(site),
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

static void await(struct player *player, struct fb_site *site)
{
    player_set_subject(player, site);
    player->awaited_state = fb_site_state(site);
    player_begin(player, await_departure);
}

void do_swap(struct player *player, char *arguments)
{
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: swap MAP");
        return;
    }
    struct fb_site *site = named_site(player, arguments);
    if (site && fb_site_swap(site))
        await(player, site);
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

/* The activity of a player who has been lifted off a map. */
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

/* No body may be on a map that resets, so each is packed up as at a logout. Whoever has been lifted
 * comes back by travel_begin(), even if the rest cannot be. */
static bool lift_players(struct player *operator, const struct fb_site * site)
{
    struct game *game = operator->game;
    struct player *player;
    DL_FOREACH (game->players, player) {
        if (!is_in_the_way(player, site))
            continue;
        if (!character_disembody(&game->characters, player->character))
            return false;
        site_set_release(&player->in_view);
        if (player != operator)
            player_interrupt(player);
        player_begin(player, await_return);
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
    /* The hold keeps a dungeon's levels from ending under those who are in it. */
    struct site_set kept = {0};
    if (is_occupied(player->game, site))
        site_set_hold(&kept, site);
    if (kept.sites.failed || !lift_players(player, site)) {
        player_say(player, TONE_REFUSAL, "The server is out of memory.");
    } else {
        const struct fb_site *busy = never_resets(site) ? NULL : fb_site_held_in_group(site);
        if (busy)
            player_say(player, TONE_NOTICE,
                       "%s is in view, so the rest of the group stays as it is.",
                       fb_site_path(busy));
        log_write(player->game->log, LOG_INFO, "%s resets %s", player->character->name,
                  fb_site_path(site));
        fb_site_reset(site);
        if (player_body(player))
            await(player, site);
    }
    site_set_release(&kept);
}

/* Lists the maps that players must come back to. A level has no file to be broken. */
static void list_occupied(const struct game *game, const struct fb_site *site,
                          struct fb_buffer *paths)
{
    ARRAY(const struct fb_site *) listed = {0};
    const struct player *player;
    DL_FOREACH (game->players, player) {
        const struct fb_site *own = player->character->place.site;
        bool is_new = is_in_the_way(player, site) && fb_site_lifetime(own) != FB_LIFETIME_LEVEL;
        for (size_t i = 0; is_new && i < listed.count; i++)
            is_new = listed.items[i] != own;
        if (is_new) {
            array_push(&listed, own);
            fb_buffer_append(paths, fb_site_path(own), strlen(fb_site_path(own)) + 1);
        }
    }
    array_free(&listed);
}

/* The old map goes before the new one is read. So the file is tried first, or a slip in it would
 * throw everybody off, and out of the game if this is the start. */
static enum progress reset_if_sound(struct player *player)
{
    struct game *game = player->game;
    struct fb_site *site = player->subject;
    if (trial_is_running(game))
        return NEXT_TICK;
    const struct trial_result *result = trial_result(game, player->trial);
    if (!result) {
        struct fb_buffer paths = {0};
        list_occupied(game, site, &paths);
        player->trial = trial_start(game, &paths);
        if (player->trial)
            return NEXT_TICK;
        player_say(player, TONE_REFUSAL, "The server is out of memory.");
    } else if (!result->passed) {
        player_say(player, TONE_REFUSAL, "%s\n%s stays as it is.", result->error.message,
                   fb_site_path(site));
    } else if (may_reset(player)) {
        if (result->warnings.length > 0)
            player_say(player, TONE_NOTICE, "%s", fb_buffer_text(&result->warnings));
        reset_now(player, site);
    }
    return DONE;
}

/* A deadline on an untouched map means that its treasure is due to be rolled anew. */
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
    if (is_occupied(player->game, site)) {
        player_set_subject(player, site);
        player->trial = 0;
        player_begin(player, reset_if_sound);
    } else if (has_nothing_to_reset(site)) {
        player_say(player, TONE_PLAIN, "%s is not in memory and has no changes to reset.",
                   fb_site_path(site));
    } else {
        reset_now(player, site);
    }
}
