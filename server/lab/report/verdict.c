/* Which backend a report's figures favour: first a finding for each measure, and then the
 * verdict. */
#include "server/lab/report/report.h"

#include "common/base/util.h"

#include <math.h>
#include <string.h>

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
    const char *part;        /* The report's key for the benchmark. */
    const char *samples;     /* A result's key for its list of samples. */
    const char *key, *value; /* Which of the benchmark's results count, or NULL for all. */
};

/* Resident memory varies so little between runs that a few pages are a proven difference. Times
 * shift by a few percent with where the linker puts the code. Neither is a reason to choose a
 * backend. The page and ../README.md state these tolerances too. */
static const struct quantity microseconds = {"time", "us", 1, 5, 0};
static const struct quantity nanoseconds = {"time", "ns", 1, 5, 0};
static const struct quantity mebibytes = {"memory", "MiB", MIB, 2, 1};

/* The pool keeps its reserve on purpose, which is 3 MiB by default. */
static const struct quantity leftover = {"memory", "MiB", MIB, 2, 4};

/* `bench host` has no measure here, because it times the slab, which the server does not use. */
static const struct measure measures[] = {
    {"map load", "Loading a map from its text, until it can be walked.", &microseconds, "load",
     "samples_us", NULL, NULL},
    {"compiled load", "Loading the same map from the copy that is compiled after its first load.",
     &microseconds, "compiled", "samples_us", NULL, NULL},
    {"the costliest pass as maps time out",
     "The most work that the game's loop does without a break, while all idle maps leave at once.",
     &microseconds, "storm", "pass_cpu_us", "scenario", "timeouts"},
    {"bulk allocation", "Allocating and freeing one object, in the batches that a load uses.",
     &nanoseconds, "alloc", "ns_per_object", "workload", "bulk"},
    {"memory with every map", "The RAM that the process takes with the whole world loaded.",
     &mebibytes, "memory", "peak_bytes", NULL, NULL},
    {"memory after the maps leave", "The RAM that it still takes once it has freed them all.",
     &leftover, "memory", "after_bytes", NULL, NULL},
};

/* The bounds of the advice to take more samples. The estimate is too rough to ask for less than
 * twice as many, and a machine that needs more than eight times as many is too busy. */
enum { LEAST_MORE = 2, MOST_MORE = 8 };

/* How the best backend compares with the others: a clause about those that it beats, one about
 * those that it is level with, and one about those that have too few samples. */
struct standing {
    struct fb_buffer ahead, level, unknown;
    json_t *beaten;
    double more_samples;
};

/* Each backend's first result that counts, in a list that the caller frees. For the allocators
 * that is the one at our own object size. */
static json_t *contenders_in(const json_t *report, const struct measure *measure)
{
    json_t *contenders = json_array(), *seen = json_object(), *result;
    size_t i;
    json_array_foreach (json_object_get(json_object_get(report, measure->part), "results"), i,
                        result) {
        const char *backend = field_text(result, "backend");
        if (json_object_get(seen, backend) ||
            (measure->key && strcmp(field_text(result, measure->key), measure->value) != 0))
            continue;
        json_object_set(seen, backend, result);
        json_array_append(contenders, result);
    }
    json_decref(seen);
    return contenders;
}

static const json_t *least(const json_t *contenders, const char *samples)
{
    const json_t *best = json_array_get(contenders, 0), *result;
    size_t i;
    json_array_foreach (contenders, i, result)
        if (field_summarise(result, samples).mean < field_summarise(best, samples).mean)
            best = result;
    return best;
}

static json_t *list_figures(const json_t *contenders, const struct measure *measure)
{
    json_t *figures = json_array();
    const json_t *result;
    size_t i;
    json_array_foreach (contenders, i, result) {
        double mean = field_summarise(result, measure->samples).mean / measure->quantity->per_unit;
        json_t *text = json_sprintf("%.*f %s", mean < 1000, mean, measure->quantity->unit);
        json_array_append_new(figures,
                              json_pack("{s:s, s:f, s:o}", "backend", field_text(result, "backend"),
                                        "mean", mean, "text", text));
    }
    return figures;
}

static void compare(const json_t *best, const json_t *other, const struct measure *measure,
                    struct standing *standing)
{
    const struct quantity *quantity = measure->quantity;
    const char *name = field_text(best, "backend"), *rival = field_text(other, "backend");
    struct sample_summary ours = field_summarise(best, measure->samples);
    struct sample_summary theirs = field_summarise(other, measure->samples);
    struct difference d = stats_compare(&theirs, &ours);
    double lead = -d.absolute;
    double tolerance = fmax(theirs.mean * quantity->tolerated_percent / 100,
                            quantity->tolerated_units * quantity->per_unit);
    bool has_spread = ours.n > 1 && theirs.n > 1;

