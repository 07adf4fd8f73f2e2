/* What `bench replay` makes of its figures: the setting that it recommends, and its table and
 * chart. */
#include "server/lab/benchmarks/benchmarks.h"

#include "common/base/util.h"
#include "server/base/cgroup.h"
#include "server/commands/password.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The advice. */

/* Figures that are this close are level: the same replay gives bytes that differ by less. */
static const struct figure {
    const char *key;
    double share, amount;
} by_loads[] = {{"loads", 0.002, 0},
                {"waited_loads", 0.01, 0},
                {"mean_bytes", 0.01, 0},
                {"rss_bytes", 0.02, MIB},
                {0}},
  by_peak[] = {{"peak_bytes", 0.01, 0}, {"loads", 0.002, 0}, {"rss_bytes", 0.02, MIB}, {0}};

/* Negative if `a` has less of the first figure in which the two are not level. */
static double compare(const json_t *a, const json_t *b, const struct figure *figure)
{
    for (; figure->key; figure++) {
        double ours = field_number(a, figure->key), theirs = field_number(b, figure->key);
        if (fabs(ours - theirs) > fmax(figure->share * theirs, figure->amount))
            return ours - theirs;
    }
    return 0;
}

static double compare_within(const json_t *a, const json_t *b, double budget)
{
    bool a_fits = field_number(a, "peak_bytes") <= budget,
         b_fits = field_number(b, "peak_bytes") <= budget;
    return a_fits != b_fits ? b_fits - a_fits : compare(a, b, a_fits ? by_loads : by_peak);
}

size_t replay_choose(const json_t *results, double budget)
{
    size_t chosen = 0;
    for (size_t i = 1; i < json_array_size(results); i++)
        if (compare_within(json_array_get(results, i), json_array_get(results, chosen), budget) < 0)
            chosen = i;
    return chosen;
}

/* A JSON string is a YAML one too. */
static void append_value(struct fb_buffer *out, const json_t *value)
{
    const char *text = json_string_value(value);
    bool is_plain = !strpbrk(text, "#:'\"[]{},&*!|>%@`\\");
    char *quoted = is_plain ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    fb_buffer_printf(out, "%s\n", quoted ? quoted : text);
    free(quoted);
}

/* Writes the keys that begin with the `length` bytes of `section`, each nested by its dots. */
static void append_section(struct fb_buffer *out, json_t *settings, const char *section,
                           size_t length)
{
    const char *key;
    json_t *value;
    if (section[length - 1] == '.')
        fb_buffer_printf(out, "%.*s:\n", (int)length - 1, section);
    json_object_foreach (settings, key, value) {
        if (strncmp(key, section, length) != 0)
            continue;
        fb_buffer_printf(out, "%s%s: ", strchr(key, '.') ? "  " : "",
                         strchr(key, '.') ? key + length : key);
        append_value(out, value);
    }
}

static json_t *write_config(const json_t *result, size_t budget)
{
    json_t *settings = json_copy(json_object_get(result, "settings")), *seen = json_object(),
           *value;
    double limit = field_number(result, "max_bytes");
    if (budget > 0 && (limit == 0 || limit > (double)budget))
        json_object_set_new(settings, "swap.max_memory",
                            json_string(config_size_text(budget).text));
    struct fb_buffer lines = {0};
    if (*field_text(result, "config"))
        fb_buffer_printf(&lines, "# As in %s%s\n", field_text(result, "config"),
                         json_object_size(settings) > 0 ? ", but with:" : "");
    const char *key;
    json_object_foreach (settings, key, value) {
        size_t length = strcspn(key, ".") + 1;
        if (!json_object_getn(seen, key, length))
            append_section(&lines, settings, key, length);
        json_object_setn(seen, key, length, json_true());
    }
    json_t *text = json_string(fb_buffer_text(&lines));
    fb_buffer_free(&lines);
    json_decref(seen);
    json_decref(settings);
    return text;
}

