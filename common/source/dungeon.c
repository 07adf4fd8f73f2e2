/* The source of random dungeons' levels. It reads a level's palettes from the world's styles, which
 * are the maps under /styles, and passes them to the generator in common/dungeon/.
 *
 * If a level names a style that is missing, there is a warning and another style is used. In a
 * world with no styles at all, archetypes stand in for the floor, the walls and the exits, and the
 * rest is left out. */
#include "common/source/source.h"

#include "common/dungeon/dungeon.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Finding the style for each palette. */

struct styles {
    palette palettes[PALETTES];
    struct map *maps[PALETTES]; /* The style that each palette borrows from, or NULL. */
};

/* The search goes no deeper, because a symbolic link could nest folders without end. */
enum { DEEPEST_FOLDER = 4 };

enum { MOST_FOLDERS = 3 };

/* Where the style of one palette is looked for. */
struct style_place {
    enum style_part part;
    const char *folders[MOST_FOLDERS]; /* Below /styles, the best first. The rest are NULL. */
};

static struct style_place place_of_exit(int64_t orientation, bool is_way_on)
{
    if (orientation >= LEADS_LEVEL)
        return (struct style_place){STYLE_EXIT,
                                    {"exitstyles/generic", "exitstyles/down", "exitstyles/up"}};
    if ((orientation == LEADS_DOWN) == is_way_on)
        return (struct style_place){STYLE_EXIT,
                                    {"exitstyles/down", "exitstyles/generic", "exitstyles/up"}};
    return (struct style_place){STYLE_EXIT,
                                {"exitstyles/up", "exitstyles/generic", "exitstyles/down"}};
}

static struct style_place place_of(enum palette_use use, const struct parameters *parameters)
{
    switch (use) {
    case PALETTE_FLOOR:
        return (struct style_place){STYLE_FLOOR, {"floorstyles"}};
    case PALETTE_WALL:
        return (struct style_place){STYLE_WALL, {"wallstyles"}};
    case PALETTE_WAY_BACK:
    case PALETTE_WAY_ON:
        return place_of_exit(parameters->orientation, use == PALETTE_WAY_ON);
    case PALETTE_DOOR_IN_ROW:
        return (struct style_place){STYLE_DOOR, {"doorstyles/hdoors", "doorstyles"}};
    case PALETTE_DOOR_IN_COLUMN:
        return (struct style_place){STYLE_DOOR, {"doorstyles/vdoors", "doorstyles"}};
    case PALETTE_MONSTER:
        return (struct style_place){STYLE_MONSTER, {"monsterstyles"}};
    case PALETTE_CHEST:
        return parameters->styles[STYLE_TREASURE][0]
                   ? (struct style_place){STYLE_TREASURE, {"treasurestyles"}}
                   : (struct style_place){STYLE_CHEST, {"cheststyles"}};
    default:
        return (struct style_place){STYLE_DECOR, {"decorstyles"}};
    }
}

static bool is_none(const char *name)
{
    return strcmp(name, "none") == 0;
}

static void style_path(char path[FB_MAX_PATH], const char *folder, const char *name)
{
    snprintf(path, FB_MAX_PATH, "/styles/%s%s%s", folder, *name ? "/" : "", name);
}

/* The search for one palette. Its functions return false only on a failure that might not happen
 * next time, such as a lack of memory. Going on to another style after that would make the level
 * differ from one load to the next. */
struct style_search {
    const struct file_source *files;
    const struct read_context *context;
    enum palette_use use;
    int difficulty;
    struct dice dice;
    palette *found;
    struct map **map;
};

static bool read_style(struct style_search *search, const char *path)
{
    /* A style's own warnings are dropped. `firebreak check` reports them once, and they would be
     * repeated here for every level that uses the style. */
    char name[PATH_MAX];
    struct fb_error error;
    struct read_context context = {.reader = search->context->reader,
                                   .name = name,
                                   .warnings = &(struct fb_warning_sink){0},
                                   .error = &error,
                                   .archetypes = search->context->archetypes,
                                   .origin = search->context->origin,
                                   .uncompiled = search->context->uncompiled};
    const struct source *source = &search->files->source;
    struct map *map =
        source->make(source, &(struct map_request){.path = path, .original = path}, name, &context);
    if (!map && (error.status == FB_NO_MEMORY || error.status == FB_IO)) {
        *search->context->error = error;
        return false;
    }
    if (!map) {
        fb_warn(search->context->warnings, "bad-style", search->context->name, 0,
                "a style is passed over: %s", error.message);
        return true;
    }

    for (int x = 0; x < map->public.width; x++) {
        for (int y = 0; y < map->public.height; y++) {
            const struct fb_object *object = fb_object_bottom(fb_map_top(&map->public, x, y));
            if (object && fbi_palette_suits(search->use, object))
                array_push(search->found, (struct pick){object->kind, object->inventory});
        }
    }
    if (search->found->count > 0)
        *search->map = map;
    else
        fbi_map_free(map);
    return !search->found->failed || fb_fail_memory(search->context->error);
}

struct folder_entry {
    char name[NAME_MAX + 1];
};

