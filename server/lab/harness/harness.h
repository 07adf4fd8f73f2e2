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

/* Where to write the raw samples. Each may be NULL. */
struct exports {
    const char *csv;      /* A file. */
    const char *ministat; /* A folder, which gets a file for each set. */
};

/* What every benchmark is given. It works in the scratch folder, and never in the configured state
 * folder. */
struct bench {
    struct config config;
    const struct config_source *source;
    const struct fb_backend *backends[BENCH_MAX_BACKENDS];
    size_t backend_count;
    bool has_all_backends; /* The user chose none. */
    bool as_json;
    struct exports exports;
    const char *record;          /* Where a metered server writes its trace, or NULL. */
    char scratch[PATH_MAX - 64]; /* Empty until bench_scratch() has made it. */
    unsigned scratch_names;
};

/* Gives a bench that has no backends the built-in ones, mimalloc and tcmalloc if they are
 * installed, and the config's own. */
void bench_add_all_backends(struct bench *bench);

/* Removes the scratch folder. */
void bench_close(struct bench *bench);

/* Sets `path` to a name within the scratch folder that has not been used. */
bool bench_scratch(struct bench *bench, char path[PATH_MAX], struct fb_error *error);

/* Removes what is under such a name, without waiting for bench_close(). */
void bench_remove(const char *path);

/* Takes one sample of one contender, as an object. Its keys say where each part is filed:
 *
 *   figures         An object. Each value is appended to the result's list of the same name.
 *   work            An object that describes all the contenders' work. It updates the measurement.
 *   any other key   Is set in the result.
 *
 * NULL with `error` untouched means that memory ran out. */
typedef json_t *sample_function(void *context, const struct fb_backend *backend, size_t variant,
                                struct fb_error *error);

/* Files such a sample in a result, as a trial does, and frees it. */
void result_take_sample(json_t *result, json_t *sample);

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

/* A measurement's `notes` are sentences that its reader should know. */
void notes_add(json_t *notes, const char *format, ...) FB_PRINTF(2, 3);
void notes_print(const json_t *measurement);

/* Prints text in lines that fit a terminal. */
void paragraph_print(const char *text);

/* A result's `label`: its backend, and its config too unless that is NULL. */
json_t *contender_label(const char *config_file, const struct fb_backend *backend);

/* For a table: the name itself, or the last part of a library's path. */
const char *backend_short_name(const char *name);

/* Who was measured: the result's label or backend, or hyperfine's command. */
const char *result_contender(const json_t *result);

/* Appends the name that tells a result apart from the other results for its map. It begins with the
 * contender. */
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

/* The rank test of two such lists, with each value of the baseline times `factor`. */
struct rank_test field_rank_test(const json_t *baseline, const char *baseline_key, double factor,
                                 const json_t *other, const char *other_key);

/* The median of such a list, or the field itself if it is one number. */
double field_median(const json_t *object, const char *key);

/* A new list of the same objects, from the greatest `key` to the least. NULL if memory ran out. */
json_t *sorted_by_field(const json_t *list, const char *key);

/* Gives the text of one cell of a table, from the field `key` of the row's object. */
typedef struct short_text cell_function(const json_t *row, const char *key, int decimals);

/* cell_text shows a string, cell_backend a backend's short name, and cell_max a list's maximum. The
 * others show field_median(). */
cell_function cell_text, cell_backend, cell_max, cell_number, cell_percent, cell_bytes,
    cell_mebibytes, cell_us_as_ms;

