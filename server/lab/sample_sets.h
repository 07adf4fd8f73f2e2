/* sample_sets.h - sets of samples side by side, in the manner of ministat(1).
 *
 * A set is a JSON object with a `label` and a list of at least one sample. The first set of a list
 * is the baseline for the others. Nothing here keeps or frees what it is given. */
#ifndef SERVER_LAB_SAMPLE_SETS_H
#define SERVER_LAB_SAMPLE_SETS_H

#include "server/lab/stats.h"

#include <jansson.h>

/* The names of a set's fields, which differ because they carry the unit. */
struct sample_sets_keys {
    const char *samples, *min, *max, *median, *mean, *stddev;
    const char *absolute, *margin, *pooled_stddev; /* Within its `difference`. */
};

extern const struct sample_sets_keys plain_keys, microsecond_keys;

/* The difference between the lists that two objects have under `key`. */
struct difference sample_sets_difference(const json_t *baseline, const json_t *other,
                                         const char *key);

/* Adds its summary to each set, and its `difference` from the first to each of the others. */
void sample_sets_annotate(json_t *sets, const struct sample_sets_keys *keys);

/* Prints the legend, the dot plot, the table and the differences. */
void sample_sets_print(const json_t *sets, const struct sample_sets_keys *keys);

#endif
