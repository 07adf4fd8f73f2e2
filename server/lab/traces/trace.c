/* A trace in memory: its maps, its events, and reading and writing its own format. */
#include "server/lab/traces/traces.h"

#include <firebreak/dungeon.h>
#include <firebreak/lifetime.h>

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The maps. */

bool trace_open_world(struct bare_world *bare, const struct config *config, struct fb_error *error)
{
    if (!bare_world_open(bare, config, true, error))
        return false;
    fb_world_use_seed(bare->world, 1);
    return true;
}

struct fb_site *trace_site(struct fb_world *world, const char *path, struct fb_error *error)
{
    struct fb_site *site = fb_world_find_level(world, path);
    if (!site && !fb_world_is_level_path(world, path)) {
        site = fb_world_site(world, NULL, path);
    } else if (!site) {
        struct fb_dungeon_level level;
        if (!fb_dungeon_describe(NULL, path, 0, 0, &level, error))
            return NULL;
        site = fb_world_open_level(
            world, &(struct fb_level){path, "replayed", fb_buffer_text(&level.parameters), NULL});
        fb_buffer_free(&level.parameters);
    }
    if (!site)
        fb_fail_memory(error);
    return site;
}

int64_t crossfire_swap_time(const struct fb_map *map)
{
    enum { TICK_MS = 120, LEAST_TICKS = 500, MOST_TICKS = 1000 };
    static const char key[] = "swap_time ";
    long ticks = 0;
    for (const char *line = fb_map_header(map); *line; line += strspn(line, "\n")) {
        if (strncmp(line, key, strlen(key)) == 0)
            ticks = strtol(line + strlen(key), NULL, 10);
        line += strcspn(line, "\n");
    }
    return MIN(MAX(ticks, LEAST_TICKS), MOST_TICKS) * TICK_MS;
}

static bool list_exits(struct trace_map *record, const struct fb_map *map)
{
    for (int i = 0; i < map->width * map->height; i++) {
        const struct fb_object *object = fb_map_top(map, i / map->height, i % map->height);
        for (; object; object = object->below) {
            bool is_exit =
                fb_object_traits(object)->type == FB_TYPE_EXIT && !(object->flags & FB_OBJECT_TAIL);
            const char *target = is_exit ? fb_object_text(object, FB_KEY_SLAYING) : NULL;
            char path[FB_MAX_PATH], *copy;
            if (!target || !fb_path_resolve(map->path, target, path))
                continue;
            if (!array_make_room(&record->exits, 1) || !(copy = strdup(path)))
                return false;
            record->exits.items[record->exits.count++] = copy;
        }
    }
    return true;
}

static bool describe_map(struct trace_map *record, const struct fb_map *map)
{
    record->bytes = fb_map_bytes(map);
    record->width = map->width;
    record->swap_time = crossfire_swap_time(map);
    for (int edge = 0; edge < FB_EDGES; edge++)
        if (map->tiles[edge] && !(record->tiles[edge] = strdup(map->tiles[edge])))
            return false;
    return list_exits(record, map);
}

static bool survey(struct trace *trace, struct trace_map *record, struct fb_error *error)
{
    struct fb_site *site = trace_site(trace->bare.world, record->path, error);
    if (!site)
        return false;
    struct fb_error cause;
    bool ok = setup_hold(trace->bare.world, fb_site_path(site), &cause)
                  ? describe_map(record, fb_site_map(site))
                  : (record->failure = strdup(cause.message)) != NULL;
    fb_site_release(site);
    fb_site_swap(site);
    bare_world_tick(&trace->bare, 0);
    return ok || fb_fail_memory(error);
}

static void free_map(struct trace_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++)
        free(map->tiles[edge]);
    for (size_t i = 0; i < map->exits.count; i++)
        free(map->exits.items[i]);
    array_free(&map->exits);
    free(map->failure);
    free(map);
}

struct trace_map *trace_map(struct trace *trace, const char *path, struct fb_error *error)
{
    char resolved[FB_MAX_PATH];
    if (!fb_path_resolve("/", path, resolved)) {
        fb_fail(error, FB_INVALID, "the map path is too long");
        return NULL;
    }
    struct trace_map *map;
    HASH_FIND_STR(trace->maps, resolved, map);
    if (map)
        return map;

