/* Going straight to another place: by an exit, by `goto`, or on logging in.
 *
 * travel_by_exit() works out where an exit leads, which may open a level of a random dungeon. The
 * activity travel() then holds that map until it is in memory, chooses a square to land on, and
 * calls move_to(). If the destination fails, it falls back on the map's entrance, and for a player
 * who is logging in, on the start. */
#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/base/hash.h"
#include "server/rules/base/behaviour.h"
#include "server/rules/base/move.h"
#include "server/view/things.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The exits of random dungeons.
 *
 * A level is found by the square and the parameters of the exit that leads to it. The exit itself
 * never changes, so it leaves nothing in the store, and players share the level even across a reset
 * of the exit's map. Each `exit` here is a head that is on a map. */

struct level_key {
    char text[FB_MAX_PATH + 2 * sizeof "-32768" + sizeof "0123456789abcdef"];
};

static struct level_key level_key_of(const struct fb_object *exit)
{
    const char *parameters = fb_object_text(exit, FB_KEY_MSG);
    uint64_t hash = parameters ? XXH3_64bits(parameters, strlen(parameters)) : 0;
    struct level_key key;
    snprintf(key.text, sizeof key.text, "%d %d %" PRIx64 " %s", exit->x, exit->y, hash,
             exit->map->path);
    return key;
}

static bool dungeon_is_behind(const struct fb_object *exit)
{
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    return target && strncmp(target, FB_DUNGEON_PATH, strlen(FB_DUNGEON_PATH)) == 0;
}

/* The level behind a dungeon's exit, or NULL if none is open. */
static struct fb_site *dungeon_find_level(const struct fb_world *world,
                                          const struct fb_object *exit)
{
    return fb_world_find_level(world, level_key_of(exit).text);
}

static struct fb_site *open_level(struct fb_world *world, const struct fb_object *exit,
                                  struct fb_error *error)
{
    struct fb_dungeon_level level;
    if (!fb_dungeon_describe(fb_object_text(exit, FB_KEY_MSG), exit->map->path, exit->x, exit->y,
                             &level, error))
        return NULL;
    struct fb_site *origin = fb_map_site(exit->map);
    struct level_key key = level_key_of(exit);
    struct fb_site *site = fb_world_open_level(
        world, &(struct fb_level){
                   .key = key.text,
                   .name = level.name,
                   .parameters = fb_buffer_text(&level.parameters),
                   .beside = fb_site_lifetime(origin) == FB_LIFETIME_LEVEL ? origin : NULL,
               });
    fb_buffer_free(&level.parameters);
    if (!site)
        fb_fail_memory(error);
    return site;
}

/* Finds the level behind a dungeon's exit, or opens one. If it cannot, it tells the player why and
 * returns NULL. */
static struct fb_site *dungeon_open_level(struct player *player, const struct fb_object *exit)
{
    struct game *game = player->game;
    struct fb_error error;
    struct fb_site *site = dungeon_find_level(game->world, exit);
    if (site || (site = open_level(game->world, exit, &error)))
        return site;
    log_write(game->log, LOG_WARNING, "cannot make the dungeon behind %s %d,%d: %s",
              exit->map->path, exit->x, exit->y, error.message);
    player_say(player, TONE_REFUSAL, "You stop: the way is closed. Its dungeon cannot be made: %s.",
               error.message);
    return NULL;
}

static bool dungeon_is_way_back(const struct fb_object *exit)
{
    return fb_object_custom(exit, FB_DUNGEON_ENTRANCE) != NULL;
}

/* Returns the path in a way back's `X Y PATH`. */
static const char *parse_entrance(const char *entrance, int *x, int *y)
{
    char *rest;
    *x = (int16_t)strtol(entrance, &rest, 10);
    *y = (int16_t)strtol(rest, &rest, 10);
    return rest + strspn(rest, " ");
}

