/* Comparing samples: the dot plot, sets side by side, and `bench compare`. */
#include "server/lab/harness/harness.h"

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

/* Each has its `value`, and its number as a `sample`, from 1. */
static json_t *list_outliers(const json_t *samples, struct sample_summary summary)
{
    json_t *outliers = json_array(), *sample;
    size_t i;
    json_array_foreach (samples, i, sample)
        if (json_number_value(sample) < summary.low_fence ||
            json_number_value(sample) > summary.high_fence)
            json_array_append_new(
                outliers, json_pack("{s:I, s:O}", "sample", (json_int_t)i + 1, "value", sample));
    return outliers;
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
        json_object_set_new(set, "outliers", list_outliers(json_object_get(set, keys->samples), s));
        if (i == 0)
            continue;
        struct rank_test ranks = field_rank_test(first, keys->samples, 1, set, keys->samples);
        json_object_set_new(set, "rank_test",
                            json_pack("{s:f, s:f, s:b, s:b}", "p", ranks.p, "share_higher",
                                      ranks.share_higher, "proven", ranks.proven, "too_few",
                                      ranks.too_few));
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

static void print_rank_test(const json_t *sets, size_t index, const struct sample_sets_keys *keys)
{
    const json_t *set = json_array_get(sets, index), *test = json_object_get(set, "rank_test");
    printf("Rank test (Mann-Whitney): ");
    if (field_flag(test, "too_few")) {
        puts("too few samples to show anything; it needs four on each side");
        return;
    }
    if (field_flag(test, "proven"))
        printf("%c is %s than %c, with a median of %g against %g", plot_symbol(index),
               field_number(test, "share_higher") > 0.5 ? "higher" : "lower", plot_symbol(0),
               field_number(set, keys->median),
               field_number(json_array_get(sets, 0), keys->median));
    else
        printf("%c is not shown to be higher or lower than %c", plot_symbol(index), plot_symbol(0));
    printf(" (p = %.2g)\n", field_number(test, "p"));
}

static void print_outliers(const json_t *set, size_t index)
{
    enum { MOST_NAMED = 4 };
    const json_t *outliers = json_object_get(set, "outliers");
    size_t count = json_array_size(outliers);
    if (count == 0)
        return;
    printf("%s in %c:", count == 1 ? "Outlier" : "Outliers", plot_symbol(index));
    for (size_t i = 0; i < MIN(count, MOST_NAMED); i++)
        printf("%s %g (sample %.0f)", i > 0 ? "," : "",
               field_number(json_array_get(outliers, i), "value"),
               field_number(json_array_get(outliers, i), "sample"));
    if (count > MOST_NAMED)
        printf(", and %zu more", count - MOST_NAMED);
    putchar('\n');
}

/* Student's test is fooled by an outlier, and the rank test is not. */
static void print_ranks_and_outliers(const json_t *sets, const struct sample_sets_keys *keys)
{
    bool is_misled = false;
    const json_t *first = json_array_get(sets, 0), *set;
    size_t i;
    json_array_foreach (sets, i, set) {
        if (i > 0)
            print_rank_test(sets, i, keys);
        is_misled |= json_array_size(json_object_get(set, "outliers")) +
                             json_array_size(json_object_get(first, "outliers")) >
                         0 &&
                     field_flag(json_object_get(set, "rank_test"), "proven") &&
                     !field_flag(json_object_get(set, "difference"), "proven");
    }
    json_array_foreach (sets, i, set)
        print_outliers(set, i);
    if (is_misled)
        puts("The two tests disagree. Outliers distort a mean, so trust the rank test.");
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
    print_ranks_and_outliers(sets, keys);
}

/* `bench compare`. */

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return strcmp(field_text(a, key), field_text(b, key)) == 0;
}

static bool agree_if_known(const json_t *a, const json_t *b, const char *key)
{
    return !*field_text(a, key) || !*field_text(b, key) || agree(a, b, key);
}

