#include "server/rules/destination.h"

#include <firebreak/lifetime.h>

#include "server/rules/dungeon.h"

#include <string.h>

#define CLOSED "You stop: the way is closed."

/* Crossfire's exit to a lasting copy that all players share. */
static bool is_template(const char *target)
{
    return strncmp(target, "/@", 2) == 0;
}

static bool is_unique(const struct fb_object *exit)
{
    return fb_object_is(exit, FB_TRAIT_UNIQUE);
}

/* The map that an exit names. Only `unique` leads to a copy, so a relative path in a copy is taken
 * from the original. But one that names the map itself stays in the copy. */
static bool resolve(const struct player *player, const struct fb_object *exit, const char *target,
                    char path[FB_MAX_PATH])
{
    const struct fb_site *site = fb_map_site(exit->map);
    const char *here = fb_site_path(site);
    const char *original =
        fb_site_lifetime(site) == FB_LIFETIME_PRIVATE ? fb_path_split_private(here, NULL) : here;
    char named[FB_MAX_PATH];
    if (!fb_path_resolve(original, target, named))
        return false;
    if (is_unique(exit))
        return fb_path_make_private(player->character->name, named, path);
    stpcpy(path, target[0] != '/' && strcmp(named, original) == 0 ? here : named);
    return true;
}

/* Two coordinates of -1 mean the entrance. One alone counts as 0. */
static struct arrival arrival_by(const struct fb_object *exit, struct fb_site *site)
{
    int x = (int)fb_object_int(exit, FB_KEY_HP), y = (int)fb_object_int(exit, FB_KEY_SP);
    return (struct arrival){.target = {site, x == -1 ? 0 : x, y == -1 ? 0 : y},
                            .at_entrance = x == -1 && y == -1};
}

static struct arrival refuse(struct player *player, const char *why)
{
    player_say(player, TONE_REFUSAL, "%s", why);
    return (struct arrival){0};
}

struct arrival destination_open(struct player *player, const struct fb_object *exit)
{
    struct fb_world *world = player->game->world;
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    if (dungeon_is_behind(exit))
        return (struct arrival){.target = {dungeon_open_level(player, exit), 0, 0},
                                .at_entrance = true,
                                .corner_as_last_resort = true};
    if (!target)
        return refuse(player, CLOSED);
    if (is_template(target))
        return refuse(player,
                      CLOSED " It leads to a template map, and this server does not make those.");
    if (is_unique(exit) && character_is_guest(player->character))
        return refuse(player, "You stop: this way leads to a place of your own, and a guest has "
                              "none. To take a name, quit and log in with one.");

    struct fb_place entrance = dungeon_way_out(world, exit);
    if (entrance.site)
        return (struct arrival){.target = entrance};
    char path[FB_MAX_PATH];
    struct fb_site *site =
        resolve(player, exit, target, path) ? fb_world_site(world, NULL, path) : NULL;
    return site ? arrival_by(exit, site) : refuse(player, CLOSED);
}

struct fb_site *destination_foresee(const struct player *player, const struct fb_object *exit)
{
    struct fb_world *world = player->game->world;
    const char *target = fb_object_text(exit, FB_KEY_SLAYING);
    char path[FB_MAX_PATH];
    if (dungeon_is_behind(exit))
        return dungeon_find_level(world, exit);
    if (!target || is_template(target) || !resolve(player, exit, target, path))
        return NULL;
    struct fb_site *site = is_unique(exit) || dungeon_is_way_back(exit)
                               ? fb_world_find_site(world, NULL, path)
                               : fb_world_site(world, NULL, path);
    return site && fb_site_lifetime(site) != FB_LIFETIME_GONE &&
                   !destination_is_forbidden(player, site)
               ? site
               : NULL;
}

bool destination_is_forbidden(const struct player *player, const struct fb_site *site)
{
    char owner[FB_MAX_PATH];
    return !player->is_operator && fb_site_lifetime(site) == FB_LIFETIME_PRIVATE &&
           fb_path_split_private(fb_site_path(site), owner) &&
           (strcmp(owner, player->character->name) != 0 || character_is_guest(player->character));
}
