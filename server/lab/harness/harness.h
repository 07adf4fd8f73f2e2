/* harness.h - how every benchmark takes samples, and prints, exports and compares them.
 *
 * A benchmark makes a measurement, which is the JSON object that --json prints. It enters its
 * contenders in a trial, and gives the trial a function that takes one sample. The trial files the
 * samples in the measurement's `results`, one result for each contender. measurement_deliver() then
 * prints the measurement, as JSON or as the benchmark's tables.
 *
 * Everything here is for the main thread. A `json_t *` that a function returns is the caller's to
 * free, and is NULL on failure. */
#ifndef SERVER_LAB_HARNESS_HARNESS_H
#define SERVER_LAB_HARNESS_HARNESS_H

#include <firebreak/backend.h>

#include "common/base/array.h"
#include "common/base/text.h"
#include "server/config/config.h"
#include "server/lab/statistics/statistics.h"

#include <jansson.h>

/* Taking samples: sampling.c */

enum { BENCH_MAX_BACKENDS = 16 };

/* What every benchmark is given. It works in the scratch folder, and never in the configured state
 * folder. */
struct bench {
    struct config config;
    const struct config_source *source;
    const struct fb_backend *backends[BENCH_MAX_BACKENDS];
    size_t backend_count;
    bool as_json;
    const char *record;          /* Where a metered server writes its trace, or NULL. */
    char scratch[PATH_MAX - 64]; /* Empty until bench_scratch() has made it. */
    unsigned scratch_names;
};

/* Removes the scratch folder. */
void bench_close(struct bench *bench);

/* Sets `path` to a name within the scratch folder that has not been used. */
bool bench_scratch(struct bench *bench, char path[PATH_MAX], struct fb_error *error);

/* Takes one sample of one contender, as an object. Its keys say where each part is filed:
 *
 *   figures         An object. Each value is appended to the result's list of the same name.
 *   work            An object that describes all the contenders' work. It updates the measurement.
 *   any other key   Is set in the result.
 *
 * NULL with `error` untouched means that memory ran out. */
typedef json_t *sample_function(void *context, const struct fb_backend *backend, size_t variant,
                                struct fb_error *error);

struct contender {
    const struct fb_backend *backend;
    size_t variant; /* A scenario, a setting, or whatever else the benchmark varies. */
    json_t *result;
};

/* Contenders that are measured side by side. Start with `contenders` all zeroes. */
struct trial {
    sample_function *sample;
    void *context;
    json_t *measurement;
    const char *title; /* Begins the line of progress. May be NULL. */
    ARRAY(struct contender) contenders;
};

/* Enters a contender, and appends its result to the list `results`. The result starts with the
 * backend's name and the fields of `names`, which this frees. `backend` and `names` may be NULL.
 * `backend` and `variant` are passed to the sample function. */
void trial_add(struct trial *trial, json_t *results, const struct fb_backend *backend,
               size_t variant, json_t *names);

/* Enters each of the bench's backends in the measurement's `results`, once for each of `scenarios`,
 * whose index is the variant. That list ends in NULL. Without a list, each is entered once. */
void trial_add_backends(struct trial *trial, const struct bench *bench,
                        const char *const *scenarios);

/* Takes `runs` samples of each contender, and stops at the first failure. The contenders take
 * turns, so that a slow spell of the machine affects them equally. It leaves the trial empty. */
bool trial_run(struct trial *trial, long runs, struct fb_error *error);

/* The command line of a process that takes one sample: `firebreak bench BENCHMARK --sample ...`. */
struct sample_command {
    const char *benchmark;
    const char *options[16]; /* Those that are NULL are left out. */
    const char *const *operands;
    size_t operand_count;
    const char *state; /* The state folder, or NULL for a new one. */
};

/* Runs the command with the bench's config, but on `backend`. Returns the JSON that it printed. */
json_t *sample_in_new_process(struct bench *bench, const struct fb_backend *backend,
                              const struct sample_command *command, struct fb_error *error);

/* Replaces the line of progress on standard error. Does nothing unless that is a terminal. */
void progress_show(const char *format, ...) FB_PRINTF(1, 2);

/* Erases the line of progress, and prints a line that stays. */
void progress_note(const char *format, ...) FB_PRINTF(1, 2);

