#include "server/commands/named_site.h"

#include <firebreak/lifetime.h>

#include "server/base/name.h"

#include <string.h>

/* Many of Crossfire's maps have their file's name for a title, and that is a relative path. */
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

/* A path comes before a title. Only a title or an unusual path needs a scan of the sites. */
struct fb_site *shown_site(const struct player *player, const char *name)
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

/* If `path` names a copy that belongs to a character, in any case and with or without the first
 * `/`, sets `spelt` to its exact path. */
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
