/* The config keys that name files, checked against the disk. */
#include "server/config/config.h"

#include <firebreak/cache.h>
#include <firebreak/treasure.h>

#include "server/base/text.h"
#include "server/config/paths.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define SCORN "/world/world_105_115"

/* Looks beside `path` for a world with a similar name, and then at the folder that holds it. */
static void suggest_world(const char *path, struct fb_buffer *out)
{
    char parent[PATH_MAX];
    const char *slash = strrchr(path, '/');
    snprintf(parent, sizeof parent, "%.*s", slash ? (int)(slash - path) + 1 : 0, path);

    struct dirent **entries = NULL;
    int count = scandir(*parent ? parent : ".", &entries, NULL, alphasort);
    struct suggestion suggestion = {.wanted = slash ? slash + 1 : path};
    for (int i = 0; i < count; i++)
        if (entries[i]->d_name[0] != '.' &&
            holds_archetypes(*parent ? parent : ".", entries[i]->d_name))
            fbi_suggestion_consider(&suggestion, entries[i]->d_name);

    if (suggestion.best)
        fb_buffer_printf(out, "; did you mean `%s%s`?", parent, suggestion.best);
    else if (*parent && holds_archetypes(parent, "."))
        fb_buffer_printf(out, "; did you mean `%s`?", parent);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
}

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static void explain_no_archetypes(const char *path, struct fb_buffer *out)
{
    size_t length = out->length;
    suggest_world(path, out);
    bool has_suggestion = out->length > length;
    if (!has_suggestion)
        fb_buffer_puts(out, "; give a folder that holds the file `archetypes`");
    if (is_folder(path))
        fb_buffer_printf(out, "%s set world.archetypes to an arch tree or a file of archetypes",
                         has_suggestion ? " If not," : ", or");
}

struct fb_folder *config_open_folder(const struct config *config,
                                     const struct fb_warning_sink *warnings, struct fb_error *error)
{
    const char *archetypes = *config->archetypes ? config->archetypes : NULL;
    if (archetypes && !is_folder(config->world_path)) {
        config_fail(config, "world.path", error, "there is no folder `%s`", config->world_path);
        return NULL;
    }
    struct fb_folder *folder = fb_folder_open_with_archetypes(config->world_path, archetypes,
                                                              config->state, warnings, error);
    if (folder || error->status != FB_NOT_FOUND)
        return folder;

    struct fb_buffer cause = {0};
    fb_buffer_puts(&cause, error->message);
    if (!archetypes)
        explain_no_archetypes(config->world_path, &cause);
    config_fail(config, archetypes ? "world.archetypes" : "world.path", error, "%s",
                fb_buffer_text(&cause));
    fb_buffer_free(&cause);
    return NULL;
}

struct fb_folder *config_open_folder_to_play(const struct config *config,
                                             const struct fb_warning_sink *warnings,
                                             struct fb_error *error)
{
    struct fb_folder *folder = config_open_folder(config, warnings, error);
    if (!folder || !config->treasure || fb_folder_read_treasures(folder, warnings, error))
        return folder;
    fb_folder_close(folder);
    return NULL;
}

bool config_cache_folder(const struct config *config, char path[PATH_MAX])
{
    /* A path that is cut short here is too long for the library, which then says so. */
    if (config->cache.place == CACHE_IN_STATE)
        snprintf(path, PATH_MAX, "%.*s/cache", (int)(PATH_MAX - sizeof "/cache"), config->state);
    else
        memcpy(path, config->cache.path, PATH_MAX);
    return config->cache.place != CACHE_OFF;
}

bool config_use_cache(const struct config *config, struct fb_folder *folder, struct fb_error *error)
{
    char path[PATH_MAX];
    struct fb_error cause;
    return !config_cache_folder(config, path) || fb_folder_use_cache(folder, path, &cause) ||
           config_fail(config, config->cache.place == CACHE_AT_PATH ? "world.cache" : "state",
                       error, "%s", cause.message);
}

struct fb_world_options config_world_options(const struct config *config,
                                             const struct fb_folder *folder)
{
    return (struct fb_world_options){
        .folder = folder,
        .state = config->state,
        .backend = config->backend,
        .heap = config->heap,
        .policy = config->policy,
    };
}

void config_suggest_map(const struct fb_folder *folder, const char *path, bool or_folder,
                        struct fb_buffer *out)
{
    struct fb_map_list list;
    struct fb_error ignored;
    if (!fb_folder_list(folder, &list, &ignored))
        return;
    struct suggestion suggestion = {.wanted = path};
    for (size_t i = 0; i < list.count; i++)
        fbi_suggestion_consider(&suggestion, list.paths[i]);

    /* Each path is cut down to its folders in place, so the best so far has to be a copy. */
    char best[FB_MAX_PATH];
    snprintf(best, sizeof best, "%s", suggestion.best ? suggestion.best : "");
    for (size_t i = 0; or_folder && i < list.count; i++) {
        for (char *slash; (slash = strrchr(list.paths[i] + 1, '/'));) {
            size_t distance = suggestion.distance;
            *slash = '\0';
            fbi_suggestion_consider(&suggestion, list.paths[i]);
            if (suggestion.distance < distance)
                snprintf(best, sizeof best, "%s", list.paths[i]);
        }
    }
    if (*best)
        fb_buffer_printf(out, "; did you mean `%s`?", best);
    fb_map_list_free(&list);
}

bool config_check_start(struct config *config, const struct fb_folder *folder, bool suggest,
                        struct fb_error *error)
{
    if (fb_folder_has(folder, config->start_map))
        return true;
    if (strcmp(config->start_map, "/town") == 0 && fb_folder_has(folder, SCORN)) {
        strcpy(config->start_map, SCORN);
        return true;
    }

    struct fb_buffer hint = {0};
    if (suggest)
        config_suggest_map(folder, config->start_map, false, &hint);
    config_fail(config, "world.start.map", error, "there is no map `%s` in %s%s", config->start_map,
                fb_folder_maps(folder), fb_buffer_text(&hint));
    fb_buffer_free(&hint);
    return false;
}
