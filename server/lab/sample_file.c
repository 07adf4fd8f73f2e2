#include "server/lab/sample_file.h"

#include "common/base/util.h"
#include "server/base/json.h"
#include "server/base/system.h"
#include "server/lab/json_fields.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\r"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Far beyond any measurement, and small enough that sums of squares cannot overflow. */
#define LARGEST_SAMPLE 1e100

/* Where `bench load`, `bench storm`, `bench alloc` and `bench host` keep their samples. */
static const struct series {
    const char *key, *unit;
} all_series[] = {
    {"samples_us", "us"}, {"pass_cpu_us", "us"}, {"ns_per_object", "ns"}, {"loads_us", "us"}};

static bool is_sample(double value)
{
    return fabs(value) <= LARGEST_SAMPLE;
}

static json_t *add_set(json_t *file, const char *path)
{
    json_t *set = json_pack("{s:o}", "label", json_text(path, MASK_CONTROLS));
    return json_array_append_new(json_object_get(file, "sets"), set) == 0 ? set : NULL;
}

static bool read_numbers(json_t *file, const char *path, char *text, struct fb_error *error)
{
    json_t *set = add_set(file, path);
    unsigned number = 1;
    for (char *line; (line = strsep(&text, "\n")); number++) {
        line += strspn(line, BLANKS);
        size_t length = strcspn(line, "#");
        while (length > 0 && strchr(BLANKS, line[length - 1]))
            length--;
        if (length == 0)
            continue;
        line[length] = '\0';
        char *end;
        double value = strtod(line, &end);
        if (*end)
            return fb_fail(error, FB_INVALID, "%s:%u: `%.40s` is not a number; expected one a line",
                           path, number, line);
        if (!is_sample(value))
            return fb_fail(error, FB_INVALID, "%s:%u: `%.40s` is not a number from %g to %g", path,
                           number, line, -LARGEST_SAMPLE, LARGEST_SAMPLE);
        field_append(set, "samples", value);
    }
    return json_object_get(set, "samples") ||
           fb_fail(error, FB_INVALID, "%s: there are no numbers in it", path);
}

static bool is_sample_list(const json_t *list)
{
    const json_t *value;
    size_t i;
    json_array_foreach (list, i, value)
        if (!json_is_number(value) || !is_sample(json_number_value(value)))
            return false;
    return json_array_size(list) > 0;
}

/* The name that tells a result apart from the other results for its map. */
static json_t *subject_of(const json_t *result)
{
    struct fb_buffer text = {0};
    fb_buffer_puts(&text, field_text(result, *field_text(result, "label") ? "label" : "backend"));
    if (*field_text(result, "scenario"))
        fb_buffer_printf(&text, ", %s", field_text(result, "scenario"));
    if (*field_text(result, "workload"))
        fb_buffer_printf(&text, ", %s, %.0f objects of %.0f bytes", field_text(result, "workload"),
                         field_number(result, "objects"), field_number(result, "size"));
    json_t *subject = json_text(fb_buffer_text(&text), MASK_CONTROLS);
    fb_buffer_free(&text);
    return subject;
}

static bool read_measurement(json_t *file, const char *path, const char *text,
                             struct fb_error *error)
{
    json_error_t fault;
    json_t *measurement = json_loads(text, 0, &fault);
    if (json_object_set_new(file, "measurement", measurement) != 0)
        return fb_fail(error, FB_INVALID, "%s:%d: bad JSON: %s", path, fault.line, fault.text);

    json_t *results = json_object_get(measurement, "results"), *result;
    json_array_extend(results, json_object_get(measurement, "singles"));
    const struct series *series = all_series, *end = all_series + COUNT_OF(all_series);
    while (series < end && !json_object_get(json_array_get(results, 0), series->key))
        series++;
    if (series == end)
        return fb_fail(error, FB_INVALID,
                       "%s: it has no `results` with samples; save it with --json from `bench "
                       "load`, `bench storm`, `bench alloc` or `bench host`",
                       path);

    json_object_update_new(file,
                           json_pack("{s:s, s:s}", "series", series->key, "unit", series->unit));
    size_t i;
    json_array_foreach (results, i, result) {
        json_t *samples = json_object_get(result, series->key);
        if (!is_sample_list(samples))
            return fb_fail(error, FB_INVALID, "%s: results[%zu].%s is not a list of numbers", path,
                           i, series->key);
        const char *map = field_text(*field_text(result, "map") ? result : measurement, "map");
        json_object_update_new(add_set(file, path),
                               json_pack("{s:o, s:o, s:O}", "map", json_text(map, MASK_CONTROLS),
                                         "subject", subject_of(result), "samples", samples));
    }
    return true;
}

static bool read_text(json_t *file, const char *path, struct fb_buffer *contents,
                      struct fb_error *error)
{
    if (strlen(fb_buffer_text(contents)) != contents->length)
        return fb_fail(error, FB_INVALID, "%s: it has NUL bytes; save it as UTF-8 text", path);
    if (strncmp(fb_buffer_text(contents), BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        fb_buffer_consume(contents, strlen(BYTE_ORDER_MARK));
    const char *text = fb_buffer_text(contents);
    char first = text[strspn(text, BLANKS "\n")];
    return first == '{' || first == '[' ? read_measurement(file, path, text, error)
                                        : read_numbers(file, path, contents->data, error);
}

json_t *sample_file_read(const char *path, struct fb_error *error)
{
    struct fb_buffer contents = {0};
    json_t *file = json_pack("{s:[]}", "sets");
    bool ok =
        fbi_read_file(path, &contents, 256 * MIB, error) && read_text(file, path, &contents, error);
    fb_buffer_free(&contents);
    if (!ok)
        error->status = FB_INVALID;
    return keep_json_if(ok, file);
}

json_t *sample_file_find(const json_t *file, const char *map, const char *subject)
{
    json_t *set;
    size_t i;
    json_array_foreach (json_object_get(file, "sets"), i, set) {
        const char *its_map = field_text(set, "map");
        if (strcmp(field_text(set, "subject"), subject) == 0 &&
            (!*map || !*its_map || strcmp(its_map, map) == 0))
            return set;
    }
    return NULL;
}
