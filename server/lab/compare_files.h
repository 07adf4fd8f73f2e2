/* compare_files.h - two files of samples against each other. sample_file.h says what the files may
 * be. */
#ifndef SERVER_LAB_COMPARE_FILES_H
#define SERVER_LAB_COMPARE_FILES_H

#include "server/lab/bench.h"

/* Prints a comparison for each thing that both measured. Files with nothing in common, like files
 * that cannot be read, fail with FB_INVALID. */
bool bench_compare(const struct bench *bench, const char *baseline_path, const char *other_path,
                   struct fb_error *error);

#endif
