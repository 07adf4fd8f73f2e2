/* Making a trace of Crossfire's debug log.
 *
 * The log says when a map was loaded and when it was written out. So all that it shows is that the
 * map was wanted from its load until one timeout before that. */
#include "server/lab/traces/traces.h"

#include <firebreak/lifetime.h>

#include "common/base/util.h"

#include <stdio.h>
#include <string.h>

/* One time that a map was in Crossfire's memory. */
struct stay {
    struct trace_map *map;
    int64_t from;
    bool is_open;
    size_t earlier; /* As `holds` below, for the stay that was open before this one began. */
};

/* A map's `holds` is 1 more than the index of its latest open stay, or 0. It can have several,
 * because the first load of a player's own copy is logged under the original's path. Its `since` is
 * when it was last written out. */
struct log_reader {
    struct trace *trace;
    struct fb_map_list maps; /* The world's, once a player's own map has needed them. */
    ARRAY(struct stay) stays;
    unsigned line;
    int64_t now, shift;
    unsigned untimed_line, set_back_line; /* The first of each, or 0. */
    size_t unnamed_loads;
    const struct trace_map *just_read; /* By `load_objects`, on the last line about a map. */
};

static const char *find_level_mark(const char *text)
{
    for (const char *mark = text; (mark = strchr(mark, '[')); mark++)
        if (mark[1] && strchr("DIE", mark[1]) && mark[2] == mark[1] && mark[3] == ']' &&
            mark[4] == ' ')
            return mark;
    return NULL;
}

/* A trace's paths and comments could have such a mark, so the first line that is of either kind
 * decides. */
bool is_crossfire_log(const char *text)
{
    for (const char *at = text; *(at += strspn(at, " \t\r\n")); at += strcspn(at, "\r\n")) {
        char line[128];
        snprintf(line, sizeof line, "%.*s", (int)MIN(strcspn(at, "\r\n"), sizeof line), at);
        bool has_mark = *line != '#' && find_level_mark(line);
        if (trace_parse_line(line, &(struct trace_line){0}, &(struct fb_error){0}))
            return false;
        if (has_mark)
            return true;
    }
    return false;
}

/* The times are local, and the zone is unknown. So they are read as if they were UTC, and a clock
 * that is set back is taken to have stood still. */
static bool read_time(struct log_reader *reader, const char *line)
{
    static const char *const formats[] = {"%y/%m/%d %T", "%Y/%m/%d %T", "%F %T", "%FT%T",
                                          "%b %d %T"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct tm date = {.tm_year = 100};
        if (!strptime(line + (*line == '['), formats[i], &date))
            continue;
        int64_t time = timegm(&date) * 1000 + reader->shift;
        if (time < reader->now) {
            reader->shift += reader->now - time;
            reader->set_back_line = reader->set_back_line ? reader->set_back_line : reader->line;
        }
        reader->now = MAX(time, reader->now);
        return true;
    }
    return false;
}

/* Whether `name` is `path` with each slash made an underscore. */
static bool is_flattened(const char *name, const char *path)
{
    for (; *name && *name == (*path == '/' ? '_' : *path); path++)
        name++;
    return !*name && !*path;
}

/* Crossfire names a player's own map `~NAME/_scorn_apartment`, or by a file of that name in the
 * player's folder. This changes such a `path` to ours, and leaves any other alone. */
static bool translate_private(struct log_reader *reader, char path[FB_MAX_PATH],
                              struct fb_error *error)
{
    const struct fb_folder *folder = reader->trace->bare.folder;
    const char *name = strrchr(path, '/'), *owner = name;
    if (!name || name[1] != '_' || fb_world_is_level_path(reader->trace->bare.world, path) ||
        fb_folder_has(folder, path))
        return true;
    if (!reader->maps.paths && !fb_folder_list(folder, &reader->maps, error))
        return false;
    while (owner > path && owner[-1] != '/' && owner[-1] != '~')
        owner--;
    char player[FB_MAX_PATH], own[FB_MAX_PATH];
    snprintf(player, sizeof player, "%.*s", (int)(name - owner), owner);
    for (size_t i = 0; i < reader->maps.count; i++) {
        if (is_flattened(name + 1, reader->maps.paths[i]) &&
            fb_path_make_private(player, reader->maps.paths[i], own)) {
            memcpy(path, own, sizeof own);
            break;
        }
    }
    return true;
}

static void add_stay(struct log_reader *reader, struct trace_map *map, int64_t from, int64_t until)
{
    trace_add(reader->trace, from, FB_REQUEST_HOLD, map);
    trace_add(reader->trace, MAX(from, until), FB_REQUEST_RELEASE, map);
}

static void begin_stay(struct log_reader *reader, struct trace_map *map)
{
    if (array_push(&reader->stays, (struct stay){map, reader->now, true, map->holds}))
        map->holds = (unsigned)reader->stays.count;
}

/* Closes the latest open stay of `logged_as`, which was really one of `map`. */
static void end_stay(struct log_reader *reader, struct trace_map *logged_as, struct trace_map *map,
                     int64_t until)
{
    struct stay *stay = &reader->stays.items[logged_as->holds - 1];
    stay->is_open = false;
    logged_as->holds = (unsigned)stay->earlier;
    add_stay(reader, map, stay->from, until);
}