/* For a way back whose level has ended, returns the place where the dungeon was entered. For any
 * other exit, the site that it returns is NULL. */
static struct fb_place dungeon_way_out(struct fb_world *world, const struct fb_object *exit)
{
    const char *entrance = fb_object_custom(exit, FB_DUNGEON_ENTRANCE);
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    struct fb_site *site = entrance && target ? fb_world_find_site(world, NULL, target) : NULL;
    if (!entrance || (site && fb_site_lifetime(site) == FB_LIFETIME_LEVEL))
        return (struct fb_place){0};
    int x, y;
    const char *path = parse_entrance(entrance, &x, &y);
    return (struct fb_place){fb_world_site(world, NULL, path), x, y};
}

static struct fb_object *way_back_on(const struct fb_map *map, int x, int y)
{
    struct fb_object *object = fb_map_contains(map, x, y) ? fb_map_top(map, x, y) : NULL;
    while (object && !dungeon_is_way_back(object))
        object = object->below;
    return object;
}

/* A level is entered on its way back, which records where the whole dungeon is entered. */
const char *travel_dungeon_entrance(const struct fb_map *level, int *x, int *y)
{
    const struct fb_object *way = way_back_on(level, level->enter_x, level->enter_y);
    return way ? parse_entrance(fb_object_custom(way, FB_DUNGEON_ENTRANCE), x, y) : NULL;
}

/* If `exit` leads from a dungeon's last level to its `final_map`, puts a way back to that level at
 * `place`. It replaces any earlier way back on that square. */
static void dungeon_leave_way_back(struct fb_world *world, const struct fb_object *exit,
                                   struct fb_place place)
{
    const struct fb_map *level = exit->map;
    const struct fb_object *model = fb_object_custom(exit, FB_DUNGEON_WAY_BACK)
                                        ? way_back_on(level, level->enter_x, level->enter_y)
                                        : NULL;
    struct fb_object *way_back = model ? fb_object_copy(world, model) : NULL;
    if (!way_back)
        return;
    if (!fb_object_set(world, way_back, FB_KEY_SLAYING, level->path) ||
        !object_set_number(world, way_back, FB_KEY_HP, exit->x) ||
        !object_set_number(world, way_back, FB_KEY_SP, exit->y)) {
        fb_object_destroy(world, way_back);
        return;
    }

    struct fb_map *map = fb_site_map(place.site);
    struct fb_object *earlier = way_back_on(map, place.x, place.y);
    if (earlier)
        fb_object_destroy(world, earlier);
    fb_object_put(world, way_back, map, place.x, place.y);
}

/* -------------------------------------------------------------------------------------------------
 * Where an exit or a teleporter leads. */

#define WAY_IS_CLOSED "You stop: the way is closed."

/* Whether the map is the private copy of somebody else, and the player is no operator. Until a map
 * has been loaded, it is judged by its path. */
static bool destination_is_forbidden(const struct player *player, const struct fb_site *site)
{
    char owner[FB_MAX_PATH];
    return !player->is_operator && fb_site_lifetime(site) == FB_LIFETIME_PRIVATE &&
           fb_path_split_private(fb_site_path(site), owner) &&
           (strcmp(owner, player->character->name) != 0 || character_is_guest(player->character));
}

/* A template map is Crossfire's lasting copy of a map, which all players share. */
static bool is_template(const char *target)
{
    return strncmp(target, "/@", 2) == 0;
}

static bool leads_to_private_copy(const struct fb_object *exit)
{
    return fb_object_is(exit, FB_TRAIT_UNIQUE);
}

/* Sets `path` to the map that an exit names. Only a `unique` exit leads to a private copy, so
 * inside a copy a relative path is taken from the original map. The exception is a relative path
 * that names the map itself, which stays in the copy. */
