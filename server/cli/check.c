/* firebreak check: loads maps, and reports what is wrong with them and with what they refer to. */
#include "server/cli/cli.h"

#include <firebreak/animation.h>
#include <firebreak/assets.h>
#include <firebreak/dungeon.h>
#include <firebreak/treasure.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"
#include "server/lab/harness/harness.h"
#include "server/net/art/pictures.h"

#include <string.h>
#include <unistd.h>

/* The operands that name archetypes, or files that come with them. */

struct asset_operands {
    char *const *names; /* Borrowed from the invocation. */
    size_t count;
};

/* Whether both exist, and `inner` is `outer` or lies within it. */
static bool is_within(const char *inner, const char *outer)
{
    char path[PATH_MAX], folder[PATH_MAX];
    if (!realpath(inner, path) || !realpath(outer, folder))
        return false;
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_collected_in(const char *operand, const char *folder)
{
    static const char *const names[] = {"archetypes", "treasures", "animations"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char file[PATH_MAX + sizeof "/archetypes"];
        snprintf(file, sizeof file, "%s/%s", folder, names[i]);
        if (is_within(file, operand) && is_within(operand, file))
            return true;
    }
    return false;
}

static bool is_asset(const struct config *config, const char *operand)
{
    const char *maps = config->world_path, *archetypes = config->archetypes;
    if (!*archetypes)
        return is_collected_in(operand, maps);

    char folder[PATH_MAX];
    bool is_among_maps = is_within(maps, archetypes) && is_within(operand, maps);
    return (is_within(operand, archetypes) && !is_among_maps) ||
           is_collected_in(operand, archetypes) ||
           is_collected_in(operand, fbi_folder_of(archetypes, folder));
}

/* Takes the assets out of the invocation's operands. The maps that remain keep their order. */
static struct asset_operands asset_operands_take(struct invocation *invocation)
{
    char **operands = invocation->operands;
    size_t count = invocation->operand_count, maps = 0;
    for (size_t i = 0; i < count; i++) {
        char *operand = operands[i];
        if (is_asset(&invocation->config, operand))
            continue;
        operands[i] = operands[maps];
        operands[maps++] = operand;
    }
    invocation->operand_count = maps;
    return (struct asset_operands){operands + maps, count - maps};
}

/* Whether one of the operands is `file`, or a folder that holds it. */
static bool asset_operands_cover(const struct asset_operands *operands, const char *file)
{
    for (size_t i = 0; i < operands->count; i++)
        if (is_within(file, operands->names[i]))
            return true;
    return false;
}

/* The findings: errors and warnings, as text or as JSON. */

/* Start from all zeroes, with `stream` set. */
struct findings {
    FILE *stream;    /* Where each is printed as it is found, or NULL to keep them for JSON. */
    bool quiet;      /* Warnings are counted, but not printed. */
    const char *map; /* The map being checked, or NULL. */
    const struct asset_operands *assets; /* The only assets to warn of, or NULL for all. */
    size_t maps, errors, warnings;
    size_t excluded; /* Maps that were left out by request. */
    json_t *problems;

    struct tally {
        const char *code;
        bool is_error;
        size_t count, maps, last_map;
    } tallies[64];
};

static void count_finding(struct findings *findings, const char *code, bool is_error)
{
    struct tally *tally = findings->tallies;
    while (tally->code && strcmp(tally->code, code) != 0)
        tally++;
    tally->code = code;
    tally->is_error = is_error;
    tally->count++;
    tally->maps += tally->last_map != findings->maps;
    tally->last_map = findings->maps;
    ++*(is_error ? &findings->errors : &findings->warnings);
}

static void add_finding(struct findings *findings, const struct fb_warning *problem, bool is_error)
{
    const char *severity = is_error ? "error" : "warning";
    count_finding(findings, problem->code, is_error);
    if (!findings->stream) {
        if (!findings->problems)
            findings->problems = json_array();
        json_array_append_new(
            findings->problems,
            json_pack("{s:s, s:s, s:o?, s:o, s:i, s:o}", "severity", severity, "code",
                      problem->code, "map",
                      findings->map ? json_text(findings->map, KEEP_CONTROLS) : NULL, "file",
                      json_text(problem->file, KEEP_CONTROLS), "line", (int)problem->line,
                      "message", json_text(problem->message, KEEP_CONTROLS)));
    } else if (is_error || !findings->quiet) {
        char line[16] = "";
        if (problem->line > 0)
            snprintf(line, sizeof line, ":%u", problem->line);
        progress_show("%s", "");
        cli_print_safe(findings->stream, "%s%s: %s: %s", problem->file, line, severity,
                       problem->message);
    }
}

/* Whether a warning about `file` is wanted. */
static bool findings_cover(const struct findings *findings, const char *file)
{
    return findings->map || !findings->assets || asset_operands_cover(findings->assets, file);
}

/* A warning sink's function. Its context is the findings. */
static void findings_warn(void *context, const struct fb_warning *warning)
{
    if (findings_cover(context, warning->file))
        add_finding(context, warning, false);
}

/* Records a file that cannot be loaded. The error's message is `file:line: cause`, or `file:
 * cause`. */
static void findings_fail(struct findings *findings, const struct fb_error *error)
{
    char file[sizeof error->message];
    memcpy(file, error->message, sizeof file);
    struct fb_warning problem = {.code = "cannot-load", .file = "", .message = file};
    char *end = strstr(file, ": ");
    if (end) {
        problem.file = file;
        problem.message = end + 2;
        *end = '\0';
        char *colon = strrchr(file, ':');
        long line;
        if (colon && text_to_long(colon + 1, 1, UINT32_MAX, &line)) {
            problem.line = (unsigned)line;
            *colon = '\0';
        }
    }
    add_finding(findings, &problem, true);
}

static void print_json(struct findings *findings)
{
    json_t *counts = json_object();
    for (const struct tally *tally = findings->tallies; tally->code; tally++)
        json_object_set_new(counts, tally->code,
                            json_pack("{s:s, s:I, s:I}", "severity",
                                      tally->is_error ? "error" : "warning", "count",
                                      (json_int_t)tally->count, "maps", (json_int_t)tally->maps));
    json_t *result =
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "maps", (json_int_t)findings->maps, "excluded",
                  (json_int_t)findings->excluded, "errors", (json_int_t)findings->errors,
                  "warnings", (json_int_t)findings->warnings, "counts", counts, "problems",
                  findings->problems ? findings->problems : json_array());
    json_dumpf(result, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(result);
}

/* Prints the summary, or the whole of the JSON, and frees what was kept. */
static void findings_finish(struct findings *findings)
{
    progress_show("%s", "");
    if (!findings->stream) {
        print_json(findings);
        return;
    }
    if (findings->quiet)
        return;
    if (findings->errors + findings->warnings > 0)
        fputc('\n', findings->stream);
    for (const struct tally *tally = findings->tallies; tally->code; tally++)
        if (tally->maps == 0)
            fprintf(findings->stream, "%7zu  %s\n", tally->count, tally->code);
        else
            fprintf(findings->stream, "%7zu  %-20s in %zu map%s\n", tally->count, tally->code,
                    tally->maps, cli_plural(tally->maps));
    if (findings->excluded > 0)
        fprintf(findings->stream, "%zu map%s excluded\n", findings->excluded,
                cli_plural(findings->excluded));
    fprintf(findings->stream, "%zu map%s checked: %zu error%s, %zu warning%s\n", findings->maps,
            cli_plural(findings->maps), findings->errors, cli_plural(findings->errors),
            findings->warnings, cli_plural(findings->warnings));
}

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

/* What is known of a map that something leads to. */
struct outline {
    enum { FINE, MISSING, BROKEN } state;
    int width, height;
    char *tiles[FB_EDGES];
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

    /* These describe the map being checked. */
    ARRAY(struct way_out) ways_out;
    unsigned tile_lines[FB_EDGES], enter_line;
    const struct fb_warning_sink *warnings;
    char file[PATH_MAX];
};

static const char *const edge_names[FB_EDGES] = {"north", "east", "south", "west"};

static void links_observe_header(struct links *links, const char *text, unsigned line)
{
    size_t length = strlen("tile_path_");
    if (strncmp(text, "tile_path_", length) == 0 && text[length] >= '1' && text[length] <= '4')
        links->tile_lines[text[length] - '1'] = line;
    if (strncmp(text, "enter_", strlen("enter_")) == 0 && !links->enter_line)
        links->enter_line = line;
}

static void links_observe_object(struct links *links, const struct fb_object *object, unsigned line)
{
    uint8_t type = fb_object_traits(object)->type;
    if (type == FB_TYPE_EXIT || type == FB_TYPE_TELEPORTER)
        array_push(&links->ways_out, (struct way_out){object, line});
}

static void free_outline(struct outline *outline)
{
    for (int edge = 0; edge < FB_EDGES; edge++)
        free(outline->tiles[edge]);
    free(outline);
}

static void links_close(struct links *links)
{
    HASH_FREE_ALL(links->outlines, free_outline);
    fb_loader_close(links->loader);
    line_finder_free(&links->finder);
    array_free(&links->ways_out);
}

static const struct outline *outline_of(struct links *links, const char *path)
{
    static const struct outline no_memory = {.state = BROKEN};
    struct outline *outline;
    HASH_FIND_STR(links->outlines, path, outline);
    if (outline)
        return outline;
    outline = calloc(1, sizeof *outline + strlen(path) + 1);
    if (!outline)
        return &no_memory;
    memcpy(outline->path, path, strlen(path) + 1);

    struct fb_error error;
    struct fb_map *map = fb_loader_load(links->loader, path, &error);
    outline->state = map ? FINE : error.status == FB_NOT_FOUND ? MISSING : BROKEN;
    for (int edge = 0; map && edge < FB_EDGES; edge++) {
        outline->width = map->width;
        outline->height = map->height;
        outline->tiles[edge] = map->tiles[edge] ? strdup(map->tiles[edge]) : NULL;
    }
    fb_map_free(map);

    HASH_ADD_STR(links->outlines, path, outline);
    if (HASH_ADDED(outline))
        return outline;
    free_outline(outline);
    return &no_memory;
}

static const char *why_not(const struct outline *outline)
{
    return outline->state == MISSING ? "does not exist" : "cannot be loaded";
}

static void check_tile(struct links *links, const struct fb_map *map, enum fb_edge edge)
{
    const char *path = map->tiles[edge], *name = edge_names[edge];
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
    else if (strcmp(back, map->path) != 0)
        fb_warn(links->warnings, "tile-wrong-return", links->file, line,
                "the link to the %s is one-way: %s links back to %s instead", name, path, back);

    bool runs_across = edge == FB_NORTH || edge == FB_SOUTH;
    int ours = runs_across ? map->width : map->height,
        theirs = runs_across ? other->width : other->height;
    if (ours != theirs)
        fb_warn(links->warnings, "tile-unequal-edges", links->file, line,
                "unequal edges: the %s edge is %d squares long, but %d on %s", name, ours, theirs,
                path);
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
    const struct outline *other =
        fb_path_resolve(map->path, target, path) ? outline_of(links, path) : NULL;
    if (!other || other->state != FINE) {
        fb_warn(links->warnings, "exit-to-nowhere", links->file, way.line,
                "the %s leads to %s, which %s", what, other ? path : target,
                other ? why_not(other) : "is too long");
        return;
    }
    int x = (int)fb_object_int(way.object, FB_KEY_HP),
        y = (int)fb_object_int(way.object, FB_KEY_SP);
    /* -1 is allowed: -1,-1 means the enter square, and a single -1 counts as 0. */
    if (x < -1 || x >= other->width || y < -1 || y >= other->height)
        fb_warn(links->warnings, "exit-off-map", links->file, way.line,
                "the %s leads to %d,%d, which is outside %s (%d by %d)", what, x, y, path,
                other->width, other->height);
}

static void check_links_of(struct links *links, const struct fb_map *map)
{
    if (!fb_map_contains(map, map->enter_x, map->enter_y))
        fb_warn(links->warnings, "enter-off-map", links->file, links->enter_line,
                "the enter square %d,%d is outside the %d by %d map", map->enter_x, map->enter_y,
                map->width, map->height);
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (map->tiles[edge])
            check_tile(links, map, (enum fb_edge)edge);
    for (size_t i = 0; i < links->ways_out.count; i++)
        check_way_out(links, map, links->ways_out.items[i]);
}

/* Checks the map that was observed last, and forgets what was observed. If that map failed to load,
 * pass NULL. */
static void links_check(struct links *links, const struct fb_map *map,
                        const struct fb_warning_sink *warnings)
{
    if (map) {
        links->warnings = warnings;
        snprintf(links->file, sizeof links->file, "%s%s", fb_folder_maps(links->folder), map->path);
        check_links_of(links, map);
    }
    array_truncate(&links->ways_out, 0);
    memset(links->tile_lines, 0, sizeof links->tile_lines);
    links->enter_line = 0;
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

static bool note_present(void *supply, const char *name UNUSED, int file UNUSED,
                         struct fb_error *error UNUSED)
{
    *(enum supply *)supply = PRESENT;
    return true;
}

static enum supply read_treasures(struct names *names, struct fb_folder *folder)
{
    struct fb_error error;
    enum supply supply = ABSENT;
    if (!fb_folder_read_treasures(folder, &names->warnings, &error) ||
        !fb_folder_read_assets(folder, FB_ASSET_TREASURES, note_present, &supply, &error))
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

/* Warns if `name` is unknown, at the first line after `start` that has it after `key`. */
static void check_name(struct names *names, enum name_kind kind, const char *key, const char *name,
                       struct fb_file_line start)
{
    if (names->supplies[kind] == UNCHECKED || exists(names, kind, name) ||
        !findings_cover(names->findings, start.file))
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

/* Leaves out the values that come from `inherited`, which may be NULL. */
static void check_keys(struct names *names, const struct fb_kind *own,
                       const struct fb_kind *inherited, struct fb_file_line start)
{
    for (enum name_kind kind = 0; kind < NAME_KINDS; kind++) {
        enum fb_key key = kinds[kind].key;
        const char *name = fb_object_text(&(struct fb_object){.kind = own}, key);
        if (name &&
            !(inherited && name == fb_object_text(&(struct fb_object){.kind = inherited}, key)))
            check_name(names, kind, fb_key_name(key), name, start);
    }
}

/* Checks what an object of a map sets for itself. `start` is its `arch` line. */
static void names_check_object(struct names *names, const struct fb_object *object,
                               struct fb_file_line start)
{
    const struct fb_kind *inherited = object->kind->archetype->kind;
    if (object->kind != inherited)
        check_keys(names, object->kind, inherited, start);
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

/* The subcommand. */

struct check {
    struct offline_loader offline;
    bool is_census; /* Then `links` and `names` are not used. */
    struct links links;
    struct names names;
    struct asset_operands assets;
    struct findings findings;
    char file[PATH_MAX]; /* Of the map being checked. */
};

static void observe_header(void *context, const char *text, unsigned line)
{
    struct check *check = context;
    links_observe_header(&check->links, text, line);
}

static void observe_object(void *context, const struct fb_object *object, unsigned line)
{
    struct check *check = context;
    links_observe_object(&check->links, object, line);
    names_check_object(&check->names, object, (struct fb_file_line){check->file, line});
}

/* Counts the objects that the file lists, which leaves out tails. */
static void print_census(const struct fb_map *map)
{
    size_t top_level = 0, all = 0;
    for (int x = 0; x < map->width; x++) {
        for (int y = 0; y < map->height; y++) {
            for (const struct fb_object *object = fb_map_top(map, x, y); object;
                 object = object->below) {
                if (object->flags & FB_OBJECT_TAIL)
                    continue;
                top_level++;
                for (const struct fb_object *each = object; each;
                     each = fb_object_walk(object, each))
                    all++;
            }
        }
    }
    struct fb_buffer path = {0};
    text_append_safe(&path, map->path, " ");
    printf("%s\t%d\t%d\t%zu\t%zu\n", fb_buffer_text(&path), map->width, map->height, top_level,
           all);
    fb_buffer_free(&path);
}

static void check_maps(struct check *check, char *const *paths, size_t count)
{
    struct findings *findings = &check->findings;
    if (check->is_census)
        puts("map\twidth\theight\ttop_level_objects\tall_objects");
    for (size_t i = 0; i < count; i++) {
        if (!check->is_census && i % 16 == 0)
            progress_show("checking map %zu of %zu", i + 1, count);
        findings->map = paths[i];
        findings->maps++;
        char path[FB_MAX_PATH];
        snprintf(check->file, sizeof check->file, "%s%s", fb_folder_maps(check->offline.folder),
                 fb_path_resolve("/", paths[i], path) ? path : "");

        struct fb_error error;
        struct fb_map *map = offline_loader_load(&check->offline, paths[i], &error);
        if (!map)
            findings_fail(findings, &error);
        if (!check->is_census)
            links_check(&check->links, map, &(struct fb_warning_sink){findings_warn, findings});
        else if (map)
            print_census(map);
        fb_map_free(map);
    }
}

static bool prepare_checks(struct check *check, struct fb_error *error)
{
    struct fb_loader_options options = {.folder = check->offline.folder,
                                        .heap = check->offline.heap};
    names_open(&check->names, check->offline.folder, &check->findings);
    names_check_assets(&check->names);
    check->links =
        (struct links){.folder = options.folder, .loader = fb_loader_open(&options, error)};
    return check->links.loader != NULL;
}

static bool check_world(struct check *check, struct invocation *invocation, struct fb_error *error)
{
    bool is_census = check->is_census;
    bool is_whole = invocation->operand_count == 0;
    check->assets = asset_operands_take(invocation);
    check->findings.assets = is_whole ? NULL : &check->assets;

    struct fb_line_observer observer = {observe_header, observe_object, check};
    struct fb_loader_options options = {.warnings = {findings_warn, &check->findings},
                                        .observer = is_census ? NULL : &observer};
    if (!offline_loader_open(&check->offline, &invocation->config, options, true, error)) {
        if (error->status == FB_MALFORMED)
            findings_fail(&check->findings, error);
        return error->status == FB_MALFORMED;
    }

    const char *const *excluded;
    size_t excluded_count = cli_values(invocation, "exclude", &excluded);
    const struct fb_folder *folder = check->offline.folder;
    struct map_operands chosen = {0};
    bool ok = is_whole ? fb_folder_list(folder, &chosen.maps, error)
                       : map_operands_read(&chosen, folder, invocation->operands,
                                           invocation->operand_count, error);
    size_t named = chosen.maps.count;
    ok = ok && map_operands_exclude(&chosen.maps, folder, excluded, excluded_count, error) &&
         (is_census || prepare_checks(check, error));
    check->findings.excluded = named - chosen.maps.count;
    if (ok)
        check_maps(check, chosen.maps.paths, chosen.maps.count);
    fb_map_list_free(&chosen.maps);
    return ok;
}

static enum exit_status run(struct invocation *invocation)
{
    struct fb_error error;
    bool is_census = cli_flag(invocation, "census"), as_json = cli_flag(invocation, "json");
    bool is_strict = cli_flag(invocation, "strict");
    if (is_census && (as_json || is_strict)) {
        fb_fail(&error, FB_INVALID, "--census is a table, and cannot go with %s",
                as_json ? "--json" : "--strict");
        return cli_fail(&error);
    }

    struct check check = {.is_census = is_census,
                          .findings = {.stream = is_census ? stderr
                                                 : as_json ? NULL
                                                           : stdout,
                                       .quiet = is_census}};
    bool ran = check_world(&check, invocation, &error);
    if (ran)
        findings_finish(&check.findings);
    else
        json_decref(check.findings.problems);
    links_close(&check.links);
    names_close(&check.names);
    offline_loader_close(&check.offline);
    if (!ran)
        return cli_fail(&error);
    bool fails = check.findings.errors > 0 || (is_strict && check.findings.warnings > 0);
    return fails ? EXIT_FAILED : EXIT_FINE;
}

const struct subcommand check_command = {
    .name = "check",
    .operands = "[MAP|FOLDER]...",
    .most_operands = SIZE_MAX,
    .summary = "load maps, and report what is wrong with them",
    .description =
        "Loads the maps, all of them by default, and reports `file:line: problem`. An error is a\n"
        "file that cannot be loaded. A warning is anything else that a player would run into:\n"
        "bad tile links, exits to nowhere, bad dungeon parameters, numbers that are not numbers,\n"
        "and archetypes, faces, animations, treasure lists and styles that do not exist.\n"
        "MAP is a map path, such as /houses/inn, or the map's file. Warnings about the archetypes\n"
        "and the files that come with them are given for the whole world, or for a named file.",
    .options =
        (const struct cli_option[]){
            {"census", NULL, "print each map's size and object counts instead, as TSV"},
            {"exclude", "FOLDER", "leave out the maps in this folder; may be repeated"},
            {"json", NULL, "print the problems and their counts as JSON"},
            {"strict", NULL, "exit with 1 if there are warnings, too"},
            {0},
        },
    .run = run,
};
