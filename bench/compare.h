/* compare.h - two files of samples against each other. saved.h says what the files may be. */
#ifndef BENCH_COMPARE_H
#define BENCH_COMPARE_H

#include "bench/bench.h"

/* Prints a comparison for each thing that both measured. Files with nothing in common, like files
 * that cannot be read, fail with FB_INVALID. */
bool bench_compare(const struct bench *bench, const char *baseline_path, const char *other_path,
                   struct fb_error *error);

#endif