static bool resolve_exit_path(const struct player *player, const struct fb_object *exit,
                              const char *target, char path[FB_MAX_PATH])
{
    const struct fb_site *site = fb_map_site(exit->map);
    const char *here = fb_site_path(site);
    const char *original =
        fb_site_lifetime(site) == FB_LIFETIME_PRIVATE ? fb_path_split_private(here, NULL) : here;
    char named[FB_MAX_PATH];
    if (!fb_path_resolve(original, target, named))
        return false;
    if (leads_to_private_copy(exit))
        return fb_path_make_private(player->character->name, named, path);
    stpcpy(path, target[0] != '/' && strcmp(named, original) == 0 ? here : named);
    return true;
}

/* An exit's `hp` and `sp` are its target's x and y. If both are -1 they mean the entrance, but a
 * single -1 counts as 0. */
static struct arrival arrival_by(const struct fb_object *exit, struct fb_site *site)
{
    int x = (int)fb_object_int(exit, FB_KEY_HP), y = (int)fb_object_int(exit, FB_KEY_SP);
    return (struct arrival){.target = {site, x == -1 ? 0 : x, y == -1 ? 0 : y},
                            .at_entrance = x == -1 && y == -1};
}

static struct arrival refuse_exit(struct player *player, const char *why)
{
    player_say(player, TONE_REFUSAL, "%s", why);
    return (struct arrival){0};
}

/* Where `exit`, a head on a map, takes this player. It opens a dungeon's level if it must. If the
 * exit leads nowhere, the player is told why and the target's site is NULL. */
static struct arrival destination_open(struct player *player, const struct fb_object *exit)
{
    struct fb_world *world = player->game->world;
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    if (dungeon_is_behind(exit))
        return (struct arrival){.target = {dungeon_open_level(player, exit), 0, 0},
                                .at_entrance = true,
                                .corner_as_last_resort = true};
    if (!target)
        return refuse_exit(player, WAY_IS_CLOSED);
    if (is_template(target))
        return refuse_exit(player, WAY_IS_CLOSED
                           " It leads to a template map, and this server does not make those.");
    if (leads_to_private_copy(exit) && character_is_guest(player->character))
        return refuse_exit(player,
                           "You stop: this way leads to a place of your own, and a guest has "
                           "none. To take a name, quit and log in with one.");

    struct fb_place entrance = dungeon_way_out(world, exit);
    if (entrance.site)
        return (struct arrival){.target = entrance};
    char path[FB_MAX_PATH];
    struct fb_site *site =
        resolve_exit_path(player, exit, target, path) ? fb_world_site(world, NULL, path) : NULL;
    return site ? arrival_by(exit, site) : refuse_exit(player, WAY_IS_CLOSED);
}

