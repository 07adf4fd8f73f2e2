/* Becoming an operator, and the operator's commands that change things. */
#include <firebreak/backend.h>
#include <firebreak/lifetime.h>
#include <firebreak/loader.h>

#include "common/base/workers.h"
#include "server/base/name.h"
#include "server/base/text.h"
#include "server/commands/handlers.h"
#include "server/rules/base/actors.h"
#include "server/rules/base/move.h"
#include "server/rules/items/items.h"
#include "server/view/things.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Finding the map that an operator names. */

/* Whether the map is in memory and has this title. Many of Crossfire's maps have their file's name
 * for a title. Such a title does not count, because it is also a relative path. */
static bool has_title(const struct fb_site *site, const char *title)
{
    const struct fb_map *map = fb_site_map(site);
    return map && name_is_same(map->name, title) &&
           !name_is_same(strrchr(fb_site_path(site), '/') + 1, title);
}

/* Only a map that has been loaded can have been shown, so this needs no disk. */
static bool may_have_been_shown(const struct fb_site *site)
{
    return fb_site_describe(site).load_ns > 0 && !fb_site_describe(site).failure;
}

/* The map whose path or title is shown as `name`, if exactly one is, and else NULL. A path wins
 * over a title. Only a title or an unusual path needs a scan of the sites. */
static struct fb_site *shown_site(const struct player *player, const char *name)
{
    const struct fb_world *world = player->game->world;
    char path[FB_MAX_PATH];
    if (!fb_path_resolve(fb_site_path(player->character->place.site), name, path))
        return NULL;
    if (name[0] == '/' && name_is_unambiguous(path)) {
        struct fb_site *site = fb_world_find_site(world, NULL, path);
        return site && may_have_been_shown(site) ? site : NULL;
    }

    struct fb_site *by_path = NULL, *by_title = NULL;
    size_t paths = 0, titles = 0;
    for (struct fb_site *site = NULL; (site = fb_world_next_site(world, site));) {
        if (name_is_shown_as(fb_site_path(site), path) && may_have_been_shown(site)) {
            by_path = site;
            paths++;
        } else if (name[0] != '/' && has_title(site, name)) {
            by_title = site;
            titles++;
        }
    }
    return paths == 1 ? by_path : paths == 0 && titles == 1 ? by_title : NULL;
}

/* If `path` names a character's private copy of a map, sets `spelt` to its exact path and returns
 * true. The character's name may be in any case, and the first `/` may be left out. */
static bool spell_private(struct game *game, const char *path, char spelt[FB_MAX_PATH])
{
    char resolved[FB_MAX_PATH], owner[FB_MAX_PATH];
    if (path[*path == '/'] != '~' || !fb_path_resolve("/", path, resolved))
        return false;
    const char *original = fb_path_split_private(resolved, owner);
    const struct character *character =
        original && strlen(owner) <= MAX_NAME ? character_find(&game->characters, owner) : NULL;
    return character && fb_path_make_private(character->name, original, spelt);
}

struct fb_site *named_site(struct player *player, const char *path)
{
    struct fb_site *own = player->character->place.site;
    struct fb_site *site = *path ? shown_site(player, path) : own;
    char spelt[FB_MAX_PATH];
    if (!site)
        site = fb_world_site(player->game->world, own,
                             spell_private(player->game, path, spelt) ? spelt : path);
    if (!site)
        player_say(player, TONE_REFUSAL, "A map path is at most %d bytes long.", FB_MAX_PATH - 1);
    return site;
}

/* -------------------------------------------------------------------------------------------------
 * `dm`, `goto`, `summon`, `create`, `reload` and `shutdown`. */

enum { MOST_CREATED = 100000, DELAY_PER_WRONG_TOKEN_MS = 1000, MOST_WRONG_TOKENS = 5 };

static enum progress refuse_token(struct player *player)
{
    if (player->game->now.monotonic < player->paused_until)
        return NEXT_TICK;
    player_say(player, TONE_REFUSAL, "Wrong token. It is in operator.token, in the state folder.");
    player->leaving = player->wrong_tokens >= MOST_WRONG_TOKENS;
    return DONE;
}