typedef ARRAY(struct folder_entry) entry_list;

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct folder_entry *)left)->name,
                  ((const struct folder_entry *)right)->name);
}

/* Lists a folder in sorted order, and returns 0 or an errno. Editors' files such as `.cave.swp` and
 * `cave~` are left out, so that they do not change which style is chosen. */
static int list_folder(const struct file_source *files, const char *path, entry_list *entries)
{
    int file = openat(files->folder_fd, path + 1, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = file >= 0 ? fdopendir(file) : NULL;
    int cause = errno;
    if (!folder) {
        if (file >= 0)
            close(file);
        return cause;
    }
    const struct dirent *found;
    while (errno = 0, (found = readdir(folder))) {
        struct folder_entry entry;
        if (stpcpy(entry.name, found->d_name)[-1] != '~' && entry.name[0] != '.')
            array_push(entries, entry);
    }
    cause = entries->failed ? ENOMEM : errno;
    closedir(folder);
    array_sort(entries, by_name);
    return cause;
}

/* The entry whose name ends in the number nearest to `difficulty`, or -1 if none ends in one. */
static int nearest_entry(const entry_list *entries, int difficulty)
{
    int nearest = -1;
    long least = LONG_MAX;
    for (size_t i = 0; i < entries->count; i++) {
        const char *name = entries->items[i].name, *digits = name + strlen(name);
        while (digits > name && digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        long distance = *digits ? labs(strtol(digits, NULL, 10) - difficulty) : LONG_MAX;
        if (distance < least) {
            nearest = (int)i;
            least = distance;
        }
    }
    return nearest;
}

static bool search_path(struct style_search *search, const char *path, int depth);

/* Chooses one entry, and goes on to the next if that holds nothing that suits. */
static bool search_entries(struct style_search *search, const char *path, const entry_list *entries,
                           int depth)
{
    int count = (int)entries->count;
    int first = search->use == PALETTE_MONSTER ? nearest_entry(entries, search->difficulty) : -1;
    if (first < 0)
        first = dice_choose(&search->dice, count);
    for (int i = 0; i < count && search->found->count == 0; i++) {
        char below[FB_MAX_PATH];
        int length =
            snprintf(below, sizeof below, "%s/%s", path, entries->items[(first + i) % count].name);
        if (length < (int)sizeof below && !search_path(search, below, depth + 1))
            return false;
    }
    return true;
}

/* `path` may be a style, a folder of styles, or missing. */
static bool search_path(struct style_search *search, const char *path, int depth)
{
    entry_list entries = {0};
    int cause = list_folder(search->files, path, &entries);
    bool ok = true;
    if (cause == 0) {
        ok = depth == DEEPEST_FOLDER || search_entries(search, path, &entries, depth);
    } else if (cause == ENOTDIR) {
        ok = read_style(search, path);
    } else if (cause == ENOMEM) {
        ok = fb_fail_memory(search->context->error);
    } else if (cause != ENOENT && cause != ELOOP && cause != ENAMETOOLONG) {
        errno = cause;
        ok = fb_fail_errno(search->context->error, path);
    }
    array_free(&entries);
    return ok;
}

/* An empty name means any style. */
static bool search_place(struct style_search *search, const struct style_place *place,
                         const char *name)
{
    for (int i = 0; i < MOST_FOLDERS && place->folders[i] && search->found->count == 0; i++) {
        char path[FB_MAX_PATH];
        style_path(path, place->folders[i], name);
        if (!search_path(search, path, 0))
            return false;
    }
    return true;
}

static bool stand_in(struct style_search *search, const struct style_place *place)
{
    const struct fb_archetypes *archetypes = search->context->archetypes;
    const struct fb_archetype *best = NULL;
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *each = fb_archetype_at(archetypes, i);
        if (each->x == 0 && each->y == 0 &&
            fbi_palette_can_stand_in(search->use, &(struct fb_object){.kind = each->kind}) &&
            (!best || strcmp(each->name, best->name) < 0))
            best = each;
    }
    if (!best)
        return fb_fail(search->context->error, FB_INVALID,
                       "%s: there is no style in /styles/%s, and no archetype that could stand in "
                       "for one",
                       search->context->name, place->folders[0]);
    fb_warn(search->context->warnings, "missing-style", search->context->name, 0,
            "there is no style in /styles/%s, so `%s` is used", place->folders[0], best->name);
    return array_push(search->found, (struct pick){best->kind, NULL}) ||
           fb_fail_memory(search->context->error);
}

static bool fill_palette(struct style_search *search, const struct parameters *parameters)
{
    struct style_place place = place_of(search->use, parameters);
    const char *name = parameters->styles[place.part];
    bool is_needed = place.part == STYLE_FLOOR || place.part == STYLE_EXIT;
    if (is_none(name) && !is_needed)
        return true;

    if (*name && !is_none(name)) {
        if (!search_place(search, &place, name))
            return false;
        if (search->found->count == 0)
            fb_warn(search->context->warnings, "missing-style", search->context->name, 0,
                    "`%s %s` is not in /styles/%s, or holds nothing that suits; any other is used",
                    fbi_style_key(place.part), name, place.folders[0]);
    }
    return search_place(search, &place, "") &&
           (search->found->count > 0 || !(is_needed || place.part == STYLE_WALL) ||
            stand_in(search, &place));
}

/* The orientation must have been chosen, and so not be LEADS_ANY_WAY. The caller frees the styles
 * even on failure. */
static bool read_styles(struct styles *styles, const struct file_source *files,
                        const struct parameters *parameters, uint64_t seed,
                        const struct read_context *context)
{
    *styles = (struct styles){0};
    for (enum palette_use use = 0; use < PALETTES; use++) {
        struct style_search search = {.files = files,
                                      .context = context,
                                      .use = use,
                                      .difficulty = fbi_parameters_difficulty(parameters),
                                      .dice = dice_for(seed, DICE_STYLES + use),
                                      .found = &styles->palettes[use],
                                      .map = &styles->maps[use]};
        if (!fill_palette(&search, parameters))
            return false;
    }
    return true;
}

static void free_styles(struct styles *styles)
{
    for (enum palette_use use = 0; use < PALETTES; use++) {
        array_free(&styles->palettes[use]);
        fbi_map_free(styles->maps[use]);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Making a level. */

static bool read_parameters(const char *path, const char *text, struct parameters *parameters,
                            struct fb_error *error)
{
    struct fb_error cause;
    if (!fbi_parameters_read(text, parameters, &cause))
        return fb_fail(error, FB_INVALID, "%s: %s", path, cause.message);
    if (parameters->version != GENERATOR_VERSION)
        return fb_fail(
            error, FB_INVALID,
            "%s: it needs version %d of the dungeon generator, and this release has only "
            "version %d",
            path, (int)parameters->version, GENERATOR_VERSION);
    return true;
}

struct map *fbi_dungeon_make(const struct file_source *files, const char *path, uint64_t seed,
                             const char *text, const struct read_context *context)
{
    struct parameters parameters;
    if (!read_parameters(path, text, &parameters, context->error))
        return NULL;
    if (parameters.seed)
        seed = (uint64_t)parameters.seed;

    /* The way on passes this choice to the next level, so that stairs keep their direction. */
    struct dice dice = dice_for(seed, DICE_ORIENTATION);
    if (parameters.orientation == LEADS_ANY_WAY)
        parameters.orientation = dice_between(&dice, LEADS_DOWN, LEADS_LEVEL);

    profile_enter(context->profile, FB_PHASE_PARSE);
    struct styles styles;
    struct map *map = read_styles(&styles, files, &parameters, seed, context)
                          ? fbi_dungeon_generate(path, &parameters, seed, styles.palettes, context)
                          : NULL;
    free_styles(&styles);
    return map;
}

/* -------------------------------------------------------------------------------------------------
 * Checking an exit's parameters against the world. */

static bool style_exists(const struct file_source *files, const struct style_place *place,
                         const char *name)
{
    for (int i = 0; i < MOST_FOLDERS && place->folders[i]; i++) {
        char path[FB_MAX_PATH];
        style_path(path, place->folders[i], name);
        if (faccessat(files->folder_fd, path + 1, F_OK, 0) == 0)
            return true;
    }
    return false;
}

/* Whether `name`, which is from a struct parameters, asks for a style that the world lacks. */
static bool style_is_missing(const struct file_source *files, enum style_part part,
                             const char *name)
{
    if (!*name || is_none(name))
        return false;
    struct parameters parameters = {0};
    stpcpy(parameters.styles[part], name);
    for (enum palette_use use = 0; use < PALETTES; use++) {
        struct style_place place = place_of(use, &parameters);
        if (place.part == part && !style_exists(files, &place, name))
            return true;
    }
    return false;
}

void fb_dungeon_check(const struct fb_folder *folder, const char *message, const char *path,
                      const struct fb_warning_sink *warnings, const char *file, unsigned line)
{
    const char *text = message ? message : "";
    struct parameters parameters;
    fbi_parameters_check(text, &parameters, warnings, file, line);

    for (enum style_part part = 0; part < STYLE_PARTS; part++) {
        const char *key = fbi_style_key(part);
        if (style_is_missing(&folder->files, part, parameters.styles[part]))
            fb_warn(warnings, "missing-style", file, line + fbi_parameters_line_of(text, key),
                    "`%s %s`: /styles/%ss has no such style", key, parameters.styles[part], key);
    }

    char final_map[FB_MAX_PATH];
    if (parameters.final_map[0] && !(fb_path_resolve(path, parameters.final_map, final_map) &&
                                     fb_folder_has(folder, final_map)))
        fb_warn(warnings, "missing-final-map", file,
                line + fbi_parameters_line_of(text, "final_map"),
                "`final_map %s`: there is no such map", parameters.final_map);
    if (parameters.final_exit[0] && !fb_archetype_find(folder->archetypes, parameters.final_exit))
        fb_warn(warnings, "bad-dungeon", file,
                line + fbi_parameters_line_of(text, "final_exit_archetype"),
                "`final_exit_archetype %s`: there is no such archetype", parameters.final_exit);
}
