/* Comparing samples: the dot plot, sets side by side, saved samples, and `bench compare`. */
#include "server/lab/harness/harness.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The plot has a symbol for each sample. Under those is a bar for each set, which reaches one
 * standard deviation either side of its average (A), and marks its median (M). */

enum {
    WIDTH = 74,   /* The same as ministat's. */
    TALLEST = 16, /* So that a plot of thousands of samples still fits on a screen. */
};

struct axis {
    double low, high;
};

char plot_symbol(size_t set)
{
    static const char symbols[] = "x+*%#@Oo";
    return symbols[set % strlen(symbols)];
}

static struct axis fit_axis(const json_t *sets, const char *key)
{
    struct axis axis = {INFINITY, -INFINITY};
    for (size_t i = 0; i < json_array_size(sets); i++) {
        struct sample_summary s = field_summarise(json_array_get(sets, i), key);
        axis.low = fmin(axis.low, fmin(s.min, s.mean - s.stddev));
        axis.high = fmax(axis.high, fmax(s.max, s.mean + s.stddev));
    }
    return axis;
}

static size_t column_of(struct axis axis, double value)
{
    double share = axis.high > axis.low ? (value - axis.low) / (axis.high - axis.low) : 0.5;
    return (size_t)lround(fmin(fmax(share, 0), 1) * (WIDTH - 1));
}

static void count_columns(struct axis axis, const json_t *samples, size_t counts[WIDTH])
{
    for (size_t i = 0; i < json_array_size(samples); i++)
        counts[column_of(axis, json_number_value(json_array_get(samples, i)))]++;
}

/* Sets that meet in a column are stacked, so that none hides another. Returns how many samples one
 * symbol stands for. */
static size_t print_dots(struct axis axis, const json_t *sets, const char *key)
{
    size_t totals[WIDTH] = {0}, most = 1;
    for (size_t i = 0; i < json_array_size(sets); i++)
        count_columns(axis, json_object_get(json_array_get(sets, i), key), totals);
    for (size_t x = 0; x < WIDTH; x++)
        most = MAX(most, totals[x]);
    size_t per_symbol = howmany(most, TALLEST);

    char rows[TALLEST][WIDTH];
    size_t heights[WIDTH] = {0}, height = 0;
    memset(rows, ' ', sizeof rows);
    for (size_t i = 0; i < json_array_size(sets); i++) {
        size_t counts[WIDTH] = {0};
        count_columns(axis, json_object_get(json_array_get(sets, i), key), counts);
        for (size_t x = 0; x < WIDTH; x++) {
            for (size_t n = howmany(counts[x], per_symbol); n > 0 && heights[x] < TALLEST; n--)
                rows[heights[x]++][x] = plot_symbol(i);
            height = MAX(height, heights[x]);
        }
    }
    while (height-- > 0)
        printf("|%.*s|\n", WIDTH, rows[height]);
    return per_symbol;
}

static void print_bar(struct axis axis, struct sample_summary s)
{
    char row[WIDTH];
    size_t left = column_of(axis, s.mean - s.stddev), right = column_of(axis, s.mean + s.stddev);
    memset(row, ' ', sizeof row);
    memset(row + left, '_', right - left);
    row[left] = row[right] = '|';
    row[column_of(axis, s.median)] = 'M';
    row[column_of(axis, s.mean)] = 'A';
    printf("|%.*s|\n", WIDTH, row);
}

static void print_rule(void)
{
    char row[WIDTH];
    memset(row, '-', sizeof row);
    printf("+%.*s+\n", WIDTH, row);
}

static void plot_print(const json_t *sets, const char *key)
{
    struct axis axis = fit_axis(sets, key);
    print_rule();
    size_t per_symbol = print_dots(axis, sets, key);
    for (size_t i = 0; i < json_array_size(sets); i++)
        print_bar(axis, field_summarise(json_array_get(sets, i), key));
    print_rule();
    if (per_symbol > 1)
        printf("(a symbol stands for up to %zu samples)\n", per_symbol);
}

/* Sets side by side. */

