/* The latency test's measurement, as tables and plots for a terminal. */
#include "server/lab/load.h"

#include "common/base/util.h"
#include "server/lab/json_fields.h"
#include "server/lab/measurement.h"
#include "server/lab/plot.h"
#include "server/lab/sample_sets.h"

/* The most maps that the printed ranking lists. The JSON ranks them all. */
enum { SLOWEST_SHOWN = 20 };

/* The results for one entry of the ranking, in a list that the caller frees. */
static json_t *results_of(const json_t *measurement, const json_t *entry)
{
    json_t *results = json_array();
    size_t first = (size_t)field_number(entry, "first_result");
    for (size_t i = 0; i < (size_t)field_number(measurement, "contenders"); i++)
        json_array_append(results,
                          json_array_get(json_object_get(measurement, "results"), first + i));
    return results;
}

static const json_t *phases_of(const json_t *results, size_t contender)
{
    return json_object_get(json_array_get(results, contender), "phases");
}

static void print_phases(const json_t *results)
{
    size_t count = json_array_size(results), row;
    printf("\n%-15s", "phase");
    for (size_t i = 0; i < count; i++)
        printf(" %8c us %6s", plot_symbol(i), "faults");
    const json_t *named;
    json_array_foreach (phases_of(results, 0), row, named) {
        printf("\n%-15s", field_text(named, "phase"));
        for (size_t i = 0; i < count; i++) {
            const json_t *phase = json_array_get(phases_of(results, i), row);
            printf(" %11.1f %6.0f", field_number(phase, "us"), field_number(phase, "page_faults"));
        }
    }
    printf("\n%-15s", "whole request");
    for (size_t i = 0; i < count; i++)
        printf(" %11.1f %6.0f", field_summarise(json_array_get(results, i), "request_us").median,
               field_summarise(json_array_get(results, i), "page_faults").median);
    puts("\n(Phases are from a separate, profiled load. The request is the timed loads' median,\n"
         "with the hand-over between threads.)");
}

static void print_map(const json_t *measurement, const json_t *entry)
{
    json_t *results = results_of(measurement, entry);
    printf("\n%s%s%s%s%s%s: %.0f objects, in microseconds\n", field_text(entry, "map"),
           field_flag(measurement, "neighbours") ? " and its neighbours" : "",
           field_flag(measurement, "from_store") || field_flag(measurement, "state")
               ? ", from the store"
               : "",
           field_flag(measurement, "after_release") ? ", after a release" : "",
           field_flag(measurement, "compiled") ? ", compiled" : "",
           field_flag(measurement, "cold") ? ", cold" : "",
           field_number(json_array_get(results, 0), "objects"));
    sample_sets_print(results, &microsecond_keys);
    print_phases(results);
    json_decref(results);
}

static void print_rank(const json_t *measurement, const json_t *entry, size_t rank)
{
    json_t *results = results_of(measurement, entry), *result;
    json_t *phases = sorted_by_field(phases_of(results, 0), "us");
    size_t i;
    printf("%4zu", rank);
    json_array_foreach (results, i, result)
        printf(" %10.1f", field_number(result, "median_us"));
    result = json_array_get(results, 0);
    printf(" %8.0f %7.0f  %-14s  %s\n", field_number(result, "objects"),
           field_summarise(result, "page_faults").median,
           field_text(json_array_get(phases, 0), "phase"), field_text(entry, "map"));
    json_decref(phases);
    json_decref(results);
}

static void print_ranking(const json_t *measurement, size_t shown)
{
    const json_t *ranking = json_object_get(measurement, "ranking"),
                 *results = json_object_get(measurement, "results");
    printf("\nThe slowest %zu of %zu maps on %s; medians, in microseconds\nrank", shown,
           json_array_size(ranking), field_text(json_array_get(results, 0), "label"));
    for (size_t i = 0; i < (size_t)field_number(measurement, "contenders"); i++)
        printf(" %c %8s", plot_symbol(i), field_text(json_array_get(results, i), "backend"));
    printf(" %8s %7s  %-14s  %s\n", "objects", "faults", "longest phase", "map");
    for (size_t i = 0; i < shown; i++)
        print_rank(measurement, json_array_get(ranking, i), i + 1);
}

void load_print(const json_t *measurement)
{
    const json_t *ranking = json_object_get(measurement, "ranking");
    size_t maps = json_array_size(ranking);
    size_t skipped = json_array_size(json_object_get(measurement, "skipped"));
    bool all = field_flag(measurement, "all");
    measurement_print_machine(measurement);
    for (size_t i = 0; i < (all ? 1 : maps); i++)
        print_map(measurement, json_array_get(ranking, i));
    if (maps > 1)
        print_ranking(measurement, all ? MIN(maps, SLOWEST_SHOWN) : maps);
    if (skipped > 0)
        printf("Maps skipped, as they do not load: %zu\n", skipped);
}
