#include "server/lab/verdict.h"

#include <firebreak/buffer.h>

#include "common/base/util.h"
#include "server/lab/json_fields.h"
#include "server/lab/sample_sets.h"

#include <string.h>

/* Resident memory is not among these: it is measured once, and one sample proves nothing. */
static const struct measure {
    const char *name, *part, *samples;
    const char *key, *value; /* Which of the part's results count, or NULL for all. */
} measures[] = {
    {"map load", "load", "samples_us", NULL, NULL},
    {"the costliest pass as maps time out", "storm", "pass_cpu_us", "scenario", "timeouts"},
    {"bulk allocation", "alloc", "ns_per_object", "workload", "bulk"},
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

static const json_t *fastest(const json_t *contenders, const char *samples)
{
    const json_t *best = json_array_get(contenders, 0), *result;
    size_t i;
    json_array_foreach (contenders, i, result)
        if (field_summarise(result, samples).mean < field_summarise(best, samples).mean)
            best = result;
    return best;
}

static json_t *judge(const json_t *contenders, const struct measure *measure)
{
    const json_t *best = fastest(contenders, measure->samples), *other;
    const char *name = field_text(best, "backend");
    struct fb_buffer text = {0};
    json_t *slower = json_array();
    size_t i;
    json_array_foreach (contenders, i, other) {
        if (other == best)
            continue;
        struct difference d = sample_sets_difference(other, best, measure->samples);
        fb_buffer_puts(&text, text.length > 0 ? "; " : "");
        if (d.proven)
            fb_buffer_printf(&text, "%s takes %.1f%% +/- %.1f%% less time than %s", name,
                             -d.percent, d.percent_margin, field_text(other, "backend"));
        else
            fb_buffer_printf(&text, "no difference proven between %s and %s", name,
                             field_text(other, "backend"));
        if (d.proven)
            json_array_append(slower, json_object_get(other, "backend"));
    }
    bool beats_all = json_array_size(slower) == json_array_size(contenders) - 1;
    json_t *finding =
        json_pack("{s:s, s:s?, s:o, s:s}", "measure", measure->name, "winner",
                  beats_all ? name : NULL, "slower", slower, "text", fb_buffer_text(&text));
    fb_buffer_free(&text);
    return finding;
}

static bool is_beaten(const json_t *finding, const json_t *backend)
{
    const json_t *slower;
    size_t i;
    json_array_foreach (json_object_get(finding, "slower"), i, slower)
        if (json_equal(slower, backend))
            return true;
    return false;
}

static json_t *favour(const json_t *findings, const json_t *win)
{
    struct fb_buffer text = {0};
    fb_buffer_printf(&text, "The figures favour %s. On %s, %s.", field_text(win, "winner"),
                     field_text(win, "measure"), field_text(win, "text"));
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding)
        if (is_beaten(finding, json_object_get(win, "winner")))
            fb_buffer_printf(&text, " But it is beaten on %s.", field_text(finding, "measure"));
    json_t *headline = json_string(fb_buffer_text(&text));
    fb_buffer_free(&text);
    return headline;
}

/* Sets `*favoured`, which borrows from the findings, if there is such a backend. */
static json_t *conclude(const json_t *findings, const char **favoured)
{
    const json_t *first_win = NULL, *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        const char *winner = field_text(finding, "winner");
        if (*winner && !first_win)
            first_win = finding;
        else if (*winner && strcmp(winner, field_text(first_win, "winner")) != 0)
            return json_sprintf("The figures favour no one backend: %s wins one measure, and %s "
                                "another.",
                                field_text(first_win, "winner"), winner);
    }
    if (json_array_size(findings) == 0)
        return json_string("Only one backend was measured, so the figures favour none.");
    if (!first_win)
        return json_string("The figures prove no difference between the leading backends.");
    *favoured = field_text(first_win, "winner");
    return favour(findings, first_win);
}

json_t *verdict_reach(const json_t *report)
{
    json_t *findings = json_array();
    for (size_t i = 0; i < COUNT_OF(measures); i++) {
        json_t *contenders = contenders_in(report, &measures[i]);
        if (json_array_size(contenders) > 1)
            json_array_append_new(findings, judge(contenders, &measures[i]));
        json_decref(contenders);
    }
    const char *favoured = NULL;
    json_t *headline = conclude(findings, &favoured);
    return json_pack("{s:s?, s:o, s:o}", "favoured", favoured, "headline", headline, "findings",
                     findings);
}