/* Whether two sets measured the same work, perhaps on different backends. */
static bool are_alike(const json_t *a, const json_t *b)
{
    return agree_if_known(a, b, "map") && agree(a, b, "case") && agree_if_known(a, b, "series") &&
           agree_if_known(a, b, "part");
}

json_t *sample_file_find(const json_t *file, const json_t *like)
{
    json_t *set;
    size_t i;
    json_array_foreach (json_object_get(file, "sets"), i, set)
        if (!field_flag(set, "is_paired") && are_alike(set, like) &&
            (!*field_text(like, "contender") || agree(set, like, "contender")))
            return set;
    return NULL;
}

/* With no contender, any will do. */
static json_t *find_alike(const json_t *file, const json_t *set, const char *contender)
{
    json_t *like = json_copy((json_t *)set);
    json_object_set_new(like, "contender", json_string(contender ? contender : ""));
    json_t *found = sample_file_find(file, like);
    json_decref(like);
    return found;
}

/* A set of the one contender that `file` has and `other` lacks, or NULL if there is not just one.
 */
static const json_t *odd_one_out(const json_t *file, const json_t *other)
{
    json_t *known = json_object(), *set;
    size_t i, count = 0;
    const json_t *odd = NULL;
    json_array_foreach (json_object_get(other, "sets"), i, set)
        json_object_set(known, field_text(set, "contender"), json_true());
    json_array_foreach (json_object_get(file, "sets"), i, set) {
        if (!json_object_get(known, field_text(set, "contender")) && count++ == 0)
            odd = set;
        json_object_set(known, field_text(set, "contender"), json_true());
    }
    json_decref(known);
    return count == 1 && *field_text(odd, "contender") ? odd : NULL;
}

static void note_other_machine(json_t *notes, const json_t *a, const json_t *b)
{
    if (!agree(a, b, "processor") || !agree(a, b, "kernel") ||
        field_number(a, "cores") != field_number(b, "cores"))
        notes_add(notes,
                  "the two sides ran on different machines: %s with %.0f cores and Linux %s, and "
                  "%s with %.0f cores and Linux %s",
                  field_text(a, "processor"), field_number(a, "cores"), field_text(a, "kernel"),
                  field_text(b, "processor"), field_number(b, "cores"), field_text(b, "kernel"));
    if (!agree(a, b, "calloc_provider"))
        notes_add(notes,
                  "the two sides had different allocators: calloc() was from %s, and from %s",
                  field_text(a, "calloc_provider"), field_text(b, "calloc_provider"));
}

void note_differences(json_t *notes, const json_t *baseline, const json_t *other)
{
    static const char *const work[] = {
        "neighbours",       "from_store", "compiled", "cold",     "state",    "after_release",
        "shared_processes", "maps",       "objects",  "protocol", "monsters", "reserve_bytes"};
    const json_t *a = json_object_get(baseline, "machine"), *b = json_object_get(other, "machine");
    if (!a || !b)
        return;
    note_other_machine(notes, a, b);
    for (size_t i = 0; i < COUNT_OF(work) && agree(baseline, other, "benchmark"); i++) {
        const json_t *before = json_object_get(baseline, work[i]),
                     *after = json_object_get(other, work[i]);
        char *texts[] = {json_dumps(before, JSON_ENCODE_ANY), json_dumps(after, JSON_ENCODE_ANY)};
        if (before && after ? !json_equal(before, after) : json_is_true(before ? before : after))
            notes_add(notes, "the two sides were not measured alike: `%s` is %s, and %s", work[i],
                      texts[0] ? texts[0] : "false", texts[1] ? texts[1] : "false");
        free(texts[0]);
        free(texts[1]);
    }
}

static void note_other_backend(json_t *notes, const json_t *baseline, const json_t *other)
{
    const json_t *a = json_object_get(odd_one_out(baseline, other), "result"),
                 *b = json_object_get(odd_one_out(other, baseline), "result");
    if (!agree_if_known(a, b, "backend"))
        notes_add(notes, "the two sides had different allocators: %s and %s",
                  field_text(a, "backend"), field_text(b, "backend"));
}

