/* comparison.h - sets of samples side by side, in the manner of ministat(1).
 *
 * A set is a JSON object with a `label` and a list of at least one sample. The first set of a list
 * is the baseline for the others. Nothing here keeps or frees what it is given. */
#ifndef SERVER_LAB_COMPARISON_H
#define SERVER_LAB_COMPARISON_H

#include "server/lab/bench.h"

/* What the members of a set are called, since the names carry the unit. */
struct comparison_keys {
    const char *samples, *min, *max, *median, *mean, *stddev;
    const char *absolute, *margin, *pooled_stddev; /* Within its `difference`. */
};

extern const struct comparison_keys plain_keys, microsecond_keys;

/* Between the lists that two objects have under `key`. */
struct difference comparison_between(const json_t *baseline, const json_t *other, const char *key);

/* Adds its summary to each set, and its `difference` from the first to each of the others. */
void comparison_annotate(json_t *sets, const struct comparison_keys *keys);

/* Prints the legend, the dot plot, the table and the differences. */
void comparison_print(const json_t *sets, const struct comparison_keys *keys);

#endif
