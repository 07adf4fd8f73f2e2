#include "server/lab/finding.h"

#include <firebreak/buffer.h>

#include "server/lab/json_fields.h"

#include <math.h>
#include <string.h>

/* The bounds of the advice to take more samples. The estimate is too rough to ask for less than
 * twice as many, and a machine that needs more than eight times as many is too busy. */
enum { LEAST_MORE = 2, MOST_MORE = 8 };

/* How the best backend stands to the others, with a clause for each way that it can. */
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
    struct summary ours = field_summarise(best, measure->samples);
    struct summary theirs = field_summarise(other, measure->samples);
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

        /* A margin shrinks with the root of the count. It must come to prove either the lead, or
         * that the lead is within the tolerance. */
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

json_t *finding_reach(const json_t *report, const struct measure *measure)
{
    json_t *contenders = contenders_in(report, measure);
    json_t *finding = json_array_size(contenders) > 0 ? judge(contenders, measure) : NULL;
    json_decref(contenders);
    return finding;
}

const char *finding_figure(const json_t *finding, const char *backend)
{
    const json_t *figure;
    size_t i;
    json_array_foreach (json_object_get(finding, "figures"), i, figure)
        if (strcmp(field_text(figure, "backend"), backend) == 0)
            return field_text(figure, "text");
    return "";
}
