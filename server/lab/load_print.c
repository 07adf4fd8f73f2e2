/* The latency test's report, as text. */
#include "server/lab/load.h"

#include "common/base/util.h"
#include "server/lab/comparison.h"
#include "server/lab/plot.h"

/* Of a whole world's maps. The JSON ranks them all. */
enum { SLOWEST_SHOWN = 20 };

/* The results for one entry of the ranking, in a list that the caller frees. */
static json_t *results_of(const json_t *report, const json_t *entry)
{
    json_t *results = json_array();
    size_t first = (size_t)bench_number(entry, "first_result");
    for (size_t i = 0; i < (size_t)bench_number(report, "contenders"); i++)
        json_array_append(results, json_array_get(json_object_get(report, "results"), first + i));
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
        printf("\n%-15s", bench_text(named, "phase"));
        for (size_t i = 0; i < count; i++) {
            const json_t *phase = json_array_get(phases_of(results, i), row);
            printf(" %11.1f %6.0f", bench_number(phase, "us"), bench_number(phase, "page_faults"));
        }
    }
    printf("\n%-15s", "whole request");
    for (size_t i = 0; i < count; i++)
        printf(" %11.1f %6.0f", bench_summarise(json_array_get(results, i), "request_us").median,
               bench_summarise(json_array_get(results, i), "page_faults").median);
    puts("\n(Phases are from a separate, profiled load. The request is the timed loads' median,\n"
         "with the hand-over between threads.)");
}

static void print_map(const json_t *report, const json_t *entry)
{
    json_t *results = results_of(report, entry);
    printf("\n%s%s%s%s: %.0f objects, in microseconds\n", bench_text(entry, "map"),
           bench_flag(report, "neighbours") ? " and its neighbours" : "",
           bench_flag(report, "from_store") ? ", from the store" : "",
           bench_flag(report, "after_release") ? ", after a release" : "",
           bench_number(json_array_get(results, 0), "objects"));
    comparison_print(results, &microsecond_keys);
    print_phases(results);
    json_decref(results);
}

static void print_rank(const json_t *report, const json_t *entry, size_t rank)
{
    json_t *results = results_of(report, entry), *result;
    json_t *phases = bench_sorted(phases_of(results, 0), "us");
    size_t i;
    printf("%4zu", rank);
    json_array_foreach (results, i, result)
        printf(" %10.1f", bench_number(result, "median_us"));
    result = json_array_get(results, 0);
    printf(" %8.0f %7.0f  %-14s  %s\n", bench_number(result, "objects"),
           bench_summarise(result, "page_faults").median,
           bench_text(json_array_get(phases, 0), "phase"), bench_text(entry, "map"));
    json_decref(phases);
    json_decref(results);
}

static void print_ranking(const json_t *report, size_t shown)
{
    const json_t *ranking = json_object_get(report, "ranking"),
                 *results = json_object_get(report, "results");
    printf("\nThe slowest %zu of %zu maps on %s; medians, in microseconds\nrank", shown,
           json_array_size(ranking), bench_text(json_array_get(results, 0), "label"));
    for (size_t i = 0; i < (size_t)bench_number(report, "contenders"); i++)
        printf(" %c %8s", plot_symbol(i), bench_text(json_array_get(results, i), "backend"));
    printf(" %8s %7s  %-14s  %s\n", "objects", "faults", "longest phase", "map");
    for (size_t i = 0; i < shown; i++)
        print_rank(report, json_array_get(ranking, i), i + 1);
}

void load_print(const json_t *report)
{
    const json_t *ranking = json_object_get(report, "ranking");
    size_t maps = json_array_size(ranking);
    size_t skipped = json_array_size(json_object_get(report, "skipped"));
    bool all = bench_flag(report, "all");
    bench_print_machine(report);
    for (size_t i = 0; i < (all ? 1 : maps); i++)
        print_map(report, json_array_get(ranking, i));
    if (maps > 1)
        print_ranking(report, all ? MIN(maps, SLOWEST_SHOWN) : maps);
    if (skipped > 0)
        printf("Maps skipped, as they do not load: %zu\n", skipped);
}