    if (d.proven && lead >= tolerance) {
        if (standing->ahead.length == 0)
            fb_buffer_printf(&standing->ahead, "%s takes %.1f%% +/- %.1f%% less %s than %s", name,
                             -d.percent, d.percent_margin, quantity->noun, rival);
        else
            fb_buffer_printf(&standing->ahead, ", and %.1f%% +/- %.1f%% less than %s", -d.percent,
                             d.percent_margin, rival);
        json_array_append_new(standing->beaten, json_string(rival));
    } else if (d.proven || (has_spread && lead + d.absolute_margin <= tolerance)) {
        if (standing->level.length == 0)
            fb_buffer_printf(&standing->level, "%s is level with %s", name, rival);
        else
            fb_buffer_printf(&standing->level, " and %s", rival);
    } else {
        if (standing->unknown.length == 0)
            fb_buffer_printf(&standing->unknown, "too few samples to tell %s from %s", name, rival);
        else
            fb_buffer_printf(&standing->unknown, " or %s", rival);

        /* The margin shrinks with the square root of the number of samples. It must become small
         * enough to prove either the lead, or that the lead is within the tolerance. */
        double shrink = has_spread ? d.absolute_margin / fmax(lead, tolerance - lead) : INFINITY;
        double more = fmin(fmax(ceil(shrink * shrink), LEAST_MORE), MOST_MORE);
        standing->more_samples = fmax(standing->more_samples, more);
    }
}

/* Frees the clauses. */
static json_t *join_clauses(struct standing *standing)
{
    struct fb_buffer text = {0};
    struct fb_buffer *clauses[] = {&standing->ahead, &standing->level, &standing->unknown, NULL};
    for (struct fb_buffer **clause = clauses; *clause; clause++) {
        if (text.length > 0 && (*clause)->length > 0)
            fb_buffer_puts(&text, "; ");
        fb_buffer_puts(&text, fb_buffer_text(*clause));
        fb_buffer_free(*clause);
    }
    json_t *joined = json_string(text.length > 0 ? text.data : "nothing to compare it with");
    fb_buffer_free(&text);
    return joined;
}

static const char *outcome_of(const struct standing *standing)
{
    /* Being level with one backend settles that there is no winner, whatever the others do. */
    if (standing->level.length > 0)
        return "level";
    if (standing->unknown.length > 0)
        return "too few samples";
    return standing->ahead.length > 0 ? "won" : "alone";
}

static json_t *judge(const json_t *contenders, const struct measure *measure)
{
    const json_t *best = least(contenders, measure->samples), *other;
    struct standing standing = {.beaten = json_array()};
    size_t i;
    json_array_foreach (contenders, i, other)
        if (other != best)
            compare(best, other, measure, &standing);

    const char *name = field_text(best, "backend"), *outcome = outcome_of(&standing);
    int more_samples = standing.level.length > 0 ? 0 : (int)standing.more_samples;
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:I, s:o, s:s, s:o, s:s?, s:s, s:i, s:o}",
                     "measure", measure->name, "about", measure->about, "part", measure->part,
                     "quantity", measure->quantity->noun, "unit", measure->quantity->unit,
                     "samples", (json_int_t)field_summarise(best, measure->samples).n, "figures",
                     list_figures(contenders, measure), "best", name, "slower", standing.beaten,
                     "winner", strcmp(outcome, "won") == 0 ? name : NULL, "outcome", outcome,
                     "more_samples", more_samples, "text", join_clauses(&standing));
}

/* Returns NULL if the report lacks the measure. */
static json_t *finding_reach(const json_t *report, const struct measure *measure)
{
    json_t *contenders = contenders_in(report, measure);
    json_t *finding = json_array_size(contenders) > 0 ? judge(contenders, measure) : NULL;
    json_decref(contenders);
    return finding;
}

static const char *finding_figure(const json_t *finding, const char *backend)
{
    const json_t *figure;
    size_t i;
    json_array_foreach (json_object_get(finding, "figures"), i, figure)
        if (strcmp(field_text(figure, "backend"), backend) == 0)
            return field_text(figure, "text");
    return "";
}

/* The findings whose `key` is `value`, in a list that the caller frees. */
static json_t *findings_with(const json_t *findings, const char *key, const char *value)
{
    json_t *chosen = json_array(), *finding;
    size_t i;
    json_array_foreach (findings, i, finding)
        if (strcmp(field_text(finding, key), value) == 0)
            json_array_append(chosen, finding);
    return chosen;
}

/* The only backend that wins a measure of `quantity`, or any measure if that is NULL. Returns "" if
 * no backend wins one, and NULL if several do. */
