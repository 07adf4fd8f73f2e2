/* What `check` has found, as text or as JSON, and which files it is asked to report on. */
#include "server/cli/check.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/text.h"
#include "server/lab/harness/harness.h"

#include <stdlib.h>
#include <string.h>

/* The operands that name archetypes, or files that come with them. */

/* Whether both exist, and `inner` is `outer` or lies within it. */
static bool is_within(const char *inner, const char *outer)
{
    char path[PATH_MAX], folder[PATH_MAX];
    if (!realpath(inner, path) || !realpath(outer, folder))
        return false;
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static bool is_collected_in(const char *operand, const char *folder)
{
    static const char *const names[] = {"archetypes", "treasures", "animations"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char file[PATH_MAX + sizeof "/archetypes"];
        snprintf(file, sizeof file, "%s/%s", folder, names[i]);
        if (is_within(file, operand) && is_within(operand, file))
            return true;
    }
    return false;
}

static bool is_asset(const struct config *config, const char *operand)
{
    const char *maps = config->world_path, *archetypes = config->archetypes;
    if (!*archetypes)
        return is_collected_in(operand, maps);

    char folder[PATH_MAX];
    bool is_among_maps = is_within(maps, archetypes) && is_within(operand, maps);
    return (is_within(operand, archetypes) && !is_among_maps) ||
           is_collected_in(operand, archetypes) ||
           is_collected_in(operand, fbi_folder_of(archetypes, folder));
}

struct asset_operands asset_operands_take(struct invocation *invocation)
{
    char **operands = invocation->operands;
    size_t count = invocation->operand_count, maps = 0;
    for (size_t i = 0; i < count; i++) {
        char *operand = operands[i];
        if (is_asset(&invocation->config, operand))
            continue;
        operands[i] = operands[maps];
        operands[maps++] = operand;
    }
    invocation->operand_count = maps;
    return (struct asset_operands){operands + maps, count - maps};
}

/* Whether one of the operands is `file`, or a folder that holds it. */
static bool asset_operands_cover(const struct asset_operands *operands, const char *file)
{
    for (size_t i = 0; i < operands->count; i++)
        if (is_within(file, operands->names[i]))
            return true;
    return false;
}

/* The findings: errors and warnings, as text or as JSON. */

static void count_finding(struct findings *findings, const char *code, bool is_error)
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

static void add_finding(struct findings *findings, const struct fb_warning *problem, bool is_error)
{
    const char *severity = is_error ? "error" : "warning";
    count_finding(findings, problem->code, is_error);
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
        progress_show("%s", "");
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
        add_finding(context, warning, false);
}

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
    add_finding(findings, &problem, true);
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

void findings_finish(struct findings *findings)
{
    progress_show("%s", "");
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
                    tally->maps, cli_plural(tally->maps));
    if (findings->excluded > 0)
        fprintf(findings->stream, "%zu map%s excluded\n", findings->excluded,
                cli_plural(findings->excluded));
    fprintf(findings->stream, "%zu map%s checked: %zu error%s, %zu warning%s\n", findings->maps,
            cli_plural(findings->maps), findings->errors, cli_plural(findings->errors),
            findings->warnings, cli_plural(findings->warnings));
}
