#include "server/cli/findings.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"
#include "server/cli/cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void clear_progress(struct findings *findings)
{
    if (findings->progress)
        fputs("\r\x1b[K", stderr);
    findings->progress = false;
}

void findings_progress(struct findings *findings, size_t done, size_t total)
{
    if (done % 16 != 0 || !isatty(STDERR_FILENO))
        return;
    fflush(stdout);
    fprintf(stderr, "\rchecking map %zu of %zu", done + 1, total);
    findings->progress = true;
}

static void count(struct findings *findings, const char *code, bool is_error)
{
    struct tally *tally = findings->tallies;
    while (tally->code && strcmp(tally->code, code) != 0)
        tally++;
    tally->code = code;
    tally->is_error = is_error;
    tally->count++;
    tally->maps += tally->last_map != findings->maps;
    tally->last_map = findings->maps;
    ++*(is_error ? &findings->errors : &findings->warnings);
}

static void add(struct findings *findings, const struct fb_warning *problem, bool is_error)
{
    const char *severity = is_error ? "error" : "warning";
    count(findings, problem->code, is_error);
    if (!findings->stream) {
        if (!findings->problems)
            findings->problems = json_array();
        json_array_append_new(
            findings->problems,
            json_pack("{s:s, s:s, s:o?, s:o, s:i, s:o}", "severity", severity, "code",
                      problem->code, "map",
                      findings->map ? json_text(findings->map, KEEP_CONTROLS) : NULL, "file",
                      json_text(problem->file, KEEP_CONTROLS), "line", (int)problem->line,
                      "message", json_text(problem->message, KEEP_CONTROLS)));
    } else if (is_error || !findings->quiet) {
        char line[16] = "";
        if (problem->line > 0)
            snprintf(line, sizeof line, ":%u", problem->line);
        clear_progress(findings);
        cli_print_safe(findings->stream, "%s%s: %s: %s", problem->file, line, severity,
                       problem->message);
    }
}

bool findings_cover(const struct findings *findings, const char *file)
{
    return findings->map || !findings->assets || asset_operands_cover(findings->assets, file);
}

void findings_warn(void *context, const struct fb_warning *warning)
{
    if (findings_cover(context, warning->file))
        add(context, warning, false);
}

/* The message is `file:line: cause`, or `file: cause`. */
void findings_fail(struct findings *findings, const struct fb_error *error)
{
    char file[sizeof error->message];
    memcpy(file, error->message, sizeof file);
    struct fb_warning problem = {.code = "cannot-load", .file = "", .message = file};
    char *end = strstr(file, ": ");
    if (end) {
        problem.file = file;
        problem.message = end + 2;
        *end = '\0';
        char *colon = strrchr(file, ':');
        long line;
        if (colon && text_to_long(colon + 1, 1, UINT32_MAX, &line)) {
            problem.line = (unsigned)line;
            *colon = '\0';
        }
    }
    add(findings, &problem, true);
}

static void print_json(struct findings *findings)
{
    json_t *counts = json_object();
    for (const struct tally *tally = findings->tallies; tally->code; tally++)
        json_object_set_new(counts, tally->code,
                            json_pack("{s:s, s:I, s:I}", "severity",
                                      tally->is_error ? "error" : "warning", "count",
                                      (json_int_t)tally->count, "maps", (json_int_t)tally->maps));
    json_t *result =
        json_pack("{s:I, s:I, s:I, s:I, s:o, s:o}", "maps", (json_int_t)findings->maps, "excluded",
                  (json_int_t)findings->excluded, "errors", (json_int_t)findings->errors,
                  "warnings", (json_int_t)findings->warnings, "counts", counts, "problems",
                  findings->problems ? findings->problems : json_array());
    json_dumpf(result, stdout, JSON_INDENT(2));
    putchar('\n');
    json_decref(result);
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

void findings_finish(struct findings *findings)
{
    clear_progress(findings);
    if (!findings->stream) {
        print_json(findings);
        return;
    }
    if (findings->quiet)
        return;
    if (findings->errors + findings->warnings > 0)
        fputc('\n', findings->stream);
    for (const struct tally *tally = findings->tallies; tally->code; tally++)
        if (tally->maps == 0)
            fprintf(findings->stream, "%7zu  %s\n", tally->count, tally->code);
        else
            fprintf(findings->stream, "%7zu  %-20s in %zu map%s\n", tally->count, tally->code,
                    tally->maps, plural(tally->maps));
    if (findings->excluded > 0)
        fprintf(findings->stream, "%zu map%s excluded\n", findings->excluded,
                plural(findings->excluded));
    fprintf(findings->stream, "%zu map%s checked: %zu error%s, %zu warning%s\n", findings->maps,
            plural(findings->maps), findings->errors, plural(findings->errors), findings->warnings,
            plural(findings->warnings));
}