/* Measurements and their tables: measurement.c */

/* Names the benchmark and the machine, and has an empty list of `results`. It also gets the fields
 * of `fields`, which this frees and which may be NULL. */
json_t *measurement_new(const char *benchmark, json_t *fields);

typedef void print_function(const json_t *measurement);

/* Prints the measurement through `print`, or as JSON if the user asked for that or `print` is
 * NULL. */
void measurement_deliver(const struct bench *bench, const json_t *measurement,
                         print_function *print);

/* Prints the processor, and which library provides calloc(). */
void measurement_print_machine(const json_t *measurement);

/* Appends the name that tells a result apart from the other results for its map. */
void result_append_name(struct fb_buffer *out, const json_t *result);

static inline double to_us(int64_t nanoseconds)
{
    return (double)nanoseconds / 1e3;
}

/* The percentage of the growth in memory, from `start` to `peak`, that came back. */
double percent_returned(double start, double peak, double after);

/* Returns `json` if `ok`, and otherwise frees it and returns NULL. */
json_t *keep_json_if(bool ok, json_t *json);

/* A missing field reads as false, 0 or "". Text is borrowed from the object. */
bool field_flag(const json_t *object, const char *key);
double field_number(const json_t *object, const char *key);
const char *field_text(const json_t *object, const char *key);

/* Appends to a field that is a list of numbers, making the list if it is missing. */
void field_append(json_t *object, const char *key, double value);

/* Summarises such a list. An empty one counts as a single 0. */
struct sample_summary field_summarise(const json_t *object, const char *key);

/* The median of such a list, or the field itself if it is one number. */
double field_median(const json_t *object, const char *key);

/* A new list of the same objects, from the greatest `key` to the least. NULL if memory ran out. */
json_t *sorted_by_field(const json_t *list, const char *key);

/* Gives the text of one cell of a table, from the field `key` of the row's object. */
typedef struct short_text cell_function(const json_t *row, const char *key, int decimals);

/* cell_text shows a string, and cell_max a list's maximum. The others show field_median(). */
cell_function cell_text, cell_max, cell_number, cell_percent, cell_bytes, cell_mebibytes,
    cell_us_as_ms;

struct column {
    const char *title; /* NULL ends a list of columns. */
    const char *key;   /* `a.b` is the field `b` of the row's object `a`. */
    cell_function *cell;
    int width; /* Negative to align on the left. */
    int decimals;
};

/* Prints the titles, and then a line for each object in the list `rows`. */
void table_print(const json_t *rows, const struct column *columns);

/* Comparing samples: comparison.c
 *
 * A set of samples is an object with a `label` and a list of at least one number. In a list of
 * sets, the first is the baseline for the others. */

/* The names of a set's fields, which differ because they carry the unit. */
struct sample_sets_keys {
    const char *samples, *min, *max, *median, *mean, *stddev;
    const char *absolute, *margin, *pooled_stddev; /* Within its `difference`. */
};

extern const struct sample_sets_keys plain_keys, microsecond_keys;

/* Adds its summary to each set, and its `difference` from the first to each of the others. */
void sample_sets_annotate(json_t *sets, const struct sample_sets_keys *keys);

/* Prints the legend, a dot plot, the summaries and the differences, as ministat(1) does. */
void sample_sets_print(const json_t *sets, const struct sample_sets_keys *keys);

/* The symbol that the plot has for the samples of set number `set`. */
char plot_symbol(size_t set);

/* Reads a column of numbers, or what a benchmark printed with --json. The object that it returns
 * has a list of at least one `sets`. Each has `samples`, the file's name as its `label`, and the
 * `subject` and `map` that it measured, which may be empty. A benchmark's file also gives its
 * `series` and `unit`, and the whole `measurement`. Every failure is FB_INVALID. */
json_t *sample_file_read(const char *path, struct fb_error *error);

/* The set that measured the same thing, borrowed from `file`, or NULL. */
json_t *sample_file_find(const json_t *file, const char *map, const char *subject);

/* `bench compare`: a comparison for each thing that both files measured. Fails with FB_INVALID if
 * a file cannot be read, or if they have nothing in common. */
json_t *compare_files(const char *baseline_path, const char *other_path, struct fb_error *error);
print_function compare_print;

#endif
