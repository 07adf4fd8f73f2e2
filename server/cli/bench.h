/* bench.h - the options that the benchmarks share. */
#ifndef SERVER_CLI_BENCH_H
#define SERVER_CLI_BENCH_H

#include "server/cli/cli.h"
#include "server/lab/bench.h"

/* clang-format off */
#define BENCH_JSON_OPTION {"json", NULL, "print the results as JSON"}
#define BENCH_OPTIONS(backend_default)                                                           \
    {"backend", "NAME", "measure this backend; may be repeated (default: " backend_default ")"}, \
    BENCH_JSON_OPTION
/* clang-format on */

enum default_backends { ALL_BACKENDS, CONFIGURED_BACKEND };

/* Sets a benchmark up from its invocation. Tear it down with bench_close() even if this fails. */
bool bench_from_invocation(struct bench *bench, struct invocation *invocation,
                           enum default_backends backends, struct fb_error *error);

/* Closes the benchmark, and prints the error unless it `succeeded`. */
enum exit_status bench_conclude(struct bench *bench, bool succeeded, const struct fb_error *error);

#endif
