/* Saved samples: finding the sets in a measurement, writing them as CSV or for ministat, and
 * reading any such file back. */
#include "server/lab/harness/harness.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * The sets in a measurement. */

/* The lists that can be compared. Of those that a result has, the first is taken. */
static const struct series {
    const char *key, *unit;
} all_series[] = {
    {"samples_us", "us"},               /* load */
    {"worst_us", "us"},                 /* bystander */
    {"pass_cpu_us", "us"},              /* storm */
    {"ticks_cpu_ms", "ms"},             /* walk */
    {"ns_per_object", "ns"},            /* alloc */
    {"loads_us", "us"},                 /* host */
    {"cpu_us", "us"},                   /* replay */
    {"after_each_tour_bytes", "bytes"}, /* rss */
    {"peak_bytes", "bytes"},            /* The report's memory. */
    {"resident_bytes", "bytes"},        /* levels */
    {"times", "s"},                     /* hyperfine */
};

/* A replay's figures that hardly vary from run to run, and so need no test. */
static const char *const exact_figures[] = {"loads", "waited_loads", "mean_bytes", "peak_bytes",
                                            "rss_bytes"};

static bool is_sample_list(const json_t *list)
{
    const json_t *value;
    size_t i;
    json_array_foreach (list, i, value)
        if (!json_is_number(value) || !(fabs(json_number_value(value)) <= LARGEST_SAMPLE))
            return false;
    return json_array_size(list) > 0;
}

/* The list `wanted` if the result has it, and otherwise its usual one. The key is NULL for none. */
static struct series series_of(const json_t *result, const char *wanted)
{
    if (wanted && is_sample_list(json_object_get(result, wanted))) {
        for (size_t i = 0; i < COUNT_OF(all_series); i++)
            if (strcmp(all_series[i].key, wanted) == 0)
                return all_series[i];
        return (struct series){wanted, strrchr(wanted, '_') ? strrchr(wanted, '_') + 1 : wanted};
    }
    for (size_t i = 0; i < COUNT_OF(all_series); i++)
        if (json_is_array(json_object_get(result, all_series[i].key)))
            return all_series[i];
    return (struct series){0};
}

static json_t *list_exact_figures(const json_t *result, const struct series *series)
{
    json_t *figures = json_object();
    for (size_t i = 0; strcmp(series->key, "cpu_us") == 0 && i < COUNT_OF(exact_figures); i++)
        if (json_object_get(result, exact_figures[i]))
            json_object_set_new(figures, exact_figures[i],
                                json_real(field_median(result, exact_figures[i])));
    return figures;
}

static json_t *make_set(const char *part, const json_t *measurement, json_t *result,
                        const struct series *series)
{
    struct fb_buffer name = {0};
    result_append_name(&name, result);
    const char *contender = result_contender(result), *subject = fb_buffer_text(&name);
    const char *rest = subject + MIN(name.length, strlen(contender));
    const char *map = field_text(*field_text(result, "map") ? result : measurement, "map");
    json_t *set = json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:s, s:s, s:O, s:o, s:O}", "part",
        json_text(part, MASK_CONTROLS), "map", json_text(map, MASK_CONTROLS), "subject",
        json_text(subject, MASK_CONTROLS), "contender", json_text(contender, MASK_CONTROLS), "case",
        json_text(rest + strspn(rest, ", "), MASK_CONTROLS), "series", series->key, "unit",
        series->unit, "samples", json_object_get(result, series->key), "figures",
        list_exact_figures(result, series), "result", result);
    fb_buffer_free(&name);
    return set;
}

struct gathering {
    json_t *sets;
    const char *wanted; /* The figure, or NULL for each result's usual one. */
    const char *part;
    json_t *measurement; /* Of the part. */
};

static bool add_set(const struct gathering *to, json_t *result, const char *place,
                    struct fb_error *error)
{
    struct series series = series_of(result, to->wanted);
    if (series.key && !is_sample_list(json_object_get(result, series.key)))
        return fb_fail(error, FB_INVALID, "%s.%s is not a list of numbers", place, series.key);
    return !series.key ||
           json_array_append_new(to->sets, make_set(to->part, to->measurement, result, &series)) ==
               0 ||
           fb_fail_memory(error);
}

