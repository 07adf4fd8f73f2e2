/* Checking what maps and archetypes refer to: other maps, faces, animations, treasure lists and
 * archetypes. */
#include "server/cli/check.h"

#include <firebreak/animation.h>
#include <firebreak/assets.h>
#include <firebreak/dungeon.h>
#include <firebreak/treasure.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/base/util.h"
#include "server/net/art/pictures.h"

#include <string.h>

/* Finding the line of an object's key. The readers remember only where an object begins, so the
 * file is read again. */

/* Start from all zeroes. It keeps the file that it read last. */
struct line_finder {
    struct fb_buffer file, text;
    ARRAY(const char *) lines;
};

#define BLANKS " \t\r"

static void line_finder_free(struct line_finder *finder)
{
    fb_buffer_free(&finder->file);
    fb_buffer_free(&finder->text);
    array_free(&finder->lines);
}

static void read_lines(struct line_finder *finder, const char *file)
{
    line_finder_free(finder);
    fb_buffer_puts(&finder->file, file);
    struct fb_error ignored;
    if (!fbi_read_file(file, &finder->text, FB_MAX_FILE_SIZE, &ignored))
        return;
    for (char *rest = finder->text.data; rest;)
        array_push(&finder->lines, strsep(&rest, "\n"));
}

/* What follows `word` and any blanks around it, or NULL if `text` does not begin so. */
static const char *after(const char *text, const char *word)
{
    text += strspn(text, BLANKS);
    if (strncasecmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, BLANKS);
}

/* The first line after `start` that reads `key value`, where `value` may be empty. Returns `start`
 * if there is none. */
static struct fb_file_line line_finder_find(struct line_finder *finder, struct fb_file_line start,
                                            const char *key, const char *value)
{
    if (strcmp(fb_buffer_text(&finder->file), start.file) != 0)
        read_lines(finder, start.file);
    for (unsigned i = start.line; i < finder->lines.count; i++) {
        const char *rest = after(finder->lines.items[i], key);
        if (rest && (rest = after(rest, value)) && !*rest)
            return (struct fb_file_line){start.file, i + 1};
    }
    return start;
}

/* Whether the lines from the one at `index` begin with the same words as those of `message`. */
static bool has_text_at(const struct line_finder *finder, size_t index, const char *message)
{
    for (; *message && index < finder->lines.count; index++) {
        const char *line = finder->lines.items[index];
        message += strspn(message, BLANKS);
        if (strncmp(line + strspn(line, BLANKS), message, strcspn(message, BLANKS "\n")) != 0)
            return false;
        message = strchrnul(message, '\n');
        message += *message == '\n';
    }
    return !*message;
}

/* The first line after `start` that opens a `msg` with this text, or else `start`. The text is
 * compared because something in the object's inventory may have a `msg` that comes first. */
static struct fb_file_line line_finder_find_message(struct line_finder *finder,
                                                    struct fb_file_line start, const char *message)
{
    for (struct fb_file_line from = start, found;; from = found) {
        found = line_finder_find(finder, from, "msg", "");
        if (found.line == from.line)
            return start;
        if (has_text_at(finder, found.line, message))
            return found;
    }
}

/* Where a map leads: its tile links, its exits and its enter square. */

/* Where an exit or a teleporter leads. */
struct lead {
    char *path;
    int x, y;
    const char *noun;
    unsigned line;
};

struct outline {
    enum { FINE, MISSING, BROKEN } state;
    int width, height;
    char *tiles[FB_EDGES];

    /* Only a survey sets these. */
    ARRAY(struct lead) leads;
    bool is_suspect;

    UT_hash_handle hh;
    char path[];
};

struct way_out {
    const struct fb_object *object;
    unsigned line;
};

struct links {
    const struct fb_folder *folder;
    struct fb_loader *loader; /* For the maps that are led to. It reports nothing. */
    struct outline *outlines;
    struct line_finder finder;
    struct outline *surveyed; /* Or NULL. With it, leads are added to it and not followed. */

