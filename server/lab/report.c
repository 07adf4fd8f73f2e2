/* The results of a benchmark: gathered as JSON, and printed as that or as a table. */
#include "server/lab/bench.h"

#include "common/base/util.h"
#include "server/base/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_t *processor_name(void)
{
    struct fb_buffer text = {0};
    struct fb_error ignored;
    system_read_file("/proc/cpuinfo", &text, 16 * MIB, &ignored);
    const char *line = strstr(fb_buffer_text(&text), "model name");
    const char *name = line ? strstr(line, ": ") : NULL;
    json_t *result =
        name ? json_stringn(name + 2, strcspn(name + 2, "\n")) : json_string("unknown");
    fb_buffer_free(&text);
    return result;
}

json_t *bench_report(const char *name)
{
    struct utsname system = {0};
    uname(&system);
    return json_pack("{s:s, s:{s:o?, s:i, s:s, s:s}, s:[]}", "benchmark", name, "machine",
                     "processor", processor_name(), "cores", (int)sysconf(_SC_NPROCESSORS_ONLN),
                     "kernel", system.release, "calloc_provider", fb_calloc_provider(), "results");
}

void bench_add_result(json_t *report, json_t *result)
{
    json_array_append_new(json_object_get(report, "results"), result);
}

json_t *bench_keep_if(bool ok, json_t *json)
{
    if (!ok)
        json_decref(json);
    return ok ? json : NULL;
}

void bench_print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

void bench_print_machine(const json_t *report)
{
    const json_t *machine = json_object_get(report, "machine");
    printf("%s, %.0f cores; calloc() is from %s\n",
           json_string_value(json_object_get(machine, "processor")), bench_number(machine, "cores"),
           json_string_value(json_object_get(machine, "calloc_provider")));
}

bool bench_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

double bench_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

const char *bench_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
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

json_t *bench_sorted(const json_t *list, const char *key)
{
    size_t count = json_array_size(list), i;
    struct keyed *entries = calloc(count + 1, sizeof *entries);
    if (!entries)
        return NULL;
    json_t *object, *sorted = json_array();
    json_array_foreach (list, i, object)
        entries[i] = (struct keyed){bench_number(object, key), object};
    qsort(entries, count, sizeof *entries, descending);
    for (i = 0; i < count; i++)
        json_array_append(sorted, entries[i].object);
    free(entries);
    return sorted;
}

void bench_append(json_t *object, const char *key, double value)
{
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), json_real(value));
}

struct summary bench_summarise(const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    size_t count = json_array_size(list);
    double *values = count > 0 ? calloc(count, sizeof *values) : NULL;
    if (!values)
        return (struct summary){.n = 1};
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    struct summary summary = stats_summarise(values, count);
    free(values);
    return summary;
}

void bench_progress(const char *format, ...)
{
    if (!isatty(STDERR_FILENO))
        return;
    va_list arguments;
    va_start(arguments, format);
    fputs("\r\x1b[K", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
}

void bench_note(const char *format, ...)
{
    /* So that the note follows the table when both go to one log. */
    fflush(stdout);
    bench_progress("%s", "");
    va_list arguments;
    va_start(arguments, format);
    fputs("firebreak: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
}

bool bench_deliver(const struct bench *bench, json_t *report, bool ok,
                   void (*print_table)(const json_t *report))
{
    bench_progress("%s", "");
    if (ok && bench->as_json)
        bench_print_json(json_incref(report));
    else if (ok)
        print_table(report);
    json_decref(report);
    return ok;
}