/* `bench rss` measures these sizes once, so each is a list of one sample. */
static bool add_sizes(const struct gathering *to, const json_t *whose, const char *scenario,
                      json_t *sizes, struct fb_error *error)
{
    json_t *result = json_pack("{s:s, s:O*, s:s}", "backend", field_text(whose, "backend"),
                               "release_after", json_object_get(whose, "release_after"), "scenario",
                               scenario),
           *size;
    const char *key;
    json_object_foreach (sizes, key, size)
        if (strstr(key, "_bytes") && json_is_number(size))
            field_append(result, key, json_number_value(size));
    bool ok = add_set(to, result, scenario, error);
    json_decref(result);
    return ok;
}

static bool add_sets_of_rss(const struct gathering *to, struct fb_error *error)
{
    json_t *result, *stage;
    size_t i, n;
    bool ok = true;
    json_array_foreach (json_object_get(to->measurement, "results"), i, result) {
        ok = ok && add_sizes(to, result, "tour", result, error) &&
             add_sizes(to, result, "carrying", json_object_get(result, "carrying"), error);
    }
    json_array_foreach (json_object_get(to->measurement, "all_maps"), i, result) {
        ok = ok && add_sizes(to, result, "all maps", result, error);
        json_array_foreach (json_object_get(result, "stages"), n, stage)
            ok = ok && add_sizes(to, result, field_text(stage, "stage"), stage, error);
    }
    return ok;
}

static bool add_sets_of_part(const struct gathering *to, struct fb_error *error)
{
    static const char *const lists[] = {"results", "singles", "sizes", "sweep", "controls"};
    json_t *result;
    size_t i;
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        json_array_foreach (json_object_get(to->measurement, lists[list]), i, result)
            if (!add_set(to, result, fbi_short_text("%s[%zu]", lists[list], i).text, error))
                return false;

    /* `bench levels` follows one world through time, so its samples are the whole measurement's. */
    return add_set(to, to->measurement, "", error) &&
           (strcmp(to->part, "rss") != 0 || add_sets_of_rss(to, error));
}

/* A report has a measurement for each of its parts. */
static json_t *sets_of(json_t *measurement, const char *wanted, struct fb_error *error)
{
    struct gathering to = {json_array(), wanted, field_text(measurement, "benchmark"), measurement};
    bool ok = add_sets_of_part(&to, error);
    json_object_foreach (measurement, to.part, to.measurement)
        if (ok && json_object_get(to.measurement, "benchmark"))
            ok = add_sets_of_part(&to, error);
    return keep_json_if(ok, to.sets);
}

/* -------------------------------------------------------------------------------------------------
 * Writing. */

const char *const csv_titles[CSV_COLUMNS] = {"benchmark", "map",    "backend", "case",
                                             "figure",    "sample", "value"};

static void append_csv_cell(struct fb_buffer *out, const char *text)
{
    size_t size = csv_write(NULL, 0, text, strlen(text));
    char *quoted = strpbrk(text, ",;\"#") ? malloc(size) : NULL;
    if (quoted)
        fb_buffer_append(out, quoted, csv_write(quoted, size, text, strlen(text)));
    else
        fb_buffer_puts(out, text);
    fb_buffer_puts(out, ",");
    free(quoted);
}

static void append_csv_row(struct fb_buffer *out, const json_t *set, const char *figure,
                           size_t index, const json_t *value)
{
    const char *const cells[] = {field_text(set, "part"), field_text(set, "map"),
                                 field_text(set, "contender"), field_text(set, "case"), figure};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        append_csv_cell(out, cells[i]);
    fb_buffer_printf(out, "%zu,%.12g\n", index + 1, json_number_value(value));
}

