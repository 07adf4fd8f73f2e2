#include "server/rules/travel.h"

#include <firebreak/lifetime.h>

#include "server/player/holds.h"
#include "server/rules/destination.h"
#include "server/rules/dungeon.h"
#include "server/rules/move.h"
#include "server/rules/shop.h"
#include "server/rules/speech.h"
#include "server/rules/steps.h"

#include <stdlib.h>
#include <string.h>

/* How far from a blocked square an arrival looks for a free one. */
enum { ELBOW_ROOM = 3 };

static bool is_free(struct fb_place place, const struct fb_object *body)
{
    const struct fb_map *map = fb_site_map(place.site);
    if (!fb_map_contains(map, place.x, place.y))
        return false;
    const struct fb_object *obstacle = fb_map_obstacle(map, place.x, place.y, FB_MOVE_WALK);
    return !obstacle || obstacle == body;
}

/* Whether only living things stand on the straight way from one square to another near it. */
static bool is_joined(struct fb_place from, struct fb_place to)
{
    for (;;) {
        from.x += (to.x > from.x) - (to.x < from.x);
        from.y += (to.y > from.y) - (to.y < from.y);
        if (from.x == to.x && from.y == to.y)
            return true;
        if (is_walled(from))
            return false;
    }
}

/* Prefers the nearest free square that no wall parts from the target. If there is none it takes the
 * target itself, or, if the target is inside a wall, the nearest free square beyond that wall. */
static struct fb_place find_room(struct fb_place target, const struct fb_object *body)
{
    enum { BEHIND_A_WALL = 100 }; /* Further than any other. */
    if (is_free(target, body))
        return target;
    struct fb_place best = target;
    int nearest = is_walled(target) ? INT32_MAX : BEHIND_A_WALL;
    for (int dy = -ELBOW_ROOM; dy <= ELBOW_ROOM; dy++) {
        for (int dx = -ELBOW_ROOM; dx <= ELBOW_ROOM; dx++) {
            struct fb_place place = {target.site, target.x + dx, target.y + dy};
            if (!is_free(place, body))
                continue;
            int distance = dx * dx + dy * dy + (is_joined(target, place) ? 0 : BEHIND_A_WALL);
            if (distance < nearest) {
                best = place;
                nearest = distance;
            }
        }
    }
    return best;
}

static bool is_buried(const struct arrival *arrival, struct fb_place place)
{
    return arrival->avoids_walls && !arrival->at_entrance && !arrival->exact &&
           is_walled(find_room(place, NULL));
}

static void arrive(struct player *player, struct fb_place place)
{
    struct fb_object *body = character_embody(&player->game->characters, player->character);
    if (!body) {
        player_say(player, TONE_REFUSAL, "The server cannot bring you in just now.");
        player->leaving = true;
        return;
    }
    if (player->arrival_message)
        player_say(player, TONE_READING, "%s", player->arrival_message);

    /* A stored guest must not drop things inside a wall that an edit has brought. */
    bool is_exact = player->arrival.exact && (player->front || !is_walled(place));
    struct fb_place landing = is_exact ? place : find_room(place, body);
    const struct fb_object *exit = fb_object_resolve(player->game->world, player->arrival.exit);
    if (exit && !(exit->flags & FB_OBJECT_HELD))
        dungeon_leave_way_back(player->game->world, exit, is_walled(place) ? landing : place);
    move_to(player, body, landing);
}

static struct arrival arrival_at_start(const struct game *game)
{
    return (struct arrival){
        .target = game->start, .defaults_to_entrance = true, .corner_as_last_resort = true};
}

/* The map must be in memory, because a published one may have a path that only looks private. */
static bool is_kept_out(const struct player *player, const struct fb_site *site)
{
    return player->arrival.respects_privacy && fb_site_map(site) &&
           destination_is_forbidden(player, site);
}

