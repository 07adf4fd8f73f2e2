/* The config keys that name folders and maps: expanding their paths, choosing a state folder,
 * noticing that a world has been replaced, and opening what they name. */
#include <firebreak/cache.h>
#include <firebreak/treasure.h>

#include "common/base/file.h"
#include "common/base/hash.h"
#include "server/base/text.h"
#include "server/config/config.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Expanding `~` and `$NAME`. */

enum { LONGEST_NAME = 255 };

/* An empty variable is refused like one that is not set, or `$DATA/game` would become `/game`. */
static bool append_variable(const char *name, struct fb_buffer *out, struct fb_error *error)
{
    const char *value = getenv(name);
    if (!value || !*value)
        return fb_fail(error, FB_INVALID, "the environment variable $%s is %s", name,
                       value ? "empty" : "not set");
    fb_buffer_puts(out, value);
    return true;
}

/* This and expand_variable() move `*text` past what they have replaced. */
static bool expand_home(const char **text, struct fb_buffer *out, struct fb_error *error)
{
    char name[LONGEST_NAME + 1], scratch[4096];
    size_t length = strcspn(*text, "/");
    snprintf(name, sizeof name, "%.*s", (int)length - 1, *text + 1);
    *text += length;
    if (!*name)
        return append_variable("HOME", out, error);

    struct passwd entry, *user;
    if (getpwnam_r(name, &entry, scratch, sizeof scratch, &user) != 0 || !user)
        return fb_fail(error, FB_INVALID, "there is no user `%s`; a folder in your home is `~/%s`",
                       name, name);
    fb_buffer_puts(out, user->pw_dir);
    return true;
}

static bool expand_variable(const char **text, struct fb_buffer *out, struct fb_error *error)
{
    bool has_braces = (*text)[1] == '{';
    const char *start = *text + 1 + has_braces, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    if (end == start || (has_braces && *end != '}'))
        return fb_fail(error, FB_INVALID, "`%s` is neither $NAME nor ${NAME}", *text);
    char name[LONGEST_NAME + 1];
    snprintf(name, sizeof name, "%.*s", (int)(end - start), start);
    *text = end + has_braces;
    return append_variable(name, out, error);
}

static bool expand_all(const char *text, struct fb_buffer *out, struct fb_error *error)
{
    bool ok = *text != '~' || expand_home(&text, out, error);
    while (ok && *text) {
        if (text[0] == '$' && text[1] &&
            (isalpha((unsigned char)text[1]) || strchr("_{(", text[1])))
            ok = expand_variable(&text, out, error);
        else
            fb_buffer_append(out, text++, 1);
    }
    return ok && (!out->failed || fb_fail_memory(error));
}

