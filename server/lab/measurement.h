/* measurement.h - what one run of a benchmark found, as the JSON object that --json prints.
 * A measurement names the benchmark and the machine, and has a list of `results`. */
#ifndef SERVER_LAB_MEASUREMENT_H
#define SERVER_LAB_MEASUREMENT_H

#include "server/lab/bench.h"

/* Returns a measurement with no results, for the caller to free. */
json_t *measurement_new(const char *name);

/* The measurement takes the result. */
void measurement_add_result(json_t *measurement, json_t *result);

/* If `ok`, prints the measurement as JSON or through `print_table`, as the user asked. Either way
 * it frees the measurement and returns `ok`. */
bool measurement_deliver(const struct bench *bench, json_t *measurement, bool ok,
                         void (*print_table)(const json_t *measurement));

/* The percentage of the growth in memory, from `start` to `peak`, that came back. */
double measurement_returned(double start, double peak, double after);

/* Prints `json` on one line, and frees it. */
void measurement_print_json(json_t *json);

/* Prints the processor, and which library provides calloc(). */
void measurement_print_machine(const json_t *measurement);

#endif
