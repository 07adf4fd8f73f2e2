/* Becoming an operator, finding the maps and players that one names, and moving and making things.
 */
#include <firebreak/lifetime.h>

#include "server/base/name.h"
#include "server/base/text.h"
#include "server/commands/errand.h"
#include "server/commands/handlers.h"
#include "server/rules/base/actors.h"
#include "server/rules/base/move.h"
#include "server/rules/items/items.h"
#include "server/view/things.h"

#include <sodium.h>
#include <stdio.h>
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

static struct fb_site *own_site(const struct player *player)
{
    return player->character ? player->character->place.site : NULL;
}

/* The map whose path or title is shown as `name`, if exactly one is, and else NULL. A path wins
 * over a title. Only a title or an unusual path needs a scan of the sites. */
static struct fb_site *shown_site(const struct player *player, const char *name)
{
    const struct fb_world *world = player->game->world;
    char path[FB_MAX_PATH];
    if (!fb_path_resolve(own_site(player) ? fb_site_path(own_site(player)) : "/", name, path))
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
    struct fb_site *own = own_site(player);
    if (!own && !*path) {
        player_say(player, TONE_REFUSAL, "Name a map, as in /town.");
        return NULL;
    }
    struct fb_site *site = *path ? shown_site(player, path) : own;
    char spelt[FB_MAX_PATH];
    if (!site)
        site = fb_world_site(player->game->world, own,
                             spell_private(player->game, path, spelt) ? spelt : path);
    if (!site)
        player_say(player, TONE_REFUSAL, "A map path is at most %d bytes long.", FB_MAX_PATH - 1);
    return site;
}

struct search_for_map {
    struct errand errand;
    const struct fb_folder *folder;
    const char *remark;
    bool exists;
    char path[FB_MAX_PATH];
};

static void search_for_map(struct errand *errand)
{
    struct search_for_map *search = CONTAINER_OF(errand, struct search_for_map, errand);
    search->exists = fb_folder_has(search->folder, search->path);
}

static void report_search(struct player *player, struct errand *errand)
{
    const struct search_for_map *search = CONTAINER_OF(errand, struct search_for_map, errand);
    if (search->exists)
        player_say(player, TONE_PLAIN, "%s %s", search->path, search->remark);
    else
        player_say(player, TONE_REFUSAL, "There is no map %s.", search->path);
}

void remark_if_map_exists(struct player *player, const struct fb_site *site, const char *remark)
{
    struct search_for_map *search = errand_begin(player, sizeof *search);
    if (!search)
        return;
    search->folder = player->game->host.folder;
    search->remark = remark;
    snprintf(search->path, sizeof search->path, "%s", fb_site_path(site));
    errand_work(&search->errand, search_for_map, report_search);
}

/* -------------------------------------------------------------------------------------------------
 * `dm`, `goto`, `summon` and `create`. */

enum { MOST_CREATED = 100000, DELAY_PER_WRONG_SECRET_MS = 1000, MOST_WRONG_SECRETS = 5 };

static enum progress await_refusal(struct player *player)
{
    if (player->game->now.monotonic < player->pause.until)
        return NEXT_TICK;
    player_say(player, TONE_REFUSAL, "%s", player->pause.refusal);
    player->leaving = player->wrong_secrets >= MOST_WRONG_SECRETS;
    return DONE;
}

void refuse_secret(struct player *player, const char *text)
{
    player->pause.until =
        player->game->now.monotonic + (int64_t)++player->wrong_secrets * DELAY_PER_WRONG_SECRET_MS;
    player->pause.refusal = text;
    player->activity = await_refusal;
}

void do_dm(struct player *player, char *arguments)
{
    struct game *game = player->game;
    size_t length = strlen(game->token);
    bool right = strlen(arguments) == length && sodium_memcmp(arguments, game->token, length) == 0;
    log_write(game->log, right ? LOG_INFO : LOG_WARNING, "%s from %s %s", player->character->name,
              player->address, right ? "is now an operator" : "gave a wrong operator token");
    if (!right) {
        refuse_secret(player, "Wrong token. It is in operator.token, in the state folder.");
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
struct character *named_character(struct game *game, const char *name)
{
    struct character *character = character_find(&game->characters, name);
    for (struct character *each = game->characters.by_key; each && !character; each = each->hh.next)
        if (name_is_same(each->name, name))
            character = each;
    return character;
}

struct player *named_player(struct player *player, const char *name)
{
    const struct character *character = named_character(player->game, name);
    if (character && character->player)
        return character->player;
    player_say(player, TONE_REFUSAL, "Nobody called `%.80s` is playing; `who` lists the players.",
               name);
    return NULL;
}

void do_summon(struct player *player, char *arguments)
{
    struct player *other = *arguments ? named_player(player, arguments) : NULL;
    if (!*arguments) {
        player_say(player, TONE_REFUSAL, "Usage: summon NAME");
    } else if (other == player) {
        player_say(player, TONE_REFUSAL, "You are here already.");
    } else if (other) {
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