bool expand_path(const char *text, const char *file, char path[PATH_MAX], struct fb_error *error)
{
    /* A folder whose name really contains `$` or `~` may hold a saved game. Expanding the name
     * would make that game seem to vanish. */
    bool is_in_home = text[0] == '~' && (text[1] == '/' || !text[1]);
    if (!is_in_home && fbi_config_resolve_path(text, file, path, error) && access(path, F_OK) == 0)
        return true;

    struct fb_buffer expanded = {0};
    bool ok = expand_all(text, &expanded, error) &&
              fbi_config_resolve_path(fb_buffer_text(&expanded), file, path, error);
    fb_buffer_free(&expanded);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * The state folder of an installed program. */

bool holds_archetypes(const char *folder, const char *inner)
{
    char file[2 * PATH_MAX];
    snprintf(file, sizeof file, "%s/%s/archetypes", folder, inner);
    return access(file, F_OK) == 0;
}

/* The XDG specification says to ignore a relative path. */
static const char *absolute_path_in(const char *variable)
{
    const char *path = getenv(variable);
    return path && path[0] == '/' ? path : NULL;
}

/* Every world but the installed one gets its own state folder, so that one world's changes never
 * land on another's maps. `whole` is the world's absolute path, or NULL for the installed one. */
static bool name_state(const char *whole, char state[PATH_MAX], struct fb_error *error)
{
    const char *xdg = absolute_path_in("XDG_STATE_HOME"), *home = absolute_path_in("HOME");
    if (!xdg && !home)
        return true;
    char world[64] = "";
    if (whole)
        snprintf(world, sizeof world, "/worlds/%.32s-%08" PRIx32, strrchr(whole, '/') + 1,
                 (uint32_t)XXH3_64bits(whole, strlen(whole)));
    int length = snprintf(state, PATH_MAX, "%s%s/firebreak%s", xdg ? xdg : home,
                          xdg ? "" : "/.local/state", world);
    return length < PATH_MAX ||
           fb_fail(error, FB_INVALID, "$%s is too long", xdg ? "XDG_STATE_HOME" : "HOME");
}

bool xdg_state_folder(const char *world_path, char state[PATH_MAX], char alias[PATH_MAX],
                      struct fb_error *error)
{
    char real[PATH_MAX], installed[PATH_MAX];
    bool is_own = realpath(world_path, real) && realpath(INSTALLED_WORLD, installed) &&
                  strcmp(real, installed) != 0;
    char *given = is_own ? fbi_absolute_path(world_path) : NULL;
    bool ok = name_state(is_own ? real : NULL, state, error) &&
              (!given || strcmp(given, real) == 0 || name_state(given, alias, error));
    free(given);
    if (ok && *alias && realpath(alias, real))
        memcpy(state, real, sizeof real);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * The world that a state folder belongs to. With another, every stored map would seem to be gone.
 * The file has a line for world.path, and one for world.archetypes, which may be empty. */

#define LAST_WORLD "/last-world"

void config_record_world(const struct config *config)
{
    char file[PATH_MAX + sizeof LAST_WORLD];
    snprintf(file, sizeof file, "%s" LAST_WORLD, config->state);
    char *world = fbi_absolute_path(config->world_path);
    char *archetypes = *config->archetypes ? fbi_absolute_path(config->archetypes) : strdup("");

    /* A new file cannot be a link to one of the store's. */
    unlink(file);
    FILE *out = world && archetypes ? fopen(file, "wxe") : NULL;
    if (out) {
        fprintf(out, "%s\n%s\n", world, archetypes);
        fclose(out);
    }
    free(world);
    free(archetypes);
}

bool config_recall_world(struct config *config)
{
    char file[PATH_MAX + sizeof LAST_WORLD];
    snprintf(file, sizeof file, "%s" LAST_WORLD, config->state);
    struct fb_buffer text = {0};
    bool ok = fbi_read_file(file, &text, PATH_MAX, &(struct fb_error){0});
    char *rest = text.data;
    const char *world = strsep(&rest, "\n"), *archetypes = strsep(&rest, "\n");
    ok = ok && rest && !*rest;
    if (ok) {
        snprintf(config->world_path, PATH_MAX, "%s", world);
        snprintf(config->archetypes, PATH_MAX, "%s", archetypes);
    }
    fb_buffer_free(&text);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Noticing that a world has been replaced. */

static bool is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* The inode number of a deleted file is soon used again, unless the file is still open, as a
 * world's folder of maps is. For a file that is not kept open, `by_birth` adds the time of
 * creation, which tells the old file from a new one with the same number. */
static struct file_identity identify(const char *path, bool by_birth)
{
    struct statx status;
    if (statx(AT_FDCWD, path, 0, STATX_INO | STATX_BTIME, &status) != 0)
        return (struct file_identity){0};
    uint64_t birth = (uint64_t)status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec;
    return (struct file_identity){makedev(status.stx_dev_major, status.stx_dev_minor),
                                  status.stx_ino,
                                  by_birth && status.stx_mask & STATX_BTIME ? birth : 0};
}

struct world_identity config_identify_world(const struct config *config)
{
    char maps[PATH_MAX + sizeof "/maps/"], file[PATH_MAX + sizeof "/archetypes"], above[PATH_MAX];
    const char *given = *config->archetypes ? config->archetypes : config->world_path;
    snprintf(maps, sizeof maps, "%s/maps/", config->world_path);
    snprintf(file, sizeof file, "%s/archetypes", given);
    return (struct world_identity){
        .folder = identify(config->world_path, false),
        .maps = identify(maps, false),
        .archetypes = identify(holds_archetypes(given, ".") ? file : given, true),
        .archetypes_folder =
            identify(is_folder(given) ? given : fbi_folder_of(given, above), false),
    };
}

static bool files_differ(const struct file_identity *a, const struct file_identity *b)
{
    return memcmp(a, b, sizeof *a) != 0;
}

bool config_leads_elsewhere(const struct config *config, const char *key,
                            const struct world_identity *now)
{
    const struct world_identity *then = &config->identity;
    if (strcmp(key, "world.path") == 0 &&
        (files_differ(&then->folder, &now->folder) || files_differ(&then->maps, &now->maps)))
        return true;
    return strcmp(key, *config->archetypes ? "world.archetypes" : "world.path") == 0 &&
           (files_differ(&then->archetypes, &now->archetypes) ||
            files_differ(&then->archetypes_folder, &now->archetypes_folder));
}

bool config_check_same_world(const struct config *config, struct fb_error *error)
{
    struct world_identity now = config_identify_world(config);
    const char *path = config_leads_elsewhere(config, "world.path", &now) ? config->world_path
                       : config_leads_elsewhere(config, "world.archetypes", &now)
                           ? config->archetypes
                           : NULL;
    return !path ||
           fb_fail(error, FB_IO, "%s: it was replaced while the world was being read; start again",
                   path);
}

/* -------------------------------------------------------------------------------------------------
 * Opening the world. */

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

    /* Each path is cut down to its folders in place, so the best match so far must be copied. */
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