/* Returns whether there is somewhere else to try. */
static bool turn_back(struct player *player, const struct fb_site *culprit)
{
    struct game *game = player->game;
    const char *failure = fb_site_describe(culprit).failure;
    if (!player_body(player) &&
        (player->arrival.target.site != game->start.site || is_kept_out(player, culprit))) {
        player_say(player, TONE_NOTICE,
                   "The map that you were on is closed; you are back at the start.");
        player->arrival = arrival_at_start(game);
        return true;
    }
    player_say(player, TONE_REFUSAL, "You stop: the way is closed.%s",
               is_kept_out(player, culprit) ? " That map is another player's own."
               : fb_site_lifetime(culprit) == FB_LIFETIME_LEVEL
                   ? " Its dungeon cannot be made; the server's log says why."
                   : "");
    if (player->is_operator)
        player_say(player, TONE_NOTICE, "%s",
                   failure ? failure : "The enter square is off the map.");
    player->leaving = !player_body(player);
    return false;
}

static enum progress travel(struct player *player)
{
    struct arrival *arrival = &player->arrival;
    for (;;) {
        /* Held even if it is here already: it must not leave while one of its tiles is awaited. */
        site_set_hold(&player->needed, arrival->target.site);
        struct fb_place place = arrival->target;
        const struct fb_map *map = fb_site_map(place.site);
        if (map && (arrival->at_entrance || (arrival->defaults_to_entrance && place.x < 0)))
            place.x = map->enter_x;
        if (map && (arrival->at_entrance || (arrival->defaults_to_entrance && place.y < 0)))
            place.y = map->enter_y;

        enum fb_reach reach;
        if (player_resolve(player, &place, &reach) != DONE)
            return WHEN_READY;
        if (is_kept_out(player, place.site)) {
            if (turn_back(player, place.site))
                continue;
        } else if (reach == FB_REACHED && !is_buried(arrival, place)) {
            arrive(player, place);
        } else if (map && !arrival->at_entrance) {
            arrival->at_entrance = true;
            arrival->exact = false;
            continue;
        } else if (map && arrival->corner_as_last_resort) {
            arrive(player, (struct fb_place){arrival->target.site, 0, 0});
        } else if (turn_back(player, place.site)) {
            continue;
        }
        return DONE;
    }
}

void travel_begin(struct player *player, struct arrival arrival)
{
    free(player->arrival_message);
    player->arrival_message = NULL;
    player->arrival = arrival;
    player_begin(player, travel);
    player_expect_view(player);

    /* The player's turn may be ticks away, and a level that ended meanwhile would be freed. */
    site_set_hold(&player->needed, arrival.target.site);
}

bool travel_is_under_way(const struct player *player)
{
    return player->activity == travel;
}

void travel_enter_world(struct player *player)
{
    struct fb_place place = player->character->place;
    if (character_missed_reset(player->character))
        player_say(player, TONE_NOTICE, "%s",
                   place.site
                       ? "This map was reset while you were away, so doors may have locked "
                         "again. If you are shut in, `recall` takes you to the start."
                       : "The dungeon that you were in was reset while you were away, and is "
                         "gone. You are at the start, where `recall` also takes you.");

    /* A stored guest comes back only to drop things, and drops them just where it stood. */
    travel_begin(player, place.site ? (struct arrival){.target = place,
                                                       .corner_as_last_resort = true,
                                                       .exact = !player->front,
                                                       .respects_privacy = player->front != NULL}
                                    : arrival_at_start(player->game));
}

void travel_to_start(struct player *player)
{
    /* This way out of a shop crosses no mat. */
    if (player_body(player))
        shop_settle(player);
    travel_begin(player, arrival_at_start(player->game));
}

void travel_by_exit(struct player *player, const struct fb_object *exit)
{
    struct arrival arrival = destination_open(player, exit);
    if (!arrival.target.site)
        return;
    arrival.respects_privacy = true;
    arrival.exit = fb_object_handle(player->game->world, (struct fb_object *)exit);
    travel_begin(player, arrival);

    /* A dungeon's exit has parameters in place of a message, and one that talks has answers. */
    const char *message = dungeon_is_behind(exit) || speech_is_scripted(exit)
                              ? NULL
                              : fb_object_text(exit, FB_KEY_MSG);
    player->arrival_message = message ? strdup(message) : NULL;
}