    /* These describe the map being checked. */
    ARRAY(struct way_out) ways_out;
    unsigned tile_lines[FB_EDGES], enter_line;
    const struct fb_warning_sink *warnings;
    char file[PATH_MAX];
};

static const char *const edge_names[FB_EDGES] = {"north", "east", "south", "west"};

static bool is_way_out(const struct fb_object *object)
{
    uint8_t type = fb_object_traits(object)->type;
    return type == FB_TYPE_EXIT || type == FB_TYPE_TELEPORTER;
}

static void free_outline(struct outline *outline)
{
    for (int edge = 0; edge < FB_EDGES; edge++)
        free(outline->tiles[edge]);
    for (size_t i = 0; i < outline->leads.count; i++)
        free(outline->leads.items[i].path);
    array_free(&outline->leads);
    free(outline);
}

static void links_close(struct links *links)
{
    HASH_FREE_ALL(links->outlines, free_outline);
    fb_loader_close(links->loader);
    line_finder_free(&links->finder);
    array_free(&links->ways_out);
}

/* `map` is NULL if the map at `path` does not load. Returns NULL if memory ran out. */
static struct outline *make_outline(const char *path, const struct fb_map *map)
{
    struct outline *outline = calloc(1, sizeof *outline + strlen(path) + 1);
    if (!outline)
        return NULL;
    memcpy(outline->path, path, strlen(path) + 1);
    for (int edge = 0; map && edge < FB_EDGES; edge++) {
        outline->width = map->width;
        outline->height = map->height;
        if (map->tiles[edge] && !(outline->tiles[edge] = strdup(map->tiles[edge]))) {
            free_outline(outline);
            return NULL;
        }
    }
    return outline;
}

/* Takes over `outline`, whose path is new to the table. Returns NULL if memory ran out. */
static const struct outline *add_outline(struct links *links, struct outline *outline)
{
    HASH_ADD_STR(links->outlines, path, outline);
    if (HASH_ADDED(outline))
        return outline;
    free_outline(outline);
    return NULL;
}

static const struct outline *outline_of(struct links *links, const char *path)
{
    static const struct outline no_memory = {.state = BROKEN};
    struct outline *outline;
    HASH_FIND_STR(links->outlines, path, outline);
    if (outline)
        return outline;

    struct fb_error error;
    struct fb_map *map = fb_loader_load(links->loader, path, &error);
    if ((outline = make_outline(path, map)))
        outline->state = map ? FINE : error.status == FB_NOT_FOUND ? MISSING : BROKEN;
    fb_map_free(map);
    return outline && add_outline(links, outline) ? outline : &no_memory;
}

static const char *why_not(const struct outline *outline)
{
    return outline->state == MISSING ? "does not exist" : "cannot be loaded";
}

/* `own` is the outline of the map being checked. */
static void check_tile(struct links *links, const struct outline *own, enum fb_edge edge)
{
    const char *path = own->tiles[edge], *name = edge_names[edge];
    const struct outline *other = outline_of(links, path);
    unsigned line = links->tile_lines[edge];
    if (other->state != FINE) {
        fb_warn(links->warnings, "tile-missing", links->file, line, "the tile to the %s, %s, %s",
                name, path, why_not(other));
        return;
    }

    const char *back = other->tiles[(edge + 2) % FB_EDGES];
    if (!back)
        fb_warn(links->warnings, "tile-one-way", links->file, line,
                "the link to the %s is one-way: %s does not link back", name, path);
    else if (strcmp(back, own->path) != 0)
        fb_warn(links->warnings, "tile-wrong-return", links->file, line,
                "the link to the %s is one-way: %s links back to %s instead", name, path, back);

    bool runs_across = edge == FB_NORTH || edge == FB_SOUTH;
    int ours = runs_across ? own->width : own->height,
        theirs = runs_across ? other->width : other->height;
    if (ours != theirs)
        fb_warn(links->warnings, "tile-unequal-edges", links->file, line,
                "unequal edges: the %s edge is %d squares long, but %d on %s", name, ours, theirs,
                path);
}