static void end_all_stays(struct log_reader *reader, int64_t until)
{
    for (size_t i = reader->stays.count; i-- > 0;)
        if (reader->stays.items[i].is_open)
            end_stay(reader, reader->stays.items[i].map, reader->stays.items[i].map, until);
    reader->stays.count = 0;
}

static void note_save(struct log_reader *reader, struct trace_map *map)
{
    const char *original = fb_path_split_private(map->path, NULL);
    struct trace_map *logged_as = map;
    if (original && !map->holds && !map->since)
        HASH_FIND_STR(reader->trace->maps, original, logged_as);

    int64_t last_wanted = MAX(reader->now - map->swap_time, map->since);
    if (logged_as && logged_as->holds) {
        end_stay(reader, logged_as, map, last_wanted);
    } else {
        add_stay(reader, map, last_wanted, last_wanted);
        reader->unnamed_loads++;
    }
    map->since = reader->now;
}

enum happening { READ, LOADED, SAVED, RESET, NOTHING };

/* Sets `path` to that of the map which the message is about. */
static enum happening parse_message(const char *message, char path[FB_MAX_PATH])
{
    static const char *const starts[NOTHING] = {"load_objects on ", "mapfile_load on ",
                                                "save_map on ", "Resetting map "};
    enum happening what = 0;
    while (what < NOTHING && strncmp(message, starts[what], strlen(starts[what])) != 0)
        what++;
    if (what == NOTHING)
        return what;
    const char *start = message + strlen(starts[what]);
    const char *end = what == RESET ? start + strcspn(start, " ") : strstr(start, " took ");
    if (!end || end == start)
        return NOTHING;
    end -= what == RESET && strchr(".,;:", end[-1]);
    snprintf(path, FB_MAX_PATH, "%.*s", (int)(end - start), start);

    /* Crossfire reads the styles of random dungeons as maps, but no player is ever on one. */
    return strncmp(path, "/styles/", strlen("/styles/")) == 0 ? NOTHING : what;
}

static bool read_line(struct log_reader *reader, const char *line, struct fb_error *error)
{
    const char *mark = find_level_mark(line);
    if (!mark)
        return true;
    int64_t before = reader->now;
    bool has_time = read_time(reader, line);

    /* A server that starts again has no maps, and the first line that it times is of its start. */
    if (strstr(mark, "Initializing gods") || strstr(mark, "Waiting for connections"))
        end_all_stays(reader, before);

    char path[FB_MAX_PATH];
    enum happening what = parse_message(mark + strlen("[DD] "), path);
    if (what != NOTHING && !has_time && !reader->untimed_line)
        reader->untimed_line = reader->line;
    if (what == NOTHING || !has_time)
        return true;
    struct trace_map *map =
        translate_private(reader, path, error) ? trace_map(reader->trace, path, error) : NULL;
    if (!map)
        return false;
    map->line = map->line ? map->line : reader->line;

    /* Later servers log one load under both names. */
    if (what == READ || (what == LOADED && reader->just_read != map))
        begin_stay(reader, map);
    else if (what == SAVED)
        note_save(reader, map);
    else if (what == RESET && map->holds)
        end_stay(reader, map, map, reader->now);
    reader->just_read = what == READ ? map : NULL;
    return true;
}

static bool conclude(const struct log_reader *reader, const char *file, struct fb_error *error)
{
    json_t *notes = reader->trace->notes;
    if (reader->stays.failed)
        return fb_fail_memory(error);

    /* Crossfire loads one map before it has read the setting that puts a time on each line. */
    if (reader->now == 0 && reader->untimed_line)
        return fb_fail(error, FB_INVALID,
                       "%s:%u: this is Crossfire's log, but the line does not begin with a time "
                       "such as 26/12/31 23:59:59; in its settings, put `log_timestamp TRUE` and "
                       "`log_timestamp_format %%y/%%m/%%d %%H:%%M:%%S`",
                       file, reader->untimed_line);
    if (reader->trace->events.count == 0)
        return fb_fail(error, FB_INVALID,
                       "%s: this is Crossfire's log, but no map is loaded or saved in it after the "
                       "start-up; start that server with -d, and let somebody play",
                       file);

    notes_add(notes,
              "Crossfire's log cannot show when players come and go, nor which maps they are near. "
              "So each map is held from its load until one timeout before its swap, and none is "
              "prefetched. A timeout shorter than Crossfire's 60 to 120 s would really cause more "
              "loads than are shown.");
    if (reader->unnamed_loads > 0)
        notes_add(notes,
                  "Swaps with no load before them: %zu. Crossfire 1.75 does not name a map that is "
                  "generated or comes back from its swap file, so each of those is held only for a "
                  "moment, and its memory is understated.",
                  reader->unnamed_loads);
    if (reader->set_back_line)
        notes_add(notes, "%s:%u: the clock goes back, and is taken to have stood still.", file,
                  reader->set_back_line);
    return true;
}

bool crossfire_log_read(struct trace *trace, const char *file, char *text, struct fb_error *error)
{
    struct log_reader reader = {.trace = trace};
    struct fb_error cause;
    bool ok = true;
    for (char *line; ok && (line = input_next_line(&text));) {
        reader.line++;
        ok = read_line(&reader, line, &cause) ||
             fb_fail(error, cause.status, "%s:%u: %s", file, reader.line, cause.message);
    }
    end_all_stays(&reader, reader.now);
    ok = ok && conclude(&reader, file, error);
    array_free(&reader.stays);
    fb_map_list_free(&reader.maps);
    return ok;
}