static json_t *copy_set(json_t *set)
{
    json_t *copy = json_copy(set);
    json_object_del(copy, "result");
    return copy;
}

static void add_comparison(json_t *comparisons, json_t *baseline, json_t *other)
{
    json_t *sets = json_pack("[o, o]", copy_set(baseline), copy_set(other));
    sample_sets_annotate(sets, &plain_keys);
    json_array_append_new(comparisons, json_pack("{s:o}", "sets", sets));
}

/* If each file has one set, the two are compared whatever they measured. If each has one contender
 * that the other lacks, those are compared with each other. Returns how many sets have no match. */
static size_t pair_off(json_t *comparisons, const json_t *baseline, const json_t *other)
{
    const json_t *befores = json_object_get(baseline, "sets"),
                 *afters = json_object_get(other, "sets");
    size_t count = json_array_size(befores) + json_array_size(afters), i;
    const json_t *odd_before = odd_one_out(baseline, other),
                 *odd_after = odd_one_out(other, baseline);
    json_t *set;
    json_array_foreach (afters, i, set) {
        bool is_odd = odd_before && odd_after && agree(set, odd_after, "contender");
        json_t *match = count == 2 ? json_array_get(befores, 0)
                        : is_odd   ? find_alike(baseline, set, field_text(odd_before, "contender"))
                                   : sample_file_find(baseline, set);
        if (match && (count == 2 || *field_text(set, "contender")) &&
            agree_if_known(match, set, count == 2 ? "unit" : "series")) {
            add_comparison(comparisons, match, set);
            json_object_set(match, "is_paired", json_true());
        }
    }
    return count - MIN(count, 2 * json_array_size(comparisons));
}

/* Compares each contender with the first that did the same work. If there is only one contender,
 * its cases are compared with its first. */
static void pair_within(json_t *comparisons, const json_t *file)
{
    json_t *sets = json_object_get(file, "sets"), *set;
    size_t i;
    json_array_foreach (sets, i, set) {
        json_object_set(set, "label", json_object_get(set, "contender"));
        json_t *first = find_alike(file, set, NULL);
        if (first != set)
            add_comparison(comparisons, first, set);
    }
    if (json_array_size(comparisons) > 0)
        return;
    json_array_foreach (sets, i, set) {
        json_t *first = json_array_get(sets, 0);
        json_object_set(set, "label", json_object_get(set, "case"));
        if (i > 0 && agree(first, set, "series") && agree(first, set, "map"))
            add_comparison(comparisons, first, set);
    }
}

static const json_t *first_set(const json_t *file)
{
    return json_array_get(json_object_get(file, "sets"), 0);
}

static bool refuse_pair(const json_t *baseline, const json_t *other, struct fb_error *error)
{
    struct fb_buffer text = {0};
    for (int side = 0; side < 2; side++) {
        const json_t *set = first_set(side ? other : baseline);
        fb_buffer_printf(&text, "%s%s begins with ", side ? ", and " : "",
                         field_text(set, "label"));
        if (*field_text(set, "unit"))
            fb_buffer_printf(&text, "%s%s%s in %s", field_text(set, "map"),
                             *field_text(set, "map") ? " on " : "", field_text(set, "subject"),
                             field_text(set, "unit"));
        else
            fb_buffer_puts(&text, "a column of numbers");
    }
    fb_fail(error, FB_INVALID, "the files have no benchmark, map and backend in common: %s",
            fb_buffer_text(&text));
    fb_buffer_free(&text);
    return false;
}

static void print_subject(const json_t *set)
{
    const char *map = field_text(set, "map");
    printf("%s%s%s", map, *map ? " on " : "",
           field_text(set, *field_text(set, "subject") ? "subject" : "label"));
}