const struct sample_sets_keys plain_keys = {
    "samples", "min", "max", "median", "mean", "stddev", "absolute", "margin", "pooled_stddev",
};
const struct sample_sets_keys microsecond_keys = {
    "samples_us", "min_us", "max_us",    "median_us",        "mean_us",
    "stddev_us",  "us",     "margin_us", "pooled_stddev_us",
};

static struct difference sample_sets_difference(const json_t *baseline, const json_t *other,
                                                const char *key)
{
    struct sample_summary before = field_summarise(baseline, key),
                          after = field_summarise(other, key);
    return stats_compare(&before, &after);
}

void sample_sets_annotate(json_t *sets, const struct sample_sets_keys *keys)
{
    json_t *first = json_array_get(sets, 0), *set;
    size_t i;
    json_array_foreach (sets, i, set) {
        struct sample_summary s = field_summarise(set, keys->samples);
        json_object_update_new(set,
                               json_pack("{s:I, s:f, s:f, s:f, s:f, s:f}", "n", (json_int_t)s.n,
                                         keys->min, s.min, keys->max, s.max, keys->median, s.median,
                                         keys->mean, s.mean, keys->stddev, s.stddev));
        if (i == 0)
            continue;
        struct difference d = sample_sets_difference(first, set, keys->samples);
        json_object_set_new(
            set, "difference",
            json_pack("{s:s, s:f, s:f, s:o?, s:o?, s:f, s:b}", "from", field_text(first, "label"),
                      keys->absolute, d.absolute, keys->margin, d.absolute_margin, "percent",
                      json_real(d.percent), "margin_percent", json_real(d.percent_margin),
                      keys->pooled_stddev, d.pooled_stddev, "proven", d.proven));
    }
}

static void print_difference(struct difference d)
{
    if (!d.proven) {
        puts("No difference proven at 95% confidence");
        return;
    }
    printf("Difference at 95%% confidence\n\t%g +/- %g\n", d.absolute, d.absolute_margin);
    if (isnan(d.percent))
        puts("\t(no percentage, as the baseline's mean is 0)");
    else
        printf("\t%g%% +/- %g%%\n", d.percent, d.percent_margin);
    printf("\t(Student's t, pooled s = %g)\n", d.pooled_stddev);
}

void sample_sets_print(const json_t *sets, const struct sample_sets_keys *keys)
{
    const json_t *set;
    size_t i;
    json_array_foreach (sets, i, set)
        printf("%c %s\n", plot_symbol(i), field_text(set, "label"));
    plot_print(sets, keys->samples);
    printf("  %3s %13s %13s %13s %13s %13s\n", "N", "Min", "Max", "Median", "Avg", "Stddev");
    json_array_foreach (sets, i, set) {
        struct sample_summary s = field_summarise(set, keys->samples);
        printf("%c %3zu %13.8g %13.8g %13.8g %13.8g %13.8g\n", plot_symbol(i), s.n, s.min, s.max,
               s.median, s.mean, s.stddev);
        if (i > 0)
            print_difference(sample_sets_difference(json_array_get(sets, 0), set, keys->samples));
    }
}

/* Saved samples. */

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Far beyond any measurement, and small enough that sums of squares cannot overflow. */
#define LARGEST_SAMPLE 1e100

/* The lists that can be compared. Of those that a file's results have, the first is taken. */
static const struct series {
    const char *key, *unit;
} all_series[] = {
    {"samples_us", "us"}, {"pass_cpu_us", "us"}, {"ns_per_object", "ns"}, {"loads_us", "us"}};

static bool is_sample(double value)
{
    return fabs(value) <= LARGEST_SAMPLE;
}

static json_t *add_set(json_t *file, const char *path)
{
    json_t *set = json_pack("{s:o}", "label", json_text(path, MASK_CONTROLS));
    return json_array_append_new(json_object_get(file, "sets"), set) == 0 ? set : NULL;
}

