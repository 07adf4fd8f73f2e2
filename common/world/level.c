#include "common/world/level.h"

#include "common/site/group.h"
#include "common/site/site.h"
#include "common/store/details.h"
#include "common/world/deadline.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* No world opens enough levels to reach a file's number that is longer. */
enum { MOST_DIGITS = 15 };

enum { LONGEST_NAME = 64 };

void fbi_levels_avoid_files(struct fb_world *world)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s" LEVELS_FOLDER, fb_folder_maps(world->folder));
    DIR *folder = opendir(name);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *end = strchr(entry->d_name, '\0'), *digits = end;
        while (digits > entry->d_name && isdigit((unsigned char)digits[-1]))
            digits--;
        int64_t number =
            digits < end && end - digits <= MOST_DIGITS ? strtoll(digits, NULL, 10) : -1;
        world->levels.last_number = MAX(world->levels.last_number, number + 1);
    }
    closedir(folder);
}

bool fbi_site_make_level(struct fb_site *site, const char *key, const char *parameters)
{
    struct level *level = malloc(sizeof *level + strlen(key) + 1 + strlen(parameters) + 1);
    if (!level)
        return false;
    *level = (struct level){.site = site};
    char *after_key = stpcpy(level->key, key) + 1;
    stpcpy(after_key, parameters);
    level->parameters = after_key;
    HASH_ADD_KEYPTR(hh, site->world->levels.by_key, level->key, (unsigned)strlen(key), level);
    if (!HASH_ADDED(level)) {
        free(level);
        return false;
    }
    site->level = level;
    site->lifetime = FB_LIFETIME_LEVEL;
    site->has_details = true;

    /* Only its header can give a shorter one. */
    site->reset_timeout = LONGEST_RESET;
    return true;
}

void fbi_site_end_level(struct fb_site *site)
{
    /* The record stays with the site, because a load may be reading its parameters. */
    HASH_DEL(site->world->levels.by_key, site->level);
    fbi_site_leave_group(site);
    site->lifetime = FB_LIFETIME_GONE;
    site->has_details = false;
    site->unsaved &= ~(unsigned)UNSAVED_DETAILS;
}

struct fb_site *fb_world_find_level(const struct fb_world *world, const char *key)
{
    struct level *level;
    HASH_FIND(hh, world->levels.by_key, key, (unsigned)strlen(key), level);
    return level ? level->site : NULL;
}

bool fb_world_is_level_path(const struct fb_world *world, const char *path)
{
    const struct fb_site *site = fb_world_find_site(world, NULL, path);
    return (site && site->level) ||
           (strncmp(path, LEVELS_FOLDER "/", strlen(LEVELS_FOLDER "/")) == 0 &&
            !fb_folder_has(world->folder, path));
}

/* A digit at the end of the name is kept apart from the number, or two levels could share a path.
 */
static void spell_path(const char *name, int64_t number, char path[FB_MAX_PATH])
{
    char *end = stpcpy(path, LEVELS_FOLDER "/");
    for (size_t i = 0; i < LONGEST_NAME && name[i]; i++)
        *end++ = (char)(isalnum((unsigned char)name[i]) || name[i] == '-' ? name[i] : '_');
    sprintf(end, "%s%04" PRId64, isdigit((unsigned char)end[-1]) ? "_" : "", number);
}

struct fb_site *fb_world_open_level(struct fb_world *world, const struct fb_level *level)
{
    struct fb_site *site = fb_world_find_level(world, level->key);
    if (site || !*level->key)
        return site;

    char path[FB_MAX_PATH];
    do
        spell_path(level->name, world->levels.last_number++, path);
    while (fb_world_find_site(world, NULL, path));
    world->levels.number_is_unsaved = true;
    site = fb_world_site(world, NULL, path);
    if (!site)
        return NULL;

    const char *group = level->beside && level->beside->group ? level->beside->group->name : path;
    if (!fbi_site_join_group(site, (struct span){group, strlen(group)}) ||
        !fbi_site_make_level(site, level->key, level->parameters)) {
        fbi_site_destroy(site);
        return NULL;
    }
    fbi_deadline_restart(site);
    return site;
}