struct column {
    const char *title; /* NULL ends a list of columns. */
    const char *key;   /* `a.b` is the field `b` of the row's object `a`. */
    cell_function *cell;
    int width; /* The least. Negative to align on the left. */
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

/* Adds its summary and its `outliers` to each set. Each but the first also gets its `difference`
 * from the first, which is Student's, and its `rank_test`. */
void sample_sets_annotate(json_t *sets, const struct sample_sets_keys *keys);

/* Prints the legend, a dot plot, the summaries and the differences, as ministat(1) does, and then
 * the rank tests and the outliers. The sets must have been annotated. */
void sample_sets_print(const json_t *sets, const struct sample_sets_keys *keys);

/* The symbol that the plot has for the samples of set number `set`. */
char plot_symbol(size_t set);

/* Which column of a spreadsheet to read, and how. All zeroes leaves both to be worked out. */
struct column_choice {
    const char *column; /* Its title or its number from 1, or a benchmark's figure. */
    char decimal;       /* '.' or ','. */
};

/* The first set of `file` that has the map, case, series, part and contender of `like`, or NULL.
 * All but the case may be left out. It passes over a set that `is_paired`. The set is borrowed. */
json_t *sample_file_find(const json_t *file, const json_t *like);

/* Adds notes if two measurements differ in their machines, in whose calloc() they had, or in their
 * work. */
void note_differences(json_t *notes, const json_t *baseline, const json_t *other);

/* `bench compare`: a comparison for each thing that both files measured. With no second file, it
 * compares the contenders of the first, or two of its columns. `other_column` is the second side's,
 * or NULL. Fails with FB_INVALID if a file cannot be read, or if there is nothing to compare. */
json_t *compare_files(const char *baseline_path, const char *other_path,
                      struct column_choice choice, const char *other_column,
                      struct fb_error *error);
print_function compare_print;

/* Saved samples: saved.c and spreadsheet.c */

/* Far beyond any measurement, and small enough that sums of squares cannot overflow. */
#define LARGEST_SAMPLE 1e100

/* The columns that --csv writes. */
enum {
    CSV_BENCHMARK,
    CSV_MAP,
    CSV_BACKEND,
    CSV_CASE,
    CSV_FIGURE,
    CSV_SAMPLE,
    CSV_VALUE,
    CSV_COLUMNS
};
extern const char *const csv_titles[CSV_COLUMNS];

/* Makes the folder. Fails with FB_INVALID if either could not be written. */
bool exports_check(struct exports exports, struct fb_error *error);
bool exports_write(struct exports exports, json_t *measurement, struct fb_error *error);

/* Reads a column of numbers, a benchmark's JSON or CSV, or hyperfine's JSON. The object that it
 * returns has a list of at least one `sets`, each with `samples` and the file's name as its
 * `label`. Unless the file is a column, it has the whole `measurement` too, and each set says what
 * it is of:
 *
 *   part, map      The benchmark, and the map. Either may be empty.
 *   subject        The `contender`, followed by the `case`, such as a scenario.
 *   series, unit   Which of the `result`'s lists the samples are.
 *   figures        Those of the result that hardly vary from run to run.
 *
 * A file that lacks the chosen column gives its usual one, and `has_column` tells which it was. Any
 * fault of the file is FB_INVALID. */
json_t *sample_file_read(const char *path, struct column_choice choice, struct fb_error *error);

/* Returns an object with the `rows` that have a number in the column, each with that as its
 * `value`, and `has_column` as above. If the columns are those of --csv, it `is_ours`, and each row
 * has its names by their titles. Changes `text`. Fails as sample_file_read() does. */
json_t *spreadsheet_read(const char *path, char *text, struct column_choice choice,
                         struct fb_error *error);

/* Users' files: files.c */

/* Reads a text file, without its byte order mark, into an empty buffer that the caller frees. Fails
 * with FB_INVALID. */
bool input_read(const char *path, struct fb_buffer *text, struct fb_error *error);

/* Cuts the next line off `*text` in place, whatever its line end, or returns NULL at the end. */
char *input_next_line(char **text);

/* Fails with FB_INVALID if output_write() could not write `path`. */
bool output_check(const char *path, struct fb_error *error);

/* Replaces the file whole. On failure it is as it was, and nothing else is left behind. */
bool output_write(const char *path, const struct fb_buffer *text, struct fb_error *error);

#endif