static bool read_numbers(json_t *file, const char *path, char *text, struct fb_error *error)
{
    json_t *set = add_set(file, path);
    unsigned number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        line += strspn(line, BLANKS);
        size_t length = strcspn(line, "#");
        while (length > 0 && strchr(BLANKS, line[length - 1]))
            length--;
        if (length == 0)
            continue;
        line[length] = '\0';
        char *end;
        double value = strtod(line, &end);
        if (*end)
            return fb_fail(error, FB_INVALID, "%s:%u: `%.40s` is not a number; expected one a line",
                           path, number, line);
        if (!is_sample(value))
            return fb_fail(error, FB_INVALID, "%s:%u: `%.40s` is not a number from %g to %g", path,
                           number, line, -LARGEST_SAMPLE, LARGEST_SAMPLE);
        field_append(set, "samples", value);
    }
    return json_object_get(set, "samples") ||
           fb_fail(error, FB_INVALID, "%s: there are no numbers in it", path);
}

static bool is_sample_list(const json_t *list)
{
    const json_t *value;
    size_t i;
    json_array_foreach (list, i, value)
        if (!json_is_number(value) || !is_sample(json_number_value(value)))
            return false;
    return json_array_size(list) > 0;
}

static json_t *subject_of(const json_t *result)
{
    struct fb_buffer text = {0};
    result_append_name(&text, result);
    json_t *subject = json_text(fb_buffer_text(&text), MASK_CONTROLS);
    fb_buffer_free(&text);
    return subject;
}

static bool read_measurement(json_t *file, const char *path, const char *text,
                             struct fb_error *error)
{
    json_error_t fault;
    json_t *measurement = json_loads(text, 0, &fault);
    if (json_object_set_new(file, "measurement", measurement) != 0)
        return fb_fail(error, FB_INVALID, "%s:%d: bad JSON: %s", path, fault.line, fault.text);

    json_t *results = json_object_get(measurement, "results"), *result;
    json_array_extend(results, json_object_get(measurement, "singles"));
    const struct series *series = all_series, *end = all_series + COUNT_OF(all_series);
    while (series < end && !json_object_get(json_array_get(results, 0), series->key))
        series++;
    if (series == end)
        return fb_fail(error, FB_INVALID,
                       "%s: it has no `results` with samples; save it with --json from `bench "
                       "load`, `bench storm`, `bench alloc` or `bench host`",
                       path);

    json_object_update_new(file,
                           json_pack("{s:s, s:s}", "series", series->key, "unit", series->unit));
    size_t i;
    json_array_foreach (results, i, result) {
        json_t *samples = json_object_get(result, series->key);
        if (!is_sample_list(samples))
            return fb_fail(error, FB_INVALID, "%s: results[%zu].%s is not a list of numbers", path,
                           i, series->key);
        const char *map = field_text(*field_text(result, "map") ? result : measurement, "map");
        json_object_update_new(add_set(file, path),
                               json_pack("{s:o, s:o, s:O}", "map", json_text(map, MASK_CONTROLS),
                                         "subject", subject_of(result), "samples", samples));
    }
    return true;
}