struct fb_site *destination_foresee(const struct player *player, const struct fb_object *exit)
{
    struct fb_world *world = player->game->world;
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    char path[FB_MAX_PATH];
    if (dungeon_is_behind(exit))
        return dungeon_find_level(world, exit);
    if (!target || is_template(target) || !resolve_exit_path(player, exit, target, path))
        return NULL;
    struct fb_site *site = leads_to_private_copy(exit) || dungeon_is_way_back(exit)
                               ? fb_world_find_site(world, NULL, path)
                               : fb_world_site(world, NULL, path);
    return site && fb_site_lifetime(site) != FB_LIFETIME_GONE &&
                   !destination_is_forbidden(player, site)
               ? site
               : NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Arriving. */

/* How far from a blocked square an arrival looks for a free one. */
enum { ELBOW_ROOM = 3 };

static bool is_free_for(struct fb_place place, const struct fb_object *body)
{
    const struct fb_map *map = fb_site_map(place.site);
    if (!fb_map_contains(map, place.x, place.y))
        return false;
    const struct fb_object *obstacle = fb_map_obstacle(map, place.x, place.y, FB_MOVE_WALK);
    return !obstacle || obstacle == body;
}

/* Whether no wall stands on the straight line between two squares that are near each other. */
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

/* The square to land on. That is `target` if it is free, or else the nearest free square with no
 * wall in between. Failing that it is `target` after all, unless that is inside a wall: then a free
 * square beyond a wall will do. */
static struct fb_place find_room(struct fb_place target, const struct fb_object *body)
{
    enum { BEHIND_A_WALL = 100 }; /* More than any distance within ELBOW_ROOM. */
    if (is_free_for(target, body))
        return target;
    struct fb_place best = target;
    int nearest = is_walled(target) ? INT32_MAX : BEHIND_A_WALL;
    for (int dy = -ELBOW_ROOM; dy <= ELBOW_ROOM; dy++) {
        for (int dx = -ELBOW_ROOM; dx <= ELBOW_ROOM; dx++) {
            struct fb_place place = {target.site, target.x + dx, target.y + dy};
            if (!is_free_for(place, body))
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

    /* A guest who is brought back to drop things must not drop them inside a wall that an edit of
     * the map has added. */
    bool is_exact = player->arrival.exact && (player->front || !is_walled(place));
    struct fb_place landing = is_exact ? place : find_room(place, body);
    const struct fb_object *exit = fb_object_resolve(player->game->world, player->arrival.exit);
    if (exit && !(exit->flags & FB_OBJECT_HELD))
        dungeon_leave_way_back(player->game->world, exit, is_walled(place) ? landing : place);
    character_note_journey(player->character, landing.site, exit != NULL);
    move_to(player, body, landing);
}

static struct arrival arrival_at_start(const struct game *game)
{
    return (struct arrival){
        .target = game->start, .defaults_to_entrance = true, .corner_as_last_resort = true};
}

/* This judges only a map that is in memory, because a published map may have a path that only looks
 * private. */
static bool is_kept_out(const struct player *player, const struct fb_site *site)
{
    return player->arrival.respects_privacy && fb_site_map(site) &&
           destination_is_forbidden(player, site);
}

/* The journey has failed because of `culprit`. Tells the player, and returns whether
 * `player->arrival` now has somewhere else to try. */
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
        /* The target is held even if it is in memory: it must not leave while a tile beside it is
         * awaited. */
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

/* -------------------------------------------------------------------------------------------------
 * Setting out. */

void shop_settle(struct player *player)
{
    struct fb_object *body = player_body(player);
    size_t settled = 0;

    /* Reading an attribute is slow, and a huge pack is mostly runs of one kind, so the last kind
     * that was found to be paid for is skipped. */
    const struct fb_kind *paid = NULL;
    for (struct fb_object *each = body; (each = fb_object_walk(body, each));) {
        if (each->kind != paid && thing_is_unpaid(each))
            settled += fb_object_set(player->game->world, each, FB_KEY_UNPAID, "0");
        else
            paid = each->kind;
    }
    if (settled == 0)
        return;
    character_changed(&player->game->characters, player->character);
    player_say(player, TONE_PLAIN, "The shop asks no price. The goods are yours.");
}

void travel_begin(struct player *player, struct arrival arrival)
{
    free(player->arrival_message);
    player->arrival_message = NULL;
    player->arrival = arrival;
    player->activity = travel;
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

    /* A guest with no front end comes back only to drop things, and drops them exactly where it
     * stood. */
    travel_begin(player, place.site ? (struct arrival){.target = place,
                                                       .corner_as_last_resort = true,
                                                       .exact = !player->front,
                                                       .respects_privacy = player->front != NULL}
                                    : arrival_at_start(player->game));
}

void travel_to_start(struct player *player)
{
    /* `recall` and defeat leave a shop without crossing its mat. */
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

    /* The `msg` of a dungeon's exit holds parameters, and that of an exit that talks holds answers.
     * Neither is shown. */
    const char *message = dungeon_is_behind(exit) || thing_has_dialogue(exit)
                              ? NULL
                              : fb_object_text(exit, FB_KEY_MSG);
    player->arrival_message = message ? strdup(message) : NULL;
}
