/* finding.h - how the backends compare on one measure of a report. Less is better. */
#ifndef SERVER_LAB_FINDING_H
#define SERVER_LAB_FINDING_H

#include <jansson.h>

/* What a measure counts. */
struct quantity {
    const char *noun, *unit;
    double per_unit; /* How many of a sample's units make one `unit`. */

    /* The tolerance is the larger of these. Means within it are level, even if proven to differ. */
    double tolerated_percent, tolerated_units;
};

struct measure {
    const char *name;
    const char *about; /* Explains the name to a newcomer. */
    const struct quantity *quantity;
    const char *part,
        *samples;            /* The report's key for the benchmark, and a result's for its list. */
    const char *key, *value; /* Which of the benchmark's results count, or NULL for all. */
};

/* Returns an object for the caller to free, or NULL if the report lacks the measure.
 *
 *   measure, about, part, quantity, unit   From `measure`.
 *   samples        How many each backend has.
 *   figures        Each `backend`, with its `mean` in the unit, and that as `text`.
 *   best           The backend with the least mean.
 *   slower         The backends that it beats: by more than the tolerance, and with proof.
 *   winner         The best if it beats all the others, and else null.
 *   outcome        "won", "level", "too few samples", or "alone" if there is only one backend.
 *   more_samples   With too few samples, about how many times as many would do. Else 0.
 *   text           The comparison, as a clause. */
json_t *finding_reach(const json_t *report, const struct measure *measure);

/* The text of a backend's figure, borrowed from the finding. It is "" if there is none. */
const char *finding_figure(const json_t *finding, const char *backend);

#endif
