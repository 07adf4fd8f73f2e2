/* report.h - `bench report`: the benchmarks that compare backends on one world, and a verdict. */
#ifndef SERVER_LAB_REPORT_REPORT_H
#define SERVER_LAB_REPORT_REPORT_H

#include "server/lab/harness/harness.h"

#define REPORT_DEFAULT_OUTPUT "report.html"
enum { REPORT_MOST_REPEATS = 100 };

struct report_plan {
    const char *map;    /* To load and to enter, or NULL for the largest. */
    const char *output; /* The HTML file. It is replaced whole, or not at all. */
    const char *trace;  /* To replay, or NULL to make one up. */
    size_t budget;      /* As in struct replay_plan. */
    bool quick;         /* Too few samples for reliable figures. */
    long repeat;        /* Multiplies each number of samples. */
};

/* Writes the HTML file, and returns the report for the caller to free, or NULL on failure. A
 * benchmark that the world cannot support is left out, with a note. */
json_t *report_measure(struct bench *bench, const struct report_plan *plan, struct fb_error *error);

/* Prints the verdict, and then the figures that it rests on. */
print_function report_print;

/* A backend is favoured if it wins a measure of time or of memory, and no other backend wins one.
 * Returns an object for the caller to free:
 *
 *   favoured       That backend, or null.
 *   headline       One sentence.
 *   reasons        Sentences: who wins what and by how much, where the favoured backend is beaten,
 * and which measures have too few samples. more_samples   About how many times as many samples
 * would settle those, or 0 if there are none. findings       One for each measure that the report
 * has.
 *
 * A finding says how the backends compare on one measure, of which less is better:
 *
 *   measure, about, part, quantity, unit   What was measured, and by which benchmark.
 *   samples        How many each backend has.
 *   figures        Each `backend`, with its `mean` in the unit, and that as `text`.
 *   best           The backend with the least mean.
 *   slower         The backends that it beats: by more than the tolerance, and with proof.
 *   winner         The best if it beats all the others, and else null.
 *   outcome        "won", "level", "too few samples", or "alone" if there is only one backend.
 *   more_samples   With too few samples, about how many times as many would do. Else 0.
 *   text           The comparison, as a clause. */
json_t *verdict_reach(const json_t *report);

#endif
