#include "server/cli/links.h"

#include <firebreak/dungeon.h>

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/util.h"
#include "server/cli/line_finder.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
    struct fb_loader *loader;
    struct outline *outlines;
    struct line_finder finder;

    /* These describe the map being checked. */
    ARRAY(struct way_out) ways_out;
    unsigned tile_lines[FB_EDGES], enter_line;
    const struct fb_warning_sink *warnings;
    char file[PATH_MAX];
};

static const char *const edge_names[FB_EDGES] = {"north", "east", "south", "west"};

void links_observe_header(struct links *links, const char *text, unsigned line)
{
    size_t length = strlen("tile_path_");
    if (strncmp(text, "tile_path_", length) == 0 && text[length] >= '1' && text[length] <= '4')
        links->tile_lines[text[length] - '1'] = line;
    if (strncmp(text, "enter_", strlen("enter_")) == 0 && !links->enter_line)
        links->enter_line = line;
}

void links_observe_object(struct links *links, const struct fb_object *object, unsigned line)
{
    uint8_t type = fb_object_traits(object)->type;
    if (type == FB_TYPE_EXIT || type == FB_TYPE_TELEPORTER)
        array_push(&links->ways_out, (struct way_out){object, line});
}

struct links *links_open(const struct fb_folder *folder, struct fb_heap *heap,
                         struct fb_error *error)
{
    struct links *links = calloc(1, sizeof *links);
    if (!links) {
        fb_fail_memory(error);
        return NULL;
    }
    links->folder = folder;
    links->loader =
        fb_loader_open(&(struct fb_loader_options){.folder = folder, .heap = heap}, error);
    if (links->loader)
        return links;
    free(links);
    return NULL;
}

static void free_outline(struct outline *outline)
{
    for (int edge = 0; edge < FB_EDGES; edge++)
        free(outline->tiles[edge]);
    free(outline);
}

void links_close(struct links *links)
{
    if (!links)
        return;
    HASH_FREE_ALL(links->outlines, free_outline);
    fb_loader_close(links->loader);
    line_finder_free(&links->finder);
    array_free(&links->ways_out);
    free(links);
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

    /* If they are the archetype's, its other objects may well use them, so this one is blamed. */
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

    /* A player's own copy is made from the published map, so a `unique` exit is like any other. */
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
    /* Two of -1 mean the enter square, and one alone counts as 0. */
    if (x < -1 || x >= other->width || y < -1 || y >= other->height)
        fb_warn(links->warnings, "exit-off-map", links->file, way.line,
                "the %s leads to %d,%d, which is outside %s (%d by %d)", what, x, y, path,
                other->width, other->height);
}

static void check(struct links *links, const struct fb_map *map)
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

void links_check(struct links *links, const struct fb_map *map,
                 const struct fb_warning_sink *warnings)
{
    if (map) {
        links->warnings = warnings;
        snprintf(links->file, sizeof links->file, "%s%s", fb_folder_maps(links->folder), map->path);
        check(links, map);
    }
    array_truncate(&links->ways_out, 0);
    memset(links->tile_lines, 0, sizeof links->tile_lines);
    links->enter_line = 0;
}