void do_dm(struct player *player, char *arguments)
{
    struct game *game = player->game;
    size_t length = strlen(game->token);
    bool right = strlen(arguments) == length && sodium_memcmp(arguments, game->token, length) == 0;
    log_write(game->log, right ? LOG_INFO : LOG_WARNING, "%s from %s %s", player->character->name,
              player->address, right ? "is now an operator" : "gave a wrong operator token");
    if (!right) {
        player->paused_until =
            game->now.monotonic + (int64_t)++player->wrong_tokens * DELAY_PER_WRONG_TOKEN_MS;
        player->activity = refuse_token;
        return;
    }
    player->is_operator = true;
    player_say(player, TONE_PLAIN, "You are now an operator. `help` lists what you can do.");
    if (fb_world_stats(game->world)->store_failing)
        player_say(player, TONE_NOTICE, "[the server cannot save; the log says why]");
}

/* Cuts a number off the end of `text`, if one stands there after a space or a comma. Names of maps
 * and archetypes may have spaces in them, so arguments are read from the right. */
static bool take_last_number(char *text, long *number)
{
    size_t start = strlen(text);
    while (start > 0 && !strchr(" ,", text[start - 1]))
        start--;
    if (start == 0 || !text_to_long(text + start, INT32_MIN, INT32_MAX, number))
        return false;
    while (start > 0 && strchr(" ,", text[start - 1]))
        start--;
    text[start] = '\0';
    return true;
}

void do_goto(struct player *player, char *arguments)
{
    long x = 0, y = 0;
    bool has_square = !shown_site(player, arguments) && take_last_number(arguments, &y);
    bool is_garbled =
        has_square && (!take_last_number(arguments, &x) || x != (int16_t)x || y != (int16_t)y);
    if (is_garbled || !*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: goto MAP [X Y]");
        return;
    }
    struct fb_site *site = named_site(player, arguments);
    if (site)
        travel_begin(player, (struct arrival){.target = {site, (int)x, (int)y},
                                              .at_entrance = !has_square,
                                              .exact = has_square,
                                              .corner_as_last_resort = true});
}

/* A name may be typed as it is shown, which for a graphical client is with round brackets. */
static struct player *named_player(struct game *game, const char *name)
{
    const struct character *character = character_find(&game->characters, name);
    if (character)
        return character->player;
    struct player *each;
    DL_FOREACH (game->players, each)
        if (name_is_same(each->character->name, name))
            break;
    return each;
}

void do_summon(struct player *player, char *arguments)
{
    struct player *other = named_player(player->game, arguments);
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: summon NAME");
    } else if (!other) {
        player_say(player, TONE_REFUSAL,
                   "Nobody called `%.80s` is playing; `who` lists the players.", arguments);
    } else if (other == player) {
        player_say(player, TONE_REFUSAL, "You are here already.");
    } else {
        const struct character *character = other->character;
        log_write(player->game->log, LOG_INFO, "%s summons %s", player->character->name,
                  character->name);
        player_say(other, TONE_NOTICE, "%s summons you.", player->character->name);
        player_interrupt(other);

        /* This map is in memory, so the journey is over before the operator's next command. */
        travel_begin(other, (struct arrival){.target = player->character->place});
        player_run_activity(other);
        player_say(player, TONE_PLAIN, "You summon %s.", character->name);
    }
}

static const struct fb_archetype *named_archetype(const struct fb_archetypes *archetypes,
                                                  const char *name)
{
    const struct fb_archetype *archetype = fb_archetype_find(archetypes, name);
    for (size_t i = 1; !archetype && i < fb_archetypes_count(archetypes); i++)
        if (name_is_shown_as(fb_archetype_at(archetypes, i)->name, name))
            archetype = fb_archetype_at(archetypes, i);
    return archetype;
}