static void check_tiles(struct links *links, const struct outline *own)
{
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (own->tiles[edge])
            check_tile(links, own, (enum fb_edge)edge);
}

static bool begins_with(const char *text, const char *prefix)
{
    return text && strncmp(text, prefix, strlen(prefix)) == 0;
}

static const char *noun_for(struct way_out way)
{
    return fb_object_traits(way.object)->type == FB_TYPE_EXIT ? "exit" : "teleporter";
}

/* The line on which the exit's `msg` opens, which may be in its archetype. */
static struct fb_file_line find_message(struct links *links, struct way_out way)
{
    const struct fb_archetype *archetype = way.object->kind->archetype;
    const char *message = fb_object_text(way.object, FB_KEY_MSG);
    struct fb_file_line start = {links->file, way.line};
    if (message == fb_object_text(&(struct fb_object){.kind = archetype->kind}, FB_KEY_MSG))
        start = fb_archetype_origin(fb_folder_archetypes(links->folder), archetype);
    return line_finder_find_message(&links->finder, start, message);
}

static void check_parameters(struct links *links, const struct fb_map *map, struct way_out way)
{
    const char *message = fb_object_text(way.object, FB_KEY_MSG);
    const char *target = fb_object_text(way.object, FB_KEY_SLAYING);
    if (message && begins_with(target, FB_DUNGEON_PATH)) {
        struct fb_file_line start = find_message(links, way);
        fb_dungeon_check(links->folder, message, map->path, links->warnings, start.file,
                         start.line);
        return;
    }

    /* Crossfire makes a random template map from the same parameters. */
    unsigned offset = begins_with(target, "/@!") ? 0 : fb_dungeon_find_parameter(message);
    if (offset == 0)
        return;

    /* If the parameters are in the archetype, its other objects may use them. So the warning then
     * points at this object, and not at the archetype. */
    struct fb_file_line start = find_message(links, way);
    fb_warn(links->warnings, "unused-parameters", links->file,
            start.file == links->file ? start.line + offset : way.line,
            "the %s has dungeon parameters in its `msg`, but its path is %s and not %s",
            noun_for(way), target ? target : "missing", FB_DUNGEON_PATH);
}

static void check_lead(struct links *links, struct lead lead)
{
    const struct outline *other = outline_of(links, lead.path);
    if (other->state != FINE) {
        fb_warn(links->warnings, "exit-to-nowhere", links->file, lead.line,
                "the %s leads to %s, which %s", lead.noun, lead.path, why_not(other));
        return;
    }
    /* -1 is allowed: -1,-1 means the enter square, and a single -1 counts as 0. */
    if (lead.x < -1 || lead.x >= other->width || lead.y < -1 || lead.y >= other->height)
        fb_warn(links->warnings, "exit-off-map", links->file, lead.line,
                "the %s leads to %d,%d, which is outside %s (%d by %d)", lead.noun, lead.x, lead.y,
                lead.path, other->width, other->height);
}

static void keep_lead(struct outline *outline, struct lead lead)
{
    lead.path = strdup(lead.path);
    if (lead.path && array_push(&outline->leads, lead))
        return;
    free(lead.path);
    outline->is_suspect = true;
}

static void check_way_out(struct links *links, const struct fb_map *map, struct way_out way)
{
    check_parameters(links, map, way);

    /* An exit with no path is scenery, or leads within its map. */
    const char *target = fb_object_text(way.object, FB_KEY_SLAYING), *what = noun_for(way);
    if (!target || begins_with(target, FB_DUNGEON_PATH))
        return;
    if (begins_with(target, "/@")) {
        fb_warn(links->warnings, "exit-to-template", links->file, way.line,
                "the %s leads to a template map, which this server does not make", what);
        return;
    }

    /* A `unique` exit is checked like any other, since a player's copy is made from the same
     * file. */
    char path[FB_MAX_PATH];
    if (!fb_path_resolve(map->path, target, path)) {
        fb_warn(links->warnings, "exit-to-nowhere", links->file, way.line,
                "the %s leads to %s, which is too long", what, target);
        return;
    }
    struct lead lead = {path, (int)fb_object_int(way.object, FB_KEY_HP),
                        (int)fb_object_int(way.object, FB_KEY_SP), what, way.line};
    if (links->surveyed)
        keep_lead(links->surveyed, lead);
    else
        check_lead(links, lead);
}