json_t *replay_advise(const json_t *measurement, size_t given_budget)
{
    enum { CROSSFIRE_OBJECT_BYTES = 664 };
    const json_t *results = json_object_get(measurement, "results");
    double crossfires = field_number(json_object_get(measurement, "crossfire"), "peak_objects") *
                        CROSSFIRE_OBJECT_BYTES;
    double budget = given_budget > 0 ? (double)given_budget : crossfires;
    size_t chosen = replay_choose(results, budget);
    const json_t *result = json_array_get(results, chosen);
    bool fits = field_number(result, "peak_bytes") <= budget;
    double held = field_number(json_object_get(measurement, "trace"), "held_peak_bytes");

    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "The budget for maps is %s", fbi_text_bytes((size_t)budget).text);
    fb_buffer_puts(&text,
                   given_budget > 0
                       ? ". "
                       : ", which Crossfire's own objects would take; --budget sets another. ");
    if (fits)
        fb_buffer_puts(&text, "Of the settings that keep within it, this has the fewest loads");
    else if (held > budget)
        fb_buffer_printf(&text,
                         "No policy can keep within it, as the maps in use alone take %s. This "
                         "setting comes nearest",
                         fbi_text_bytes((size_t)held).text);
    else
        fb_buffer_puts(&text, "None of these settings keeps within it, so try a shorter "
                              "swap.timeout or a lower swap.max_memory. This one comes nearest");
    fb_buffer_printf(&text, ": %.0f%s, with a peak of %s.", field_number(result, "loads"),
                     fits ? "" : " loads",
                     fbi_text_bytes((size_t)field_number(result, "peak_bytes")).text);
    size_t level = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        level += i != chosen && compare_within(json_array_get(results, i), result, budget) == 0;
    if (level > 0)
        fb_buffer_printf(&text, " It is only the first of %zu that are level.", level + 1);
    size_t whole = (size_t)field_number(result, "rss_bytes") + RUNNING_BYTES + PASSWORD_MEMORY;
    fb_buffer_printf(&text, " The whole server would need about %zu MiB, as a login takes %zu.",
                     howmany(whole, MIB), (size_t)PASSWORD_MEMORY / MIB);
    json_t *advice =
        json_pack("{s:I, s:b, s:I, s:s, s:o}", "budget_bytes", (json_int_t)budget, "fits", fits,
                  "result", (json_int_t)chosen, "text", fb_buffer_text(&text), "config",
                  write_config(result, fits ? given_budget : 0));
    fb_buffer_free(&text);
    return advice;
}

/* -------------------------------------------------------------------------------------------------
 * The chart. */

enum { CHART_WIDTH = 66, CHART_HEIGHT = 16 };

#define CROSSFIRE_SYMBOL '#'

struct chart {
    double most_bytes, most_loads;
    char cells[CHART_HEIGHT][CHART_WIDTH];
};

static char symbol_of(size_t index)
{
    return (char)(index < 26 ? 'a' + index : 'A' + index - 26);
}

static char *cell_at(struct chart *chart, double bytes, double loads)
{
    long row = lround(loads / chart->most_loads * (CHART_HEIGHT - 1));
    return &chart->cells[row][lround(bytes / chart->most_bytes * (CHART_WIDTH - 1))];
}

/* Between two of the curve's points, it is drawn at the height of the one on the left. */
static void plot_foresight(struct chart *chart, const json_t *curve)
{
    for (size_t x = 0, next = 0; x < CHART_WIDTH; x++) {
        double bytes = chart->most_bytes * (double)x / (CHART_WIDTH - 1);
        while (next < json_array_size(curve) &&
               field_number(json_array_get(curve, next), "mean_bytes") <= bytes)
            next++;
        double loads = next > 0 ? field_number(json_array_get(curve, next - 1), "loads") : INFINITY;
        if (loads <= chart->most_loads)
            *cell_at(chart, bytes, loads) = '.';
    }
}

/* A symbol whose cell is taken goes beside it, so that none hides another. */
static void plot_setting(struct chart *chart, const json_t *row)
{
    char *wanted = cell_at(chart, field_number(row, "mean_bytes"), field_number(row, "loads"));
    long x = (wanted - chart->cells[0]) % CHART_WIDTH;
    for (long i = 1; i < 2L * CHART_WIDTH; i++) {
        long shift = i % 2 ? i / 2 : -i / 2;
        if (x + shift >= 0 && x + shift < CHART_WIDTH && strchr(" .", wanted[shift])) {
            wanted[shift] = *field_text(row, "symbol");
            return;
        }
    }
}

