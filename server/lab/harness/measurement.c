/* Measurements: making them, reading their fields, and printing them as JSON or as tables. */
#include "server/lab/harness/harness.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/json.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_t *processor_name(void)
{
    struct fb_buffer text = {0};
    struct fb_error ignored;
    fbi_read_file("/proc/cpuinfo", &text, 16 * MIB, &ignored);
    const char *line = strstr(fb_buffer_text(&text), "model name");
    const char *name = line ? strstr(line, ": ") : NULL;
    json_t *result =
        name ? json_stringn(name + 2, strcspn(name + 2, "\n")) : json_string("unknown");
    fb_buffer_free(&text);
    return result;
}

json_t *measurement_new(const char *benchmark, json_t *fields)
{
    struct utsname system = {0};
    uname(&system);
    json_t *measurement =
        json_pack("{s:s, s:{s:o?, s:i, s:s, s:s}, s:[]}", "benchmark", benchmark, "machine",
                  "processor", processor_name(), "cores", (int)sysconf(_SC_NPROCESSORS_ONLN),
                  "kernel", system.release, "calloc_provider", fb_calloc_provider(), "results");
    json_object_update_new(measurement, fields);
    return measurement;
}

void measurement_deliver(const struct bench *bench, const json_t *measurement,
                         print_function *print)
{
    if (print && !bench->as_json) {
        print(measurement);
        return;
    }
    json_dumpf(measurement, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
}

void measurement_print_machine(const json_t *measurement)
{
    const json_t *machine = json_object_get(measurement, "machine");
    printf("%s, %.0f cores; calloc() is from %s\n", field_text(machine, "processor"),
           field_number(machine, "cores"), field_text(machine, "calloc_provider"));
}

void notes_add(json_t *notes, const char *format, ...)
{
    struct fb_buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    fb_buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    json_array_append_new(notes, json_text(fb_buffer_text(&text), MASK_CONTROLS));
    fb_buffer_free(&text);
}

void paragraph_print(const char *text)
{
    enum { WIDTH = 79 };
    for (size_t length; *text; text += length + strspn(text + length, " ")) {
        const char *space = strlen(text) > WIDTH ? memrchr(text, ' ', WIDTH + 1) : NULL;
        length = space                  ? (size_t)(space - text)
                 : strlen(text) > WIDTH ? strcspn(text, " ")
                                        : strlen(text);
        printf("%.*s\n", (int)length, text);
    }
}

void notes_print(const json_t *measurement)
{
    const json_t *note;
    size_t i;
    json_array_foreach (json_object_get(measurement, "notes"), i, note) {
        json_t *text = json_sprintf("Note: %s", json_string_value(note));
        paragraph_print(text ? json_string_value(text) : "");
        json_decref(text);
    }
}

json_t *contender_label(const char *config_file, const struct fb_backend *backend)
{
    struct fb_buffer label = {0};
    if (config_file)
        fb_buffer_printf(&label, "%s (%s)", config_file, backend->name);
    else
        fb_buffer_puts(&label, backend->name);
    json_t *text = json_text(fb_buffer_text(&label), MASK_CONTROLS);
    fb_buffer_free(&label);
    return text;
}

const char *backend_short_name(const char *name)
{
    return fbi_config_names_library(name) ? basename(name) : name;
}

const char *result_contender(const json_t *result)
{
    return field_text(result, *field_text(result, "label")     ? "label"
                              : *field_text(result, "backend") ? "backend"
                                                               : "command");
}

void result_append_name(struct fb_buffer *out, const json_t *result)
{
    fb_buffer_puts(out, result_contender(result));
    if (json_object_get(result, "players"))
        fb_buffer_printf(out, ", %.0f players", field_number(result, "players"));
    if (*field_text(result, "release_after"))
        fb_buffer_printf(out, ", release after %s", field_text(result, "release_after"));
    if (*field_text(result, "setting"))
        fb_buffer_printf(out, ", %s %.0f", field_text(result, "setting"),
                         field_number(result, "value"));
    if (*field_text(result, "scenario"))
        fb_buffer_printf(out, ", %s", field_text(result, "scenario"));
    if (*field_text(result, "workload"))
        fb_buffer_printf(out, ", %s, %.0f objects of %.0f bytes", field_text(result, "workload"),
                         field_number(result, "objects"), field_number(result, "size"));
}

double percent_returned(double start, double peak, double after)
{
    return peak > start ? 100 * (peak - after) / (peak - start) : 100;
}

json_t *keep_json_if(bool ok, json_t *json)
{
    if (!ok)
        json_decref(json);
    return ok ? json : NULL;
}

bool field_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

double field_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *field_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

void field_append(json_t *object, const char *key, double value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), json_real(value));
}

