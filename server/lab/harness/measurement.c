/* Measurements: making them, reading their fields, and printing them as JSON or as tables. */
#include "server/lab/harness/harness.h"

#include "common/base/file.h"
#include "common/base/util.h"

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

void result_append_name(struct fb_buffer *out, const json_t *result)
{
    fb_buffer_puts(out, field_text(result, *field_text(result, "label") ? "label" : "backend"));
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

struct sample_summary field_summarise(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    size_t count = json_array_size(list);
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return (struct sample_summary){.n = 1};
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    struct sample_summary summary = stats_summarise(values, count);
    free(values);
    return summary;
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

static struct short_text read_cell(const json_t *row, const struct column *column)
{
    const char *key = column->key, *dot = strchr(key, '.');
    if (dot)
        row = json_object_get(row, fbi_short_text("%.*s", (int)(dot - key), key).text);
    return column->cell(row, dot ? dot + 1 : key, column->decimals);
}

void table_print(const json_t *rows, const struct column *columns)
{
    for (size_t line = 0; line <= json_array_size(rows); line++)
        for (const struct column *column = columns; column->title; column++)
            printf("%*s%c", column->width,
                   line == 0 ? column->title
                             : read_cell(json_array_get(rows, line - 1), column).text,
                   column[1].title ? ' ' : '\n');
}
