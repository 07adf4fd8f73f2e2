#include "server/lab/plot.h"

#include "common/base/util.h"
#include "server/lab/bench.h"
#include "server/lab/json_fields.h"

#include <math.h>
#include <string.h>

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
        struct summary s = field_summarise(json_array_get(sets, i), key);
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

static void print_bar(struct axis axis, struct summary s)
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

void plot_print(const json_t *sets, const char *key)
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
