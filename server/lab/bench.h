/* bench.h - what every benchmark has: a config, backends to compare, a scratch folder, and a way to
 * run itself in a fresh process. No benchmark touches the configured state folder. */
#ifndef SERVER_LAB_BENCH_H
#define SERVER_LAB_BENCH_H

#include <firebreak/backend.h>
#include <firebreak/site.h>

#include "server/config/config.h"
#include "server/lab/stats.h"

#include <jansson.h>

enum { BENCH_MAX_BACKENDS = 16 };

struct bench {
    struct config config;
    const struct config_source *source;
    const struct fb_backend *backends[BENCH_MAX_BACKENDS];
    size_t backend_count;
    bool as_json;
    char scratch[PATH_MAX - 64]; /* Empty until bench_scratch() has made it. */
    unsigned scratch_names;
};

/* Removes the scratch folder. */
void bench_close(struct bench *bench);

/* Sets `path` to a name within the scratch folder that has not been used. */
bool bench_scratch(struct bench *bench, char path[PATH_MAX], struct fb_error *error);

/* Runs this program with `arguments`, which begin with the two words of a subcommand and end in
 * NULL, and with the same config but for the backend and the state folder. Returns the JSON that it
 * printed, or NULL on failure. */
json_t *bench_spawn(const struct bench *bench, const char *const *arguments,
                    const struct fb_backend *backend, const char *state, struct fb_error *error);

/* A result with the benchmark's name and the machine in it, and an empty list of `results`. */
json_t *bench_report(const char *name);
void bench_add_result(json_t *report, json_t *result);

/* Returns `json` if `ok`, and otherwise frees it and returns NULL. */
json_t *bench_keep_if(bool ok, json_t *json);

/* Takes the report. If `ok`, prints it as JSON or through `print_table`. Returns `ok`. */
bool bench_deliver(const struct bench *bench, json_t *report, bool ok,
                   void (*print_table)(const json_t *report));

/* Prints `json`, and takes it. */
void bench_print_json(json_t *json);

/* Prints the processor, and whose calloc() this is. */
void bench_print_machine(const json_t *report);

/* A member of an object: 0, empty or false if it has no such one. */
bool bench_flag(const json_t *object, const char *key);
double bench_number(const json_t *object, const char *key);
const char *bench_text(const json_t *object, const char *key);

/* A new list of the same objects, from the greatest `key` to the least. NULL if memory ran out. */
json_t *bench_sorted(const json_t *list, const char *key);

/* Adds to, and summarises, a member that is a list of numbers. */
void bench_append(json_t *object, const char *key, double value);
struct summary bench_summarise(const json_t *object, const char *key);

/* Shows how far a benchmark has come if standard error is a terminal. Delivery rubs it out. */
void bench_progress(const char *format, ...) FB_PRINTF(1, 2);

/* Prints a line on standard error, in place of the progress. */
void bench_note(const char *format, ...) FB_PRINTF(1, 2);

/* Opens a world as the server does at start-up, but with no hooks. */
struct fb_world *bench_open_world(const struct config *config, const struct fb_folder *folder,
                                  struct fb_error *error);

/* Holds a map and waits for it. Returns NULL if it cannot be loaded. */
struct fb_site *bench_hold(struct fb_world *world, const char *path, struct fb_error *error);

/* The map with the largest file that loads, borrowed from `maps`. Returns NULL on failure. */
const char *bench_largest_map(const struct fb_folder *folder, const struct fb_map_list *maps,
                              struct fb_error *error);

/* An archetype to drop, and dropping it on that many squares, spread over a map. */
const struct fb_archetype *bench_litter(const struct fb_world *world);
void bench_change_squares(struct fb_world *world, struct fb_map *map, int squares);

#endif