static void append_csv(struct fb_buffer *out, const json_t *sets)
{
    for (size_t i = 0; i < CSV_COLUMNS; i++)
        fb_buffer_printf(out, "%s%c", csv_titles[i], i + 1 < CSV_COLUMNS ? ',' : '\n');
    json_t *set, *list, *value;
    const char *figure;
    size_t i, n;
    json_array_foreach (sets, i, set) {
        json_object_foreach (json_object_get(set, "figures"), figure, value)
            append_csv_row(out, set, figure, 0, value);
        json_object_foreach (json_object_get(set, "result"), figure, list)
            if (is_sample_list(list))
                json_array_foreach (list, n, value)
                    append_csv_row(out, set, figure, n, value);
    }
}

static bool write_csv(const json_t *sets, const char *path, struct fb_error *error)
{
    struct fb_buffer text = {0};
    append_csv(&text, sets);
    bool ok = output_write(path, &text, error);
    fb_buffer_free(&text);
    return ok;
}

/* Makes the set's names into one that needs no quotes, and that is not among those `taken`. */
static void name_file(const json_t *set, json_t *taken, char name[NAME_MAX + 1])
{
    enum { LONGEST = NAME_MAX - 32 };
    const char *const words[] = {field_text(set, "part"), field_text(set, "map"),
                                 field_text(set, "subject")};
    size_t length = 0;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        for (const char *at = words[i]; length < LONGEST; at++) {
            bool is_kept = isalnum((unsigned char)*at) || *at == '_';
            if (is_kept || (length > 0 && name[length - 1] != '-'))
                name[length++] = (char)(is_kept ? *at : '-');
            if (!*at)
                break;
        }
    }
    length -= length > 0 && name[length - 1] == '-';
    snprintf(name + length, NAME_MAX + 1 - length, ".txt");
    for (unsigned n = 2; json_object_get(taken, name); n++)
        snprintf(name + length, NAME_MAX + 1 - length, "-%u.txt", n);
    json_object_set(taken, name, json_true());
}

static bool write_ministat(const json_t *sets, const char *folder, struct fb_error *error)
{
    json_t *taken = json_object(), *set, *value;
    size_t i, n;
    bool ok = true;
    json_array_foreach (sets, i, set) {
        char name[NAME_MAX + 1], path[PATH_MAX + sizeof name];
        name_file(set, taken, name);
        snprintf(path, sizeof path, "%s/%s", folder, name);
        struct fb_buffer text = {0};
        json_array_foreach (json_object_get(set, "samples"), n, value)
            fb_buffer_printf(&text, "%.12g\n", json_number_value(value));
        ok = ok && output_write(path, &text, error);
        fb_buffer_free(&text);
    }
    json_decref(taken);
    return ok;
}

bool exports_check(struct exports exports, struct fb_error *error)
{
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/samples.txt", exports.ministat ? exports.ministat : "");
    bool ok =
        (!exports.csv || output_check(exports.csv, error)) &&
        (!exports.ministat ||
         ((*exports.ministat || fb_fail(error, FB_INVALID, "--ministat needs a folder")) &&
          fbi_make_folder(exports.ministat, 0777, false, error) && output_check(inside, error)));
    if (!ok)
        error->status = FB_INVALID;
    return ok;
}

bool exports_write(struct exports exports, json_t *measurement, struct fb_error *error)
{
    if (!exports.csv && !exports.ministat)
        return true;
    json_t *sets = sets_of(measurement, NULL, error);
    bool ok = sets && (!exports.csv || write_csv(sets, exports.csv, error)) &&
              (!exports.ministat || write_ministat(sets, exports.ministat, error));
    json_decref(sets);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Reading. */

static json_t *member_or_new(json_t *object, const char *key, json_t *fresh)
{
    if (json_object_get(object, key))
        json_decref(fresh);
    else
        json_object_set_new(object, key, fresh);
    return json_object_get(object, key);
}

/* Makes the rows of our own CSV into a report again, with a part for each benchmark. */
static json_t *gather_rows(const json_t *rows)
{
    json_t *report = json_object(), *known = json_object(), *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        const char *name = field_text(row, csv_titles[CSV_BENCHMARK]);
        json_t *part =
            member_or_new(report, name, json_pack("{s:s, s:[]}", "benchmark", name, "results"));
        json_t *names = json_pack("{s:s, s:s, s:s, s:s}", "part", name, "map",
                                  field_text(row, csv_titles[CSV_MAP]), "backend",
                                  field_text(row, csv_titles[CSV_BACKEND]), "scenario",
                                  field_text(row, csv_titles[CSV_CASE]));
        char *key = json_dumps(names, 0);
        if (!json_object_get(known, key))
            json_array_append(json_object_get(part, "results"), names);
        field_append(member_or_new(known, key, names), field_text(row, csv_titles[CSV_FIGURE]),
                     field_number(row, "value"));
        free(key);
    }
    json_decref(known);
    return report;
}