static const char *sole_winner(const json_t *findings, const char *quantity)
{
    const char *sole = "";
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        const char *winner = field_text(finding, "winner");
        if (!*winner || (quantity && strcmp(field_text(finding, "quantity"), quantity) != 0))
            continue;
        if (*sole && strcmp(sole, winner) != 0)
            return NULL;
        sole = winner;
    }
    return sole;
}

static bool is_beaten(const json_t *finding, const char *backend)
{
    const json_t *slower;
    size_t i;
    json_array_foreach (json_object_get(finding, "slower"), i, slower)
        if (strcmp(json_string_value(slower), backend) == 0)
            return true;
    return false;
}

/* The only backend that wins a measure of `quantity`, unless it is beaten on another such measure.
 * Otherwise NULL. */
static const char *best_in(const json_t *findings, const char *quantity)
{
    const char *winner = sole_winner(findings, quantity);
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding)
        if (winner && strcmp(field_text(finding, "quantity"), quantity) == 0 &&
            is_beaten(finding, winner))
            return NULL;
    return winner;
}

static json_t *write_headline(const json_t *findings, bool lacks_samples)
{
    const char *winner = sole_winner(findings, NULL);
    const char *fastest = best_in(findings, "time"), *leanest = best_in(findings, "memory");
    const char *the = lacks_samples ? "So far, the" : "The";
    if (json_array_size(json_object_get(json_array_get(findings, 0), "figures")) < 2)
        return json_string("Only one backend was measured, so the figures favour none.");
    if (winner && *winner)
        return json_sprintf("%s figures favour %s.", the, winner);
    if (winner && lacks_samples)
        return json_string("There are too few samples to favour a backend.");
    if (winner)
        return json_string("The leading backends are level, so the figures favour none.");
    if (fastest && leanest)
        return json_sprintf("%s fastest backend is %s, and the leanest is %s.", the, fastest,
                            leanest);
    return json_string("The figures favour no one backend.");
}

/* Adds a sentence that ends in the names of the measures, if there are any. Frees `findings`. */
static void name_measures(const char *start, json_t *findings, json_t *reasons)
{
    struct fb_buffer names = {0};
    size_t count = json_array_size(findings);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            fb_buffer_puts(&names, i + 1 < count ? ", " : count > 2 ? ", and " : " and ");
        fb_buffer_puts(&names, field_text(json_array_get(findings, i), "measure"));
    }
    if (count > 0)
        json_array_append_new(reasons, json_sprintf("%s %s.", start, fb_buffer_text(&names)));
    fb_buffer_free(&names);
    json_decref(findings);
}

static const char *runner_up(const json_t *finding)
{
    const json_t *figure, *next = NULL;
    size_t i;
    json_array_foreach (json_object_get(finding, "figures"), i, figure)
        if (strcmp(field_text(figure, "backend"), field_text(finding, "winner")) != 0 &&
            (!next || field_number(figure, "mean") < field_number(next, "mean")))
            next = figure;
    return field_text(next, "backend");
}

static void name_wins(const json_t *findings, json_t *reasons)
{
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        const char *winner = field_text(finding, "winner"), *next = runner_up(finding);
        if (*winner)
            json_array_append_new(reasons, json_sprintf("%s wins on %s: %s, against %s on %s.",
                                                        winner, field_text(finding, "measure"),
                                                        finding_figure(finding, winner),
                                                        finding_figure(finding, next), next));
    }
}

static void name_defeats(const json_t *findings, const char *favoured, json_t *reasons)
{
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        const char *best = field_text(finding, "best");
        if (is_beaten(finding, favoured))
            json_array_append_new(reasons, json_sprintf("%s is beaten on %s: %s, against %s on %s.",
                                                        favoured, field_text(finding, "measure"),
                                                        finding_figure(finding, favoured),
                                                        finding_figure(finding, best), best));
    }
}

json_t *verdict_reach(const json_t *report)
{
    json_t *findings = json_array(), *reasons = json_array();
    int more_samples = 0;
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        json_t *finding = finding_reach(report, &measures[i]);
        more_samples = MAX(more_samples, (int)field_number(finding, "more_samples"));
        if (finding)
            json_array_append_new(findings, finding);
    }

    const char *winner = sole_winner(findings, NULL);
    const char *favoured = winner && *winner ? winner : NULL;
    name_wins(findings, reasons);
    if (favoured)
        name_defeats(findings, favoured, reasons);
    name_measures("There are too few samples to judge",
                  findings_with(findings, "outcome", "too few samples"), reasons);
    return json_pack("{s:s?, s:o, s:o, s:i, s:o}", "favoured", favoured, "headline",
                     write_headline(findings, more_samples > 0), "reasons", reasons, "more_samples",
                     more_samples, "findings", findings);
}
