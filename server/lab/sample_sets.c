#include "server/lab/sample_sets.h"

#include "server/lab/json_fields.h"
#include "server/lab/plot.h"

#include <math.h>

const struct sample_sets_keys plain_keys = {
    "samples", "min", "max", "median", "mean", "stddev", "absolute", "margin", "pooled_stddev",
};
const struct sample_sets_keys microsecond_keys = {
    "samples_us", "min_us", "max_us",    "median_us",        "mean_us",
    "stddev_us",  "us",     "margin_us", "pooled_stddev_us",
};

struct difference sample_sets_difference(const json_t *baseline, const json_t *other,
                                         const char *key)
{
    struct summary before = field_summarise(baseline, key), after = field_summarise(other, key);
    return stats_compare(&before, &after);
}

void sample_sets_annotate(json_t *sets, const struct sample_sets_keys *keys)
{
    json_t *first = json_array_get(sets, 0), *set;
    size_t i;
    json_array_foreach (sets, i, set) {
        struct summary s = field_summarise(set, keys->samples);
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
        struct summary s = field_summarise(set, keys->samples);
        printf("%c %3zu %13.8g %13.8g %13.8g %13.8g %13.8g\n", plot_symbol(i), s.n, s.min, s.max,
               s.median, s.mean, s.stddev);
        if (i > 0)
            print_difference(sample_sets_difference(json_array_get(sets, 0), set, keys->samples));
    }
}
