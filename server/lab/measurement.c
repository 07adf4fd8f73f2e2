#include "server/lab/measurement.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/lab/json_fields.h"
#include "server/lab/progress.h"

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

json_t *measurement_new(const char *name)
{
    struct utsname system = {0};
    uname(&system);
    return json_pack("{s:s, s:{s:o?, s:i, s:s, s:s}, s:[]}", "benchmark", name, "machine",
                     "processor", processor_name(), "cores", (int)sysconf(_SC_NPROCESSORS_ONLN),
                     "kernel", system.release, "calloc_provider", fb_calloc_provider(), "results");
}

void measurement_add_result(json_t *measurement, json_t *result)
{
    json_array_append_new(json_object_get(measurement, "results"), result);
}

double measurement_returned(double start, double peak, double after)
{
    return peak > start ? 100 * (peak - after) / (peak - start) : 100;
}

void measurement_print_json(json_t *json)
{
    json_dumpf(json, stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

void measurement_print_machine(const json_t *measurement)
{
    const json_t *machine = json_object_get(measurement, "machine");
    printf("%s, %.0f cores; calloc() is from %s\n",
           json_string_value(json_object_get(machine, "processor")), field_number(machine, "cores"),
           json_string_value(json_object_get(machine, "calloc_provider")));
}

bool measurement_deliver(const struct bench *bench, json_t *measurement, bool ok,
                         void (*print_table)(const json_t *measurement))
{
    progress_show("%s", "");
    if (ok && bench->as_json)
        measurement_print_json(json_incref(measurement));
    else if (ok)
        print_table(measurement);
    json_decref(measurement);
    return ok;
}