    if ((map = calloc(1, sizeof *map + strlen(resolved) + 1))) {
        memcpy(map->path, resolved, strlen(resolved));
        HASH_ADD_STR(trace->maps, path, map);
    }
    if (!map || !HASH_ADDED(map)) {
        free(map);
        fb_fail_memory(error);
        return NULL;
    }
    progress_show("reading the trace's maps: %u", HASH_COUNT(trace->maps));
    return survey(trace, map, error) ? map : NULL;
}

/* -------------------------------------------------------------------------------------------------
 * The events. */

bool trace_open(struct trace *trace, const struct config *config, struct fb_error *error)
{
    *trace = (struct trace){.notes = json_array()};
    return trace_open_world(&trace->bare, config, error);
}

void trace_close(struct trace *trace)
{
    bare_world_close(&trace->bare);
    HASH_FREE_ALL(trace->maps, free_map);
    array_free(&trace->events);
    json_decref(trace->notes);
}

void trace_add(struct trace *trace, int64_t time, enum fb_request request, struct trace_map *map)
{
    struct trace_event event = {time, map, request, (unsigned)trace->events.count};
    array_push(&trace->events, event);
}

static int by_time(const void *left, const void *right)
{
    const struct trace_event *a = left, *b = right;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : (a->number > b->number) - (a->number < b->number);
}

/* A player who walks into a broken exit leaves such a map in a recording, so it is no error. */
static void note_lacks(struct trace *trace, const char *name)
{
    enum { MOST_NAMED = 5 };
    size_t broken = 0, levels = 0;
    for (const struct trace_map *map = trace->maps; map; map = map->hh.next) {
        levels += !map->failure && fb_world_find_level(trace->bare.world, map->path);
        if (map->line && map->failure && broken++ < MOST_NAMED)
            notes_add(trace->notes, "%s:%u: %s is left out, as it does not load: %s", name,
                      map->line, map->path, map->failure);
    }
    if (broken > MOST_NAMED)
        notes_add(trace->notes, "Maps left out in all, as they do not load: %zu.", broken);
    if (levels > 0)
        notes_add(trace->notes,
                  "Levels of random dungeons: %zu. The trace does not say what they were like, so "
                  "they are generated with the default parameters.",
                  levels);
}

bool trace_finish(struct trace *trace, const char *name, struct fb_error *error)
{
    if (trace->events.failed)
        return fb_fail_memory(error);
    if (trace->events.count == 0)
        return fb_fail(error, FB_INVALID, "%s: it has no line such as `0 hold /town`", name);
    const struct trace_map *first = NULL;
    size_t kept = 0, broken = 0;
    for (size_t i = 0; i < trace->events.count; i++) {
        struct trace_map *map = trace->events.items[i].map;
        broken += map->failure && !map->is_used;
        trace->used_maps += !map->failure && !map->is_used;
        map->is_used = true;
        if (!map->failure)
            trace->events.items[kept++] = trace->events.items[i];
        else if (!first)
            first = map;
    }
    array_truncate(&trace->events, kept);
    array_sort(&trace->events, by_time);
    note_lacks(trace, name);
    return !first || broken <= trace->used_maps ||
           fb_fail(error, FB_INVALID,
                   "%s:%u: %s; %zu of the trace's %zu maps do not load, so is --world the one that "
                   "it is for?",
                   name, first->line, first->failure, broken, broken + trace->used_maps);
}

int64_t trace_duration(const struct trace *trace)
{
    return trace->events.items[trace->events.count - 1].time - trace->events.items[0].time;
}

/* -------------------------------------------------------------------------------------------------
 * The format. */

#define LINE_FORMS "`SECONDS hold PATH`, `SECONDS release PATH` or `SECONDS prefetch PATH`"

/* Leaves room for Unix time, in seconds. */
#define LATEST_SECONDS 1e10

/* A held map wakes the replay at each of its reset timeouts, so a trace cannot be endless. */
#define LONGEST_TRACE (3660 * DAY)