static void suggest_archetype(struct player *player, const char *name)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(player->game->world);
    struct suggestion suggestion = {.wanted = name};
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++)
        fbi_suggestion_consider_if_close(&suggestion, fb_archetype_at(archetypes, i)->name);
    if (fbi_suggestion_is_close(&suggestion))
        player_say(player, TONE_REFUSAL, "There is no archetype `%s`. Did you mean `%s`?", name,
                   suggestion.best);
    else
        player_say(player, TONE_REFUSAL, "There is no archetype `%s`.", name);
}

/* Makes one stack if the archetype stacks, and else one piece. Returns the number of pieces. */
static long create_some(struct player *player, const struct fb_archetype *archetype, long wanted)
{
    struct fb_world *world = player->game->world;
    struct fb_object *body = player_body(player), *object = fb_object_create(world, archetype, 0);
    if (!object)
        return 0;
    long count = fb_object_int(object, FB_KEY_NROF) > 0 ? wanted : 1;
    if (count != thing_count(object) && !stack_set_count(world, object, count)) {
        fb_object_destroy(world, object);
        return 0;
    }

    if (thing_can_be_taken(object)) {
        fb_object_give(world, object, body);
        stack_merge(world, object, MERGE_THOROUGHLY);
    } else {
        fb_object_drop(world, object, body->map, body->x, body->y);
        actors_add(player->game, object);
    }
    return count;
}

void do_create(struct player *player, char *arguments)
{
    const struct fb_archetypes *archetypes = fb_world_archetypes(player->game->world);
    long wanted = 1;
    if (!fb_archetype_find(archetypes, arguments))
        take_last_number(arguments, &wanted);
    const struct fb_archetype *archetype = named_archetype(archetypes, arguments);
    if (!*arguments || wanted < 1 || wanted > MOST_CREATED) {
        player_say(player, TONE_REFUSAL,
                   "Usage: create ARCHETYPE [COUNT], with a count from 1 to %d", MOST_CREATED);
        return;
    }
    if (!archetype) {
        suggest_archetype(player, arguments);
        return;
    }

    long made = 0;
    for (long count; made < wanted && (count = create_some(player, archetype, wanted - made)) > 0;)
        made += count;
    character_changed(&player->game->characters, player->character);
    bool carried = thing_can_be_taken(&(struct fb_object){.kind = archetype->kind});
    player_say(player, TONE_PLAIN, "Created %ld of %s, %s.%s", made, archetype->name,
               carried ? "in your pack" : "underfoot", made < wanted ? " Memory ran out." : "");
}

void do_reload(struct player *player, char *arguments UNUSED)
{
    struct fb_buffer report = {0};
    player->game->host.reload(player->game->host.context, &report);
    player_say(player, TONE_PLAIN, "%s", fb_buffer_text(&report));
    fb_buffer_free(&report);
}

void do_shutdown(struct player *player, char *arguments UNUSED)
{
    log_write(player->game->log, LOG_INFO, "%s shuts the server down", player->character->name);
    player->game->host.shut_down(player->game->host.context);
}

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
            begin_awaiting(player, site);
    }
    site_set_release(&kept);
}

/* Lists the paths of the maps that players must come back to. Levels are left out, because they
 * have no file that could be broken. */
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

/* A reset frees the old map before it reads the file again. So the file is given a trial load
 * first. Otherwise a mistake in it would throw everybody off the map, and out of the game if it is
 * the start map. */
static enum progress reset_if_sound(struct player *player)
{
    struct game *game = player->game;
    struct fb_site *site = player->subject;
    const struct trial_load *trial = game->trial;
    if (trial && trial->is_running)
        return NEXT_TICK;
    if (!trial || trial->number != player->trial) {
        struct fb_buffer paths = {0};
        list_occupied(game, site, &paths);
        player->trial = trial_start(game, &paths);
        if (player->trial)
            return NEXT_TICK;
        player_say(player, TONE_REFUSAL, "The server is out of memory.");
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
    if (is_occupied(player->game, site)) {
        player_set_subject(player, site);
        player->trial = 0;
        player->activity = reset_if_sound;
    } else if (has_nothing_to_reset(site)) {
        player_say(player, TONE_PLAIN, "%s is not in memory and has no changes to reset.",
                   fb_site_path(site));
    } else {
        reset_now(player, site);
    }
}
