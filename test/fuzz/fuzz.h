/* fuzz.h - what the libFuzzer targets share. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include "common/format/format.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) REQUIRE_THAT(condition, #condition)
#define REQUIRE_THAT(condition, message)                                         \
    do {                                                                         \
        if (!(condition)) {                                                      \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, message); \
            abort();                                                             \
        }                                                                        \
    } while (0)

/* A context for reading with the bundled world's archetypes. It lasts as long as the process. */
struct read_context fuzz_context(void);

/* A file that holds these bytes, open at its start. It is good until the next call. */
int fuzz_file(const void *data, size_t size);

/* Requires that a failure names its line, and that nothing is left allocated. */
void fuzz_require_clean(const struct read_context *context, bool succeeded);

/* Requires valid UTF-8 that has no control characters other than those in `allowed`. */
void fuzz_require_text(const char *text, size_t size, const char *allowed);

/* Cuts the next line off `input`, with its newline if it has one. Returns false at the end. */
bool fuzz_next_line(struct span *input, struct span *line);
bool fuzz_begins_with(struct span text, const char *start);

/* The bundled world, and the tiny one in test/fuzz/world. Both last as long as the process. Their
 * paths are relative, so the fuzzers run from the top of the source tree. */
const struct fb_folder *fuzz_folder(void);
const struct fb_folder *fuzz_tiny_folder(void);

/* A new folder under $TMPDIR, which is removed when the process exits. Call it only once. */
const char *fuzz_temporary_folder(void);
void fuzz_remove_tree(const char *path);

#endif