static void check_enter_square(struct links *links, const struct fb_map *map)
{
    if (!fb_map_contains(map, map->enter_x, map->enter_y))
        fb_warn(links->warnings, "enter-off-map", links->file, links->enter_line,
                "the enter square %d,%d is outside the %d by %d map", map->enter_x, map->enter_y,
                map->width, map->height);
}

/* Whether the faces, animations, treasure lists and archetypes that objects name exist. */

enum name_kind { FACE, ANIMATION, TREASURE, OTHER_ARCH, NAME_KINDS };

static const struct {
    enum fb_key key;
    const char *code, *noun, *effect;
    const char *plural; /* For the warning that the world has no names of this kind. */
} kinds[NAME_KINDS] = {
    [FACE] = {FB_KEY_FACE, "unknown-face", "face", "the server draws its own picture", "pictures"},
    [ANIMATION] = {FB_KEY_ANIMATION, "unknown-animation", "animation", "the object keeps its face",
                   "animations"},
    [TREASURE] = {FB_KEY_RANDOMITEMS, "unknown-treasure", "treasure list", "nothing is rolled",
                  "treasure lists"},
    [OTHER_ARCH] = {FB_KEY_OTHER_ARCH, "unknown-other-arch", "archetype",
                    "`other_arch` makes nothing", "archetypes"},
};

/* Whether the world has any names of a kind. If it has none, only the first use is reported. */
enum supply { PRESENT, ABSENT, UNCHECKED };

struct names {
    const struct fb_folder *folder;
    const struct fb_archetypes *archetypes;
    struct fb_animations *animations;
    ARRAY(char *) faces; /* Sorted. */
    enum supply supplies[NAME_KINDS];
    struct findings *findings;
    struct fb_warning_sink warnings;
    struct line_finder finder;
};

