/* traces.h - what players asked of a world, and when: reading that, making it up, and the best that
 * any swap policy could do with it. docs/lab.md has the format. Main thread only.
 *
 * A function that fails returns false or NULL, and fills in `error`. */
#ifndef SERVER_LAB_TRACES_TRACES_H
#define SERVER_LAB_TRACES_TRACES_H

#include <firebreak/profile.h>

#include "common/base/containers.h"
#include "server/lab/harness/fixtures.h"

/* A map that a trace names, as it was found by loading it once. */
struct trace_map {
    size_t bytes;
    int width;
    int64_t swap_time;     /* How many milliseconds Crossfire lets it be idle. */
    char *failure;         /* Why it does not load, or NULL. */
    char *tiles[FB_EDGES]; /* Each may be NULL. */
    ARRAY(char *) exits;   /* The paths that they lead to. */
    unsigned line;         /* The first that names it in the trace's file, or 0. */
    bool is_used;          /* By an event, once the trace is finished. */
    unsigned holds;        /* Scratch, for whoever is going through the events. */
    int64_t since;         /* Scratch too. */
    UT_hash_handle hh;
    char path[];
};

struct trace_event {
    int64_t time; /* In milliseconds. */
    struct trace_map *map;
    enum fb_request request;
    unsigned number; /* Orders the events of one moment. */
};

/* It owns its maps. Every release has its hold, but a hold need not be released. */
struct trace {
    struct bare_world bare; /* In which the maps are loaded. */
    struct trace_map *maps;
    ARRAY(struct trace_event) events;
    size_t used_maps; /* Of those that load. */
    json_t *notes;    /* Sentences about what the trace lacks. */
};

/* trace.c: a trace in memory, and its own format. */

/* Opens a world in which each map rolls the same treasure on every run. Close it even if this
 * fails. */
bool trace_open_world(struct bare_world *bare, const struct config *config, struct fb_error *error);

/* The site for a path of a trace. A trace does not say what a dungeon's level was like, so a
 * level's path gives one with the default parameters. */
struct fb_site *trace_site(struct fb_world *world, const char *path, struct fb_error *error);

/* How long Crossfire would let this map be idle, in milliseconds. */
int64_t crossfire_swap_time(const struct fb_map *map);

/* Starts an empty trace. Its maps are compiled into the config's cache as it meets them. Close it
 * even if this fails. */
bool trace_open(struct trace *trace, const struct config *config, struct fb_error *error);
void trace_close(struct trace *trace);

/* The trace's record of a map, which is loaded if it is new. One that does not load has a record
 * too. */
struct trace_map *trace_map(struct trace *trace, const char *path, struct fb_error *error);

void trace_add(struct trace *trace, int64_t time, enum fb_request request, struct trace_map *map);

/* Puts the events in order, and leaves out those for maps that do not load, with a note. Fails with
 * FB_INVALID if there are none, or if most of their maps do not load. `name` is the trace's, for
 * the messages. */
bool trace_finish(struct trace *trace, const char *name, struct fb_error *error);

/* Adds the events in a file, which is a trace or Crossfire's log. Any fault of the file is
 * FB_INVALID, with its line. */
bool trace_read(struct trace *trace, const char *file, struct fb_error *error);

/* Writes a finished trace, so that trace_parse_line() reads each line. */
bool trace_write(const struct trace *trace, const char *file, struct fb_error *error);

struct trace_line {
    int64_t time;
    enum fb_request request;
    const char *path; /* Points into the line. */
};

/* Changes `text`, which is one line with no line end. The error has the cause alone. */
bool trace_parse_line(char *text, struct trace_line *line, struct fb_error *error);

/* From the first event of a finished trace to the last, in milliseconds. */
int64_t trace_duration(const struct trace *trace);

/* crossfire_log.c */

bool is_crossfire_log(const char *text);

/* Changes `text`, and fails as trace_read() does. */
bool crossfire_log_read(struct trace *trace, const char *file, char *text, struct fb_error *error);

/* invent.c */

struct crowd_plan {
    long players, seconds, seed;
};

#define USUAL_CROWD ((struct crowd_plan){.players = 100, .seconds = 3600, .seed = 1})

/* Adds town dwellers and travellers, who all start on the map `home`. The same plan on the same
 * world gives the same events. */
bool trace_invent(struct trace *trace, const char *home, struct crowd_plan plan,
                  struct fb_error *error);

/* foresight.c */

/* The fewest loads that any policy could have for each mean of memory, if it knew the future. */
struct foresight {
    size_t held_peak_bytes; /* The most that held maps take at once. No policy's peak is lower. */
    double held_mean_bytes;
    size_t most_loads;        /* With no idle map ever kept. */
    ARRAY(double) mean_bytes; /* Item N is the least mean with which N + 1 of those are saved. */
};

/* For a finished trace. Free `mean_bytes` even if this fails. */
bool foresight_find(struct foresight *foresight, struct trace *trace, struct fb_error *error);

size_t foresight_loads(const struct foresight *foresight, double mean_bytes);

#endif
