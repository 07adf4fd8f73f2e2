#include "server/lab/verdict.h"

#include <firebreak/buffer.h>

#include "common/base/util.h"
#include "server/lab/finding.h"
#include "server/lab/json_fields.h"

#include <string.h>

/* Resident memory repeats so closely that a few pages are a proven difference, and times shift by a
 * few percent with the mere placing of code. Neither is a reason to choose a backend. The page and
 * docs/lab.md state these tolerances too. */
static const struct quantity microseconds = {"time", "us", 1, 5, 0};
static const struct quantity nanoseconds = {"time", "ns", 1, 5, 0};
static const struct quantity mebibytes = {"memory", "MiB", MIB, 2, 1};

/* The host's figures are not among these, as the server does not allocate as that host does. */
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
     &mebibytes, "memory", "after_bytes", NULL, NULL},
};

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

/* The backend that wins all that is won of one quantity, or of any if that is NULL. It is "" if
 * nothing is won, and NULL if there are several winners. */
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

static json_t *write_headline(const json_t *findings, bool lacks_samples)
{
    const char *winner = sole_winner(findings, NULL);
    const char *fastest = sole_winner(findings, "time"), *leanest = sole_winner(findings, "memory");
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
static void name_measures(const char *subject, const char *verb, json_t *findings, json_t *reasons)
{
    struct fb_buffer names = {0};
    size_t count = json_array_size(findings);
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            fb_buffer_puts(&names, i + 1 < count ? ", " : count > 2 ? ", and " : " and ");
        fb_buffer_puts(&names, field_text(json_array_get(findings, i), "measure"));
    }
    if (count > 0)
        json_array_append_new(reasons,
                              json_sprintf("%s %s %s.", subject, verb, fb_buffer_text(&names)));
    fb_buffer_free(&names);
    json_decref(findings);
}

static void name_wins(const json_t *findings, json_t *reasons)
{
    const json_t *figure;
    size_t i;
    json_array_foreach (json_object_get(json_array_get(findings, 0), "figures"), i, figure) {
        const char *backend = field_text(figure, "backend");
        name_measures(backend, "wins on", findings_with(findings, "winner", backend), reasons);
    }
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

static void name_defeats(const json_t *findings, const char *favoured, json_t *reasons)
{
    const json_t *finding;
    size_t i;
    json_array_foreach (findings, i, finding) {
        const char *best = field_text(finding, "best");
        if (is_beaten(finding, favoured))
            json_array_append_new(reasons, json_sprintf("It is beaten on %s: %s, against %s on %s.",
                                                        field_text(finding, "measure"),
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
    name_measures("There are too few samples", "to judge",
                  findings_with(findings, "outcome", "too few samples"), reasons);
    return json_pack("{s:s?, s:o, s:o, s:i, s:o}", "favoured", favoured, "headline",
                     write_headline(findings, more_samples > 0), "reasons", reasons, "more_samples",
                     more_samples, "findings", findings);
}