static void print_chart(const json_t *rows, const json_t *curve)
{
    struct chart chart = {.most_bytes = 1, .most_loads = 1};
    const json_t *row;
    size_t i;
    memset(chart.cells, ' ', sizeof chart.cells);
    json_array_foreach (rows, i, row) {
        chart.most_bytes = fmax(chart.most_bytes, field_number(row, "mean_bytes"));
        chart.most_loads = fmax(chart.most_loads, field_number(row, "loads"));
    }
    plot_foresight(&chart, curve);
    json_array_foreach (rows, i, row)
        plot_setting(&chart, row);

    puts("\n   loads");
    for (int y = CHART_HEIGHT - 1; y >= 0; y--) {
        int length = CHART_WIDTH;
        while (length > 0 && chart.cells[y][length - 1] == ' ')
            length--;
        struct short_text label = fbi_short_text("%.0f", chart.most_loads * y / (CHART_HEIGHT - 1));
        printf("%8s |%.*s\n", y % 5 == 0 ? label.text : "", length, chart.cells[y]);
    }
    memset(chart.cells[0], '-', CHART_WIDTH);
    printf("%8s +%.*s\n", "", CHART_WIDTH, chart.cells[0]);
    printf("%8s  0%*s%*s\n", "", CHART_WIDTH / 2 + 10, "mean memory of maps", CHART_WIDTH / 2 - 11,
           fbi_text_bytes((size_t)chart.most_bytes).text);
    puts("(the dots are the best that a policy with foresight could do)");
}

/* -------------------------------------------------------------------------------------------------
 * The table. */

static void add_row(json_t *rows, json_t *result, char symbol)
{
    const char *config = field_text(result, "config"), *scenario = field_text(result, "scenario");
    json_t *row = json_copy(result);
    json_object_update_new(
        row, json_pack("{s:s#, s:o}", "symbol", &symbol, 1, "setting",
                       json_sprintf("%s%s%s", config, *config && *scenario ? " " : "",
                                    *config || *scenario ? scenario : "as configured")));
    json_array_append_new(rows, row);
}

static void print_heading(const json_t *trace)
{
    if (*field_text(trace, "file"))
        printf("A replay of %s", field_text(trace, "file"));
    else
        printf("A made-up trace of %.0f town dwellers and travellers, with seed %.0f",
               field_number(trace, "players"), field_number(trace, "seed"));
    printf(": %s, %.0f maps\n",
           fbi_text_duration(llround(field_number(trace, "seconds") * 1e3)).text,
           field_number(trace, "maps"));
}

void replay_print(const json_t *measurement)
{
    static const struct column columns[] = {
        {"", "symbol", cell_text, -1, 0},
        {"setting", "setting", cell_text, -7, 0},
        {"backend", "backend", cell_backend, -7, 0},
        {"loads", "loads", cell_number, 6, 0},
        {"waited", "waited_loads", cell_number, 6, 0},
        {"best", "foresight_loads", cell_number, 6, 0},
        {"mean", "mean_bytes", cell_mebibytes, 6, 1},
        {"peak", "peak_bytes", cell_mebibytes, 6, 1},
        {"RSS", "rss_bytes", cell_mebibytes, 6, 1},
        {"CPU ms", "cpu_us", cell_us_as_ms, 6, 0},
        {0},
    };
    const json_t *advice = json_object_get(measurement, "advice");
    json_t *rows = json_array(), *result;
    size_t i;
    json_array_foreach (json_object_get(measurement, "results"), i, result)
        add_row(rows, result, (char)(advice ? symbol_of(i) : ' '));
    if (advice)
        add_row(rows, json_object_get(measurement, "crossfire"), CROSSFIRE_SYMBOL);

    print_heading(json_object_get(measurement, "trace"));
    measurement_print_machine(measurement);
    notes_print(measurement);
    putchar('\n');
    table_print(rows, columns);
    puts("(waited: the loads that a player waited for. best: the fewest loads that\n"
         " foresight could have with that mean. mean, peak: MiB of maps. RSS: the peak\n"
         " MiB of the process, which has no players)");
    if (advice) {
        print_chart(rows, json_object_get(measurement, "foresight"));
        putchar('\n');
        paragraph_print(field_text(advice, "text"));
        if (*field_text(advice, "config"))
            puts("Give the keys in your config these values:");
        printf("\n%s", *field_text(advice, "config") ? field_text(advice, "config")
                                                     : "# Keep the config as it is.\n");
    }
    json_decref(rows);
}