static void print_heading(const json_t *baseline, const json_t *other)
{
    const json_t *named = *field_text(other, "unit") ? other : baseline;
    if (!*field_text(named, "unit"))
        return;
    print_subject(baseline);
    if (!agree(baseline, other, "subject") || !agree(baseline, other, "map")) {
        fputs(" against ", stdout);
        print_subject(other);
    }
    printf(", in %s (%s%s%s)\n", field_text(named, "unit"), field_text(named, "part"),
           *field_text(named, "part") ? ": " : "", field_text(named, "series"));
}

static void print_exact_figures(const json_t *baseline, const json_t *other)
{
    const char *figure;
    json_t *value;
    json_object_foreach (json_object_get(baseline, "figures"), figure, value)
        printf("%s: %.0f in x, and %.0f in +\n", figure, json_number_value(value),
               field_number(json_object_get(other, "figures"), figure));
}

void compare_print(const json_t *measurement)
{
    const json_t *comparison;
    size_t i;
    notes_print(measurement);
    json_array_foreach (json_object_get(measurement, "comparisons"), i, comparison) {
        const json_t *sets = json_object_get(comparison, "sets");
        if (i > 0)
            putchar('\n');
        print_heading(json_array_get(sets, 0), json_array_get(sets, 1));
        sample_sets_print(sets, &plain_keys);
        print_exact_figures(json_array_get(sets, 0), json_array_get(sets, 1));
    }
    if (field_number(measurement, "unmatched") > 0)
        printf("\nResults left out, as only one file has them: %.0f\n",
               field_number(measurement, "unmatched"));
}

static bool refuse_column(const char *path, const char *column, struct fb_error *error)
{
    return fb_fail(error, FB_INVALID, "%s: it has no column or figure `%s`", path, column);
}

static void note_assumed_unit(json_t *notes, const json_t *baseline, const json_t *other)
{
    const char *a = field_text(first_set(baseline), "unit"),
               *b = field_text(first_set(other), "unit");
    if (!*a != !*b)
        notes_add(notes, "%s has only numbers, so they are taken to be in %s, as the other's are",
                  field_text(first_set(*a ? other : baseline), "label"), *a ? a : b);
}

json_t *compare_files(const char *baseline_path, const char *other_path,
                      struct column_choice choice, const char *other_column, struct fb_error *error)
{
    struct column_choice other_choice = {other_column ? other_column : choice.column,
                                         choice.decimal};
    other_path = other_path || !other_column ? other_path : baseline_path;
    json_t *baseline = sample_file_read(baseline_path, choice, error);
    json_t *other =
        baseline && other_path ? sample_file_read(other_path, other_choice, error) : NULL;
    json_t *comparisons = json_array(), *notes = json_array();
    size_t unmatched = 0;
    bool ok = baseline && (other || !other_path);

    /* One --column may be meant for only one of the files. */
    if (ok && choice.column && !field_flag(baseline, "has_column") &&
        (other_column || !field_flag(other, "has_column")))
        ok = refuse_column(baseline_path, choice.column, error);
    if (ok && other_column && !field_flag(other, "has_column"))
        ok = refuse_column(other_path, other_column, error);
    if (other) {
        unmatched = pair_off(comparisons, baseline, other);
        note_differences(notes, json_object_get(baseline, "measurement"),
                         json_object_get(other, "measurement"));
        note_other_backend(notes, baseline, other);
        note_assumed_unit(notes, baseline, other);
    } else if (ok) {
        pair_within(comparisons, baseline);
    }
    if (ok && json_array_size(comparisons) == 0)
        ok = other ? refuse_pair(baseline, other, error)
                   : fb_fail(error, FB_INVALID,
                             "%s: it has nothing to compare within it, so name a second file",
                             baseline_path);
    const json_t *first = first_set(other ? other : baseline);
    json_t *measurement = json_pack("{s:s, s:O*, s:o, s:o, s:I}", "benchmark", "compare", "unit",
                                    json_object_get(first, "unit"), "comparisons", comparisons,
                                    "notes", notes, "unmatched", (json_int_t)unmatched);
    json_decref(baseline);
    json_decref(other);
    return keep_json_if(ok, measurement);
}