static json_t *plain_set(const json_t *sheet)
{
    json_t *set = json_object(), *row;
    size_t i;
    json_array_foreach (json_object_get(sheet, "rows"), i, row)
        field_append(set, "samples", field_number(row, "value"));
    return json_pack("{s:[o], s:b}", "sets", set, "has_column", field_flag(sheet, "has_column"));
}

/* If some sets have the figure that is wanted, it leaves out the others and returns true. */
static bool keep_wanted(json_t *sets, const char *wanted)
{
    json_t *kept = json_array(), *set;
    size_t i;
    json_array_foreach (sets, i, set)
        if (wanted && strcmp(field_text(set, "series"), wanted) == 0)
            json_array_append(kept, set);
    bool has_any = json_array_size(kept) > 0 && json_array_clear(sets) == 0 &&
                   json_array_extend(sets, kept) == 0;
    json_decref(kept);
    return has_any;
}

/* Takes over `measurement`. */
static json_t *file_of(const char *path, json_t *measurement, const char *wanted,
                       struct fb_error *error)
{
    struct fb_error cause;
    json_t *sets = sets_of(measurement, wanted, &cause);
    bool ok = json_array_size(sets) > 0 ||
              fb_fail(error, FB_INVALID, "%s: %s", path,
                      !sets ? cause.message
                      : *field_text(measurement, "benchmark")
                          ? "it has no raw samples; run that benchmark again with this release"
                          : "it has no `results` with samples; save it with a benchmark's --json, "
                            "or with hyperfine's --export-json");
    return keep_json_if(ok, json_pack("{s:b, s:o?, s:o?}", "has_column", keep_wanted(sets, wanted),
                                      "sets", sets, "measurement", measurement));
}

static json_t *read_text(const char *path, char *text, struct column_choice choice,
                         struct fb_error *error)
{
    /* A header may be a unit such as [ms]. */
    const char *start = text + strspn(text, " \t\r\n");
    if (*start == '{' || (*start == '[' && strchr("{[]\"-0123456789 \t\r\n", start[1]))) {
        json_error_t fault;
        json_t *measurement = json_loads(text, 0, &fault);
        if (measurement)
            return file_of(path, measurement, choice.column, error);
        fb_fail(error, FB_INVALID, "%s:%d: bad JSON: %s", path, fault.line, fault.text);
        return NULL;
    }
    json_t *sheet = spreadsheet_read(path, text, choice, error);
    json_t *file =
        !sheet ? NULL
        : field_flag(sheet, "is_ours")
            ? file_of(path, gather_rows(json_object_get(sheet, "rows")), choice.column, error)
            : plain_set(sheet);
    json_decref(sheet);
    return file;
}

json_t *sample_file_read(const char *path, struct column_choice choice, struct fb_error *error)
{
    struct fb_buffer text = {0};
    json_t *file =
               input_read(path, &text, error) ? read_text(path, text.data, choice, error) : NULL,
           *set;
    fb_buffer_free(&text);
    struct fb_buffer label = {0};
    fb_buffer_puts(&label, path);
    if (choice.column && field_flag(file, "has_column"))
        fb_buffer_printf(&label, ", %s", choice.column);
    size_t i;
    json_array_foreach (json_object_get(file, "sets"), i, set)
        json_object_set_new(set, "label", json_text(fb_buffer_text(&label), MASK_CONTROLS));
    fb_buffer_free(&label);
    return file;
}