static bool read_text(json_t *file, const char *path, struct fb_buffer *contents,
                      struct fb_error *error)
{
    if (strlen(fb_buffer_text(contents)) != contents->length)
        return fb_fail(error, FB_INVALID, "%s: it has NUL bytes; save it as UTF-8 text", path);
    if (strncmp(fb_buffer_text(contents), BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        fb_buffer_consume(contents, strlen(BYTE_ORDER_MARK));
    const char *text = fb_buffer_text(contents);
    char first = text[strspn(text, BLANKS "\n")];
    return first == '{' || first == '[' ? read_measurement(file, path, text, error)
                                        : read_numbers(file, path, contents->data, error);
}

json_t *sample_file_read(const char *path, struct fb_error *error)
{
    struct fb_buffer contents = {0};
    json_t *file = json_pack("{s:[]}", "sets");
    bool ok =
        fbi_read_file(path, &contents, 256 * MIB, error) && read_text(file, path, &contents, error);
    fb_buffer_free(&contents);
    if (!ok)
        error->status = FB_INVALID;
    return keep_json_if(ok, file);
}

json_t *sample_file_find(const json_t *file, const char *map, const char *subject)
{
    json_t *set;
    size_t i;
    json_array_foreach (json_object_get(file, "sets"), i, set) {
        const char *its_map = field_text(set, "map");
        if (strcmp(field_text(set, "subject"), subject) == 0 &&
            (!*map || !*its_map || strcmp(its_map, map) == 0))
            return set;
    }
    return NULL;
}

/* `bench compare`. */

static size_t set_count(const json_t *saved)
{
    return json_array_size(json_object_get(saved, "sets"));
}

static void add_comparison(json_t *measurement, const json_t *baseline, const json_t *other)
{
    json_t *sets = json_pack("[o, o]", json_deep_copy(baseline), json_deep_copy(other));
    sample_sets_annotate(sets, &plain_keys);
    json_array_append_new(json_object_get(measurement, "comparisons"),
                          json_pack("{s:o}", "sets", sets));
}

/* If each file has one set, the two are compared whatever they measured, so that one backend can be
 * compared with another. */
static void pair_off(json_t *measurement, const json_t *baseline, const json_t *other)
{
    const json_t *set;
    size_t i;
    json_array_foreach (json_object_get(other, "sets"), i, set) {
        const json_t *match =
            set_count(baseline) == 1 && set_count(other) == 1
                ? json_array_get(json_object_get(baseline, "sets"), 0)
                : sample_file_find(baseline, field_text(set, "map"), field_text(set, "subject"));
        if (match)
            add_comparison(measurement, match, set);
    }
    size_t pairs = json_array_size(json_object_get(measurement, "comparisons"));
    json_int_t unmatched = (json_int_t)(set_count(baseline) + set_count(other) - 2 * pairs);
    json_object_set_new(measurement, "unmatched", json_integer(unmatched > 0 ? unmatched : 0));
}

static void print_subject(const json_t *set)
{
    const char *map = field_text(set, "map");
    printf("%s%s%s", map, *map ? " on " : "",
           field_text(set, *field_text(set, "subject") ? "subject" : "label"));
}

static void print_heading(const json_t *sets, const char *unit)
{
    const json_t *baseline = json_array_get(sets, 0), *other = json_array_get(sets, 1);
    print_subject(baseline);
    if (strcmp(field_text(baseline, "subject"), field_text(other, "subject")) != 0 ||
        strcmp(field_text(baseline, "map"), field_text(other, "map")) != 0) {
        fputs(" against ", stdout);
        print_subject(other);
    }
    printf(", in %s\n", unit);
}

void compare_print(const json_t *measurement)
{
    const json_t *comparison;
    size_t i;
    json_array_foreach (json_object_get(measurement, "comparisons"), i, comparison) {
        if (i > 0)
            putchar('\n');
        if (*field_text(measurement, "unit"))
            print_heading(json_object_get(comparison, "sets"), field_text(measurement, "unit"));
        sample_sets_print(json_object_get(comparison, "sets"), &plain_keys);
    }
    if (field_number(measurement, "unmatched") > 0)
        printf("\nResults left out, as only one file has them: %.0f\n",
               field_number(measurement, "unmatched"));
}

static bool are_commensurable(const json_t *baseline, const json_t *other)
{
    const char *before = field_text(baseline, "series"), *after = field_text(other, "series");
    return !*before || !*after || strcmp(before, after) == 0;
}

json_t *compare_files(const char *baseline_path, const char *other_path, struct fb_error *error)
{
    json_t *baseline = sample_file_read(baseline_path, error);
    json_t *other = baseline ? sample_file_read(other_path, error) : NULL;
    json_t *measurement = json_pack("{s:s, s:O*, s:[]}", "benchmark", "compare", "unit",
                                    json_object_get(other, "unit"), "comparisons");
    if (other && are_commensurable(baseline, other))
        pair_off(measurement, baseline, other);
    bool ok = other &&
              (json_array_size(json_object_get(measurement, "comparisons")) > 0 ||
               fb_fail(error, FB_INVALID, "%s and %s have no benchmark, map and backend in common",
                       baseline_path, other_path));
    json_decref(baseline);
    json_decref(other);
    return keep_json_if(ok, measurement);
}