/* Returns the numbers, each times `factor`, for the caller to free; or NULL if there are none. */
static double *field_values(const json_t *object, const char *key, double factor, size_t *count)
{
    const json_t *list = json_object_get(object, key);
    *count = json_array_size(list);
    double *values = *count > 0 ? calloc(*count, sizeof *values) : NULL;
    for (size_t i = 0; values && i < *count; i++)
        values[i] = factor * json_number_value(json_array_get(list, i));
    return values;
}

struct sample_summary field_summarise(const json_t *object, const char *key)
{
    size_t count;
    double *values = field_values(object, key, 1, &count);
    struct sample_summary summary =
        values ? stats_summarise(values, count) : (struct sample_summary){.n = 1};
    free(values);
    return summary;
}

struct rank_test field_rank_test(const json_t *baseline, const char *baseline_key, double factor,
                                 const json_t *other, const char *other_key)
{
    size_t before_count, after_count;
    double *before = field_values(baseline, baseline_key, factor, &before_count);
    double *after = field_values(other, other_key, 1, &after_count);
    struct rank_test test = before && after
                                ? stats_rank_test(before, before_count, after, after_count)
                                : (struct rank_test){.p = 1, .share_higher = 0.5};
    free(before);
    free(after);
    return test;
}

double field_median(const json_t *object, const char *key)
{
    return json_is_array(json_object_get(object, key)) ? field_summarise(object, key).median
                                                       : field_number(object, key);
}

struct keyed {
    double key;
    json_t *object;
};

static int descending(const void *left, const void *right)
{
    const struct keyed *a = left, *b = right;
    return (a->key < b->key) - (a->key > b->key);
}

json_t *sorted_by_field(const json_t *list, const char *key)
{
    size_t count = json_array_size(list), i;
    struct keyed *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    json_t *object, *sorted = json_array();
    json_array_foreach (list, i, object)
        entries[i] = (struct keyed){field_number(object, key), object};
    qsort(entries, count, sizeof *entries, descending);
    for (i = 0; i < count; i++)
        json_array_append(sorted, entries[i].object);
    free(entries);
    return sorted;
}

struct short_text cell_text(const json_t *row, const char *key, int decimals UNUSED)
{
    return fbi_short_text("%s", field_text(row, key));
}

struct short_text cell_backend(const json_t *row, const char *key, int decimals UNUSED)
{
    return fbi_short_text("%s", backend_short_name(field_text(row, key)));
}

struct short_text cell_max(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f", decimals, field_summarise(row, key).max);
}

struct short_text cell_number(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f", decimals, field_median(row, key));
}

struct short_text cell_percent(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f%%", decimals, field_median(row, key));
}

struct short_text cell_bytes(const json_t *row, const char *key, int decimals UNUSED)
{
    return fbi_text_bytes((size_t)field_median(row, key));
}

struct short_text cell_mebibytes(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f", decimals, field_median(row, key) / (double)MIB);
}

struct short_text cell_us_as_ms(const json_t *row, const char *key, int decimals)
{
    return fbi_short_text("%.*f", decimals, field_median(row, key) / 1e3);
}

/* Text may be longer than a short_text, so it is not copied into one. */
static const char *read_cell(const json_t *row, const struct column *column,
                             struct short_text *room)
{
    const char *key = column->key, *dot = strchr(key, '.');
    if (dot)
        row = json_object_get(row, fbi_short_text("%.*s", (int)(dot - key), key).text);
    key = dot ? dot + 1 : key;
    *room = column->cell(row, key, column->decimals);
    return column->cell == cell_text ? field_text(row, key) : room->text;
}

static int fitted_width(const json_t *rows, const struct column *column)
{
    struct short_text room;
    int width = abs(column->width);
    for (size_t i = 0; i < json_array_size(rows); i++)
        width = MAX(width, (int)strlen(read_cell(json_array_get(rows, i), column, &room)));
    return column->width < 0 ? -width : width;
}

void table_print(const json_t *rows, const struct column *columns)
{
    struct short_text room;
    for (size_t line = 0; line <= json_array_size(rows); line++)
        for (const struct column *column = columns; column->title; column++)
            printf("%*s%c", fitted_width(rows, column),
                   line == 0 ? column->title
                             : read_cell(json_array_get(rows, line - 1), column, &room),
                   column[1].title ? ' ' : '\n');
}
