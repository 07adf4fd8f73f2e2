/* fuzz.h - what the libFuzzer targets share. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include "common/format/format.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition)                                                          \
    do {                                                                            \
        if (!(condition)) {                                                         \
            fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition); \
            abort();                                                                \
        }                                                                           \
    } while (0)

/* A context for reading with the bundled world's archetypes. It lasts as long as the process. */
struct read_context fuzz_context(void);

/* A file that holds these bytes, open at its start. It is good until the next call. */
int fuzz_file(const void *data, size_t size);

/* Requires that a failure names its line, and that nothing is left allocated. */
void fuzz_require_clean(const struct read_context *context, bool succeeded);

/* The bundled world, so the fuzzers run from the top of the source tree. */
const struct fb_folder *fuzz_folder(void);

#endif
