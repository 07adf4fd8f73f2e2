/* The host benchmark: running its processes, and comparing them. */
#include "server/lab/host.h"

#include "common/base/util.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/progress.h"

/* Appends each figure of a new sample to its list in `result`. A NULL backend is the free list. */
static bool take_sample(struct bench *bench, const struct fb_backend *backend, long maps,
                        json_t *measurement, json_t *result, struct fb_error *error)
{
    char count[24], state[PATH_MAX];
    snprintf(count, sizeof count, "%ld", maps);
    const char *const arguments[] = {
        "bench", "host", "--sample", "--maps", count, backend ? NULL : "--free-list", NULL};
    json_t *sample =
        bench_scratch(bench, state, error)
            ? bench_spawn(bench, arguments, backend ? backend : bench->config.backend, state, error)
            : NULL;
    if (!sample)
        return false;
    json_object_update(measurement, json_object_get(sample, "work"));
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(sample, "figures"), key, value)
        field_append(result, key, json_number_value(value));
    json_decref(sample);
    return true;
}

static double median(const json_t *result, const char *key)
{
    return field_summarise(result, key).median;
}

static void print_table(const json_t *measurement)
{
    static const struct {
        const char *title, *key;
    } times[] = {
        {"open", "open_us"},           {"first load", "first_load_us"},
        {"all loads", "loads_us"},     {"swap-out", "swap_out_us"},
        {"tick ends", "end_ticks_us"}, {"longest end", "longest_end_tick_us"},
        {"total", "total_us"},
    };
    printf("The example host, with %.0f maps from %s and %.0f objects of %.0f bytes; medians of "
           "%.0f\n",
           field_number(measurement, "maps"), field_text(measurement, "map"),
           field_number(measurement, "objects"), field_number(measurement, "size"),
           field_number(measurement, "runs"));
    measurement_print_machine(measurement);

    const json_t *results = json_object_get(measurement, "results"), *result;
    size_t i;
    printf("\n%-12s", "milliseconds");
    for (size_t column = 0; column < COUNT_OF(times); column++)
        printf(" %11s", times[column].title);
    json_array_foreach (results, i, result) {
        printf("\n%-12s", field_text(result, "backend"));
        for (size_t column = 0; column < COUNT_OF(times); column++)
            printf(" %11.3f", median(result, times[column].key) / 1e3);
    }
    puts("\n(total is open, all loads, swap-out and the ends of all ticks)");

    printf("\n%-12s %11s %11s %11s %11s\n", "RSS in MiB", "start", "peak", "after", "returned");
    json_array_foreach (results, i, result)
        printf("%-12s %11.1f %11.1f %11.1f %10.0f%%\n", field_text(result, "backend"),
               median(result, "start_bytes") / (double)MIB,
               median(result, "peak_bytes") / (double)MIB,
               median(result, "after_bytes") / (double)MIB, median(result, "returned_percent"));
}

json_t *host_measure(struct bench *bench, const struct host_plan *plan, struct fb_error *error)
{
    /* A bad world is the user's mistake, and should not be reported as a failed sample. */
    struct fb_folder *folder = config_open_folder(&bench->config, NULL, error);
    bool ok = folder != NULL;
    fb_folder_close(folder);

    json_t *measurement = measurement_new("host");
    json_object_set_new(measurement, "runs", json_integer(plan->runs));
    for (long run = 0; ok && run < plan->runs; run++)
        for (size_t i = 0; ok && i <= bench->backend_count; i++) {
            const struct fb_backend *backend = i > 0 ? bench->backends[i - 1] : NULL;
            const char *name = backend ? backend->name : "free list";
            if (run == 0)
                measurement_add_result(measurement, json_pack("{s:s}", "backend", name));
            progress_show("%s: run %ld of %ld", name, run + 1, plan->runs);
            ok = take_sample(bench, backend, plan->maps, measurement,
                             json_array_get(json_object_get(measurement, "results"), i), error);
        }
    return keep_json_if(ok, measurement);
}

bool bench_host(struct bench *bench, const struct host_plan *plan, struct fb_error *error)
{
    json_t *measurement = host_measure(bench, plan, error);
    return measurement_deliver(bench, measurement, measurement != NULL, print_table);
}