static int by_name(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool add_face(void *context, const char *face, struct picture picture UNUSED)
{
    struct names *names = context;
    char *copy = strdup(face);
    if (copy && array_push(&names->faces, copy))
        return true;
    free(copy);
    return false;
}

/* In a world whose pictures the server draws, a face exists if an archetype or animation has it. */
static bool add_drawn_faces(struct names *names, struct fb_error *error)
{
    bool ok = true;
    for (size_t i = 1; ok && i < fb_archetypes_count(names->archetypes); i++) {
        const struct fb_object plain = {.kind = fb_archetype_at(names->archetypes, i)->kind};
        const char *face = fb_object_text(&plain, FB_KEY_FACE);
        ok = add_face(names, face ? face : plain.kind->archetype->name, (struct picture){0});
    }
    for (const struct fb_animation *each = NULL;
         names->animations && (each = fb_animation_next(names->animations, each));)
        for (size_t i = 0; ok && i < each->count; i++)
            ok = add_face(names, each->frames[i], (struct picture){0});
    return ok || fb_fail_memory(error);
}

static enum supply give_up(const struct names *names, const struct fb_error *error)
{
    findings_fail(names->findings, error);
    return UNCHECKED;
}

static enum supply read_faces(struct names *names)
{
    struct fb_error error;
    if (!picture_files_read(names->folder,
                            &(struct picture_sink){add_face, names, &names->warnings}, &error) ||
        (names->faces.count == 0 && pictures_are_optional(names->archetypes) &&
         !add_drawn_faces(names, &error)))
        return give_up(names, &error);
    array_sort(&names->faces, by_name);
    return names->faces.count > 0 ? PRESENT : ABSENT;
}

static enum supply read_animations(struct names *names)
{
    struct fb_error error;
    names->animations = fb_animations_read(names->folder, &names->warnings, &error);
    if (!names->animations)
        return give_up(names, &error);
    return fb_animation_next(names->animations, NULL) ? PRESENT : ABSENT;
}

/* One file is enough, so this ends the search. */
static bool note_present(void *supply, const char *name UNUSED, int file UNUSED,
                         struct fb_error *error UNUSED)
{
    *(enum supply *)supply = PRESENT;
    return false;
}

static enum supply read_treasures(struct names *names, struct fb_folder *folder)
{
    struct fb_error error;
    enum supply supply = ABSENT;
    if (!fb_folder_read_treasures(folder, &names->warnings, &error) ||
        (!fb_folder_read_assets(folder, FB_ASSET_TREASURES, note_present, &supply, &error) &&
         supply == ABSENT))
        return give_up(names, &error);
    return supply;
}

/* Reads the world's pictures, animations and treasure lists, the last into the folder. A file that
 * cannot be read is a finding, and names of its kind then go unchecked. */
static void names_open(struct names *names, struct fb_folder *folder, struct findings *findings)
{
    *names = (struct names){.folder = folder,
                            .archetypes = fb_folder_archetypes(folder),
                            .findings = findings,
                            .warnings = {findings_warn, findings}};
    names->supplies[ANIMATION] = read_animations(names);
    names->supplies[FACE] = read_faces(names);
    names->supplies[TREASURE] = read_treasures(names, folder);
}

static void names_close(struct names *names)
{
    for (size_t i = 0; i < names->faces.count; i++)
        free(names->faces.items[i]);
    array_free(&names->faces);
    fb_animations_free(names->animations);
    line_finder_free(&names->finder);
}

static bool exists(const struct names *names, enum name_kind kind, const char *name)
{
    switch (kind) {
    case FACE:
        return strcmp(name, BLANK_FACE) == 0 ||
               (names->faces.count > 0 &&
                bsearch(&name, names->faces.items, names->faces.count, sizeof name, by_name));
    case ANIMATION:
        return strcasecmp(name, "none") == 0 || fb_animation_find(names->animations, name);
    case TREASURE:
        return strcasecmp(name, "none") == 0 || fb_folder_has_treasure(names->folder, name);
    default:
        return fb_archetype_find(names->archetypes, name) != NULL;
    }
}

static bool is_unknown(const struct names *names, enum name_kind kind, const char *name)
{
    return name && names->supplies[kind] != UNCHECKED && !exists(names, kind, name);
}

/* Warns if `name` is unknown, at the first line after `start` that has it after `key`. */
static void check_name(struct names *names, enum name_kind kind, const char *key, const char *name,
                       struct fb_file_line start)
{
    if (!is_unknown(names, kind, name) || !findings_cover(names->findings, start.file))
        return;
    unsigned line = line_finder_find(&names->finder, start, key, name).line;
    if (names->supplies[kind] == PRESENT) {
        fb_warn(&names->warnings, kinds[kind].code, start.file, line, "unknown %s `%.80s`; %s",
                kinds[kind].noun, name, kinds[kind].effect);
        return;
    }
    fb_warn(&names->warnings, kinds[kind].code, start.file, line,
            "unknown %s `%.80s`; no %s come with %s, so no more such names are reported",
            kinds[kind].noun, name, kinds[kind].plural, fb_folder_archetypes_path(names->folder));
    names->supplies[kind] = UNCHECKED;
}

/* Returns NULL if there is none, or it comes from `inherited`, which may be NULL. */
static const char *own_name(const struct fb_kind *own, const struct fb_kind *inherited,
                            enum name_kind kind)
{
    enum fb_key key = kinds[kind].key;
    const char *name = fb_object_text(&(struct fb_object){.kind = own}, key);
    return name && inherited && name == fb_object_text(&(struct fb_object){.kind = inherited}, key)
               ? NULL
               : name;
}

static void check_keys(struct names *names, const struct fb_kind *own,
                       const struct fb_kind *inherited, struct fb_file_line start)
{
    for (enum name_kind kind = 0; own != inherited && kind < NAME_KINDS; kind++)
        check_name(names, kind, fb_key_name(kinds[kind].key), own_name(own, inherited, kind),
                   start);
}

static bool sets_unknown_name(const struct names *names, const struct fb_kind *own)
{
    const struct fb_kind *inherited = own->archetype->kind;
    for (enum name_kind kind = 0; own != inherited && kind < NAME_KINDS; kind++)
        if (is_unknown(names, kind, own_name(own, inherited, kind)))
            return true;
    return false;
}

static void check_inventory_line(struct names *names, const char *key, const char *value,
                                 struct fb_file_line start)
{
    if (strcmp(key, "arch") == 0 && !fb_archetype_find(names->archetypes, value))
        fb_warn(&names->warnings, "unknown-archetype", start.file,
                line_finder_find(&names->finder, start, key, value).line,
                "unknown archetype `%.80s` in an archetype's inventory", value);
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
        if (strcmp(key, fb_key_name(kinds[kind].key)) == 0)
            check_name(names, kind, key, value, start);
}

/* An archetype keeps its inventory as text, in which every line outside a block is `key value`. */
static void check_inventory(struct names *names, const char *inventory, struct fb_file_line start)
{
    char *copy = strdup(inventory);
    bool is_in_block = false;
    for (char *rest = copy; rest;) {
        char *value = strsep(&rest, "\n"), *key = strsep(&value, " ");
        if (is_in_block)
            is_in_block = strcasecmp(key, "endmsg") != 0 && strcasecmp(key, "endlore") != 0;
        else if (value && *value)
            check_inventory_line(names, key, value, start);
        else
            is_in_block = strcasecmp(key, "msg") == 0 || strcasecmp(key, "lore") == 0;
    }
    free(copy);
}

static bool repeats_a_frame(const struct fb_animation *animation, size_t frame)
{
    for (size_t i = 0; i < frame; i++)
        if (strcmp(animation->frames[i], animation->frames[frame]) == 0)
            return true;
    return false;
}

/* Checks the archetypes, and the frames of the animations. */
static void names_check_assets(struct names *names)
{
    for (size_t i = 1; i < fb_archetypes_count(names->archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(names->archetypes, i);
        if (fb_archetype_find(names->archetypes, archetype->name) != archetype)
            continue; /* A later definition replaced it. */
        struct fb_file_line start = fb_archetype_origin(names->archetypes, archetype);
        check_keys(names, archetype->kind, NULL, start);
        if (archetype->inventory)
            check_inventory(names, archetype->inventory, start);
    }
    for (const struct fb_animation *each = NULL;
         names->animations && (each = fb_animation_next(names->animations, each));)
        for (size_t i = 0; i < each->count; i++)
            if (!repeats_a_frame(each, i))
                check_name(names, FACE, "", each->frames[i], each->origin);
}

/* The references as a whole. */

struct references {
    struct links links;
    struct names names;
};

struct references *references_open(const struct offline_loader *offline, struct findings *findings,
                                   struct fb_error *error)
{
    struct references *references = calloc(1, sizeof *references);
    if (!references) {
        fb_fail_memory(error);
        return NULL;
    }
    names_open(&references->names, offline->folder, findings);
    names_check_assets(&references->names);
    references->links.folder = offline->folder;
    if ((references->links.loader =
             offline_loader_add(offline, (struct fb_warning_sink){0}, error)))
        return references;
    references_close(references);
    return NULL;
}

void references_close(struct references *references)
{
    if (!references)
        return;
    links_close(&references->links);
    names_close(&references->names);
    free(references);
}

void references_begin(struct references *references, const char *path)
{
    struct links *links = &references->links;
    char resolved[FB_MAX_PATH];
    snprintf(links->file, sizeof links->file, "%s%s", fb_folder_maps(links->folder),
             fb_path_resolve("/", path, resolved) ? resolved : "");
    array_truncate(&links->ways_out, 0);
    memset(links->tile_lines, 0, sizeof links->tile_lines);
    links->enter_line = 0;
}

void references_observe_header(void *references, const char *text, unsigned line)
{
    struct links *links = &((struct references *)references)->links;
    size_t length = strlen("tile_path_");
    if (strncmp(text, "tile_path_", length) == 0 && text[length] >= '1' && text[length] <= '4')
        links->tile_lines[text[length] - '1'] = line;
    if (strncmp(text, "enter_", strlen("enter_")) == 0 && !links->enter_line)
        links->enter_line = line;
}

void references_observe_object(void *references, const struct fb_object *object, unsigned line)
{
    struct references *all = references;
    if (is_way_out(object))
        array_push(&all->links.ways_out, (struct way_out){object, line});
    check_keys(&all->names, object->kind, object->kind->archetype->kind,
               (struct fb_file_line){all->links.file, line});
}

void references_end(struct references *references, const struct fb_map *map)
{
    struct outline *own = map ? make_outline(map->path, map) : NULL;
    if (!own) {
        if (map)
            findings_fail(references->names.findings,
                          &(struct fb_error){FB_NO_MEMORY, "out of memory"});
        return;
    }
    struct links *links = &references->links;
    links->warnings = &references->names.warnings;
    check_enter_square(links, map);
    check_tiles(links, own);
    free_outline(own);
    for (size_t i = 0; i < links->ways_out.count; i++)
        check_way_out(links, map, links->ways_out.items[i]);
}

/* A prime, so that kinds of one size spread over the whole table. */
enum { KINDS_SEEN = 251 };

/* All that is checked depends only on an object's kind, which many objects share. `seen` remembers
 * most of the kinds that have been checked. */
static void survey_list(const struct names *names, struct links *links, const struct fb_map *map,
                        const struct fb_object *top, const struct fb_kind *seen[KINDS_SEEN])
{
    for (const struct fb_object *each = top; each; each = each->below) {
        const struct fb_kind **slot = &seen[(uintptr_t)each->kind % KINDS_SEEN];
        if (*slot != each->kind) {
            *slot = each->kind;
            links->surveyed->is_suspect |= sets_unknown_name(names, each->kind);
            if (is_way_out(each))
                check_way_out(links, map, (struct way_out){each, 0});
        }
        if (fb_object_contents(each))
            survey_list(names, links, map, each->inventory, seen);
    }
}

struct outline *references_survey(const struct references *references, const struct fb_map *map)
{
    struct outline *outline = make_outline(map->path, map);
    if (!outline)
        return NULL;
    struct fb_warning_sink warnings = {cli_note_warning, &outline->is_suspect};
    struct links links = {
        .folder = references->links.folder, .surveyed = outline, .warnings = &warnings};
    check_enter_square(&links, map);
    const struct fb_kind *seen[KINDS_SEEN] = {0};
    for (int x = 0; x < map->width; x++)
        for (int y = 0; y < map->height; y++)
            survey_list(&references->names, &links, map, fb_map_top(map, x, y), seen);
    line_finder_free(&links.finder);
    return outline;
}

const struct outline *references_keep(struct references *references, struct outline *outline)
{
    if (!outline)
        return NULL;
    struct outline *earlier;
    HASH_FIND_STR(references->links.outlines, outline->path, earlier);
    if (!earlier)
        return add_outline(&references->links, outline);
    free_outline(outline);
    return earlier;
}

bool references_are_sound(struct references *references, const struct outline *outline)
{
    bool is_suspect = outline->is_suspect;
    struct links *links = &references->links;
    links->warnings = &(struct fb_warning_sink){cli_note_warning, &is_suspect};
    check_tiles(links, outline);
    for (size_t i = 0; i < outline->leads.count; i++)
        check_lead(links, outline->leads.items[i]);
    links->warnings = NULL;
    return !is_suspect;
}