bool trace_parse_line(char *text, struct trace_line *line, struct fb_error *error)
{
    const char *time = text_take_word(&text), *verb = text_take_word(&text);
    char *end;
    double seconds = strtod(time, &end);
    if (*end == ',')
        return fb_fail(
            error, FB_INVALID,
            "`%.40s` has a comma; seconds have a decimal point, and a space follows them", time);
    if (*end || end == time)
        return fb_fail(error, FB_INVALID,
                       "`%.40s` is not a number of seconds; expected " LINE_FORMS, time);
    if (!(seconds >= 0 && seconds <= LATEST_SECONDS))
        return fb_fail(error, FB_INVALID, "`%.40s` is not a number of seconds from 0 to %.0f", time,
                       LATEST_SECONDS);

    *line = (struct trace_line){llround(seconds * 1000), 0, text_trim(text)};
    while (line->request < FB_REQUESTS && strcasecmp(verb, fb_request_name(line->request)) != 0)
        line->request++;
    if (line->request == FB_REQUESTS)
        return fb_fail(error, FB_INVALID, "`%.40s` is not a request; expected " LINE_FORMS, verb);
    return *line->path == '/' ||
           fb_fail(error, FB_INVALID, "expected a map path that begins with `/` after `%s`", verb);
}

/* A `#` after a space begins a comment, unless the world has a map of that very name. */
static void cut_comment(const struct trace *trace, char *text)
{
    char *hash = text;
    while ((hash = strchr(hash + 1, '#')) && !strchr(" \t", hash[-1]))
        continue;
    const char *path = strchr(text, '/');
    const char *original = path ? fb_path_split_private(path, NULL) : NULL;
    if (hash && !(path && fb_folder_has(trace->bare.folder, original ? original : path)))
        *hash = '\0';
}

static bool add_line(struct trace *trace, char *text, unsigned number, struct fb_error *error)
{
    struct trace_line line = {.path = ""};
    struct trace_map *map;
    cut_comment(trace, text);
    if (!trace_parse_line(text, &line, error) || !(map = trace_map(trace, line.path, error)))
        return false;
    size_t count = trace->events.count;
    if (count > 0 && line.time < trace->events.items[count - 1].time)
        return fb_fail(error, FB_INVALID,
                       "the time goes back from %.3f to %.3f; `sort -s -n` puts a trace in order",
                       (double)trace->events.items[count - 1].time / 1e3, (double)line.time / 1e3);
    if (count > 0 && line.time - trace->events.items[0].time > LONGEST_TRACE)
        return fb_fail(error, FB_INVALID, "this is over ten years after the first line");
    if (line.request == FB_REQUEST_RELEASE && map->holds == 0)
        return fb_fail(error, FB_INVALID, "%s is released, but it is not held", map->path);

    map->holds += line.request == FB_REQUEST_HOLD;
    map->holds -= line.request == FB_REQUEST_RELEASE;
    map->line = map->line ? map->line : number;
    trace_add(trace, line.time, line.request, map);
    return true;
}

static bool read_lines(struct trace *trace, const char *file, char *text, struct fb_error *error)
{
    unsigned number = 1;
    for (char *line; (line = input_next_line(&text)); number++) {
        struct fb_error cause;
        line += strspn(line, " \t");
        if (*line && *line != '#' && !add_line(trace, line, number, &cause))
            return fb_fail(error, cause.status, "%s:%u: %s", file, number, cause.message);
    }
    return true;
}

bool trace_read(struct trace *trace, const char *file, struct fb_error *error)
{
    struct fb_buffer text = {0};
    bool ok = input_read(file, &text, error) &&
              (is_crossfire_log(text.data) ? crossfire_log_read(trace, file, text.data, error)
                                           : read_lines(trace, file, text.data, error));
    fb_buffer_free(&text);
    return ok;
}

bool trace_write(const struct trace *trace, const char *file, struct fb_error *error)
{
    FILE *out = fopen(file, "we");
    if (!out)
        return fb_fail_errno(error, file);
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct trace_event *event = &trace->events.items[i];
        int64_t time = event->time - trace->events.items[0].time;
        fprintf(out, "%" PRId64 ".%03d %s %s\n", time / 1000, (int)(time % 1000),
                fb_request_name(event->request), event->map->path);
    }
    bool has_failed = ferror(out);
    return (fclose(out) == 0 && !has_failed) || fb_fail_errno(error, file);
}
