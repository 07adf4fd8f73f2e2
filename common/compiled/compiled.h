/* compiled.h - compiling a map's file, and loading a map from the result. Any thread. layout.h has
 * the format, and common/source/cache.h says where copies are kept. */
#ifndef COMMON_COMPILED_COMPILED_H
#define COMMON_COMPILED_COMPILED_H

#include "common/compiled/blocks.h"

/* Parses `file` and appends its compiled form to `out`, whose length must be a multiple of four.
 * The file's warnings go into the compiled form, and not to the context. Sets `*source_hash` on
 * success. */
bool fbi_compile_map(const struct read_context *context, const char *path, int file,
                     struct fb_buffer *out, uint64_t *source_hash);

/* Gives the same map and warnings as fbi_read_map() would for `path`, except that `source_hash` is
 * not set. `path` need not be the path that was compiled. If the input is not a compiled map or
 * memory runs out, it returns NULL with nothing allocated, no warning given and no error set. */
struct map *fbi_read_compiled(const struct read_context *context, const char *path,
                              struct blocks *input);

/* A hash of all that a compiled map depends on beside its file: archetypes, artifacts and this
 * program. */
uint64_t fbi_compiled_fingerprint(const struct fb_archetypes *archetypes);

#endif
