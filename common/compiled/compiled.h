/* compiled.h - compiling a map's file, and loading a map from the result. Any thread. layout.h has
 * the format, and common/source/cache.h says where copies are kept. */
#ifndef COMMON_COMPILED_COMPILED_H
#define COMMON_COMPILED_COMPILED_H

#include "common/compiled/blocks.h"
#include "common/map/listing.h"

/* A map that is half compiled. Making it is the least that must be done before the map changes, and
 * it borrows nothing, so another thread can finish it later. */
struct draft {
    struct fb_buffer content; /* The compiled form, as far as its kinds. */
    struct fb_buffer warnings;
    struct listing listing; /* Its kinds are not to be read. */
    uint32_t *numbers;      /* The compiled form's number for each kind of the listing. */
    int width, height;
};

/* Returns what fbi_read_map() does, and drafts the map. `draft` is all zeroes, except that
 * `content` may have a multiple of four bytes to go in front. The caller frees it, even after a
 * failure. If memory runs out for the draft alone, the map is returned and fbi_draft_finish() will
 * fail. */
struct map *fbi_read_and_draft(const struct read_context *context, const char *path, int file,
                               struct draft *draft);

/* Completes `draft->content`. Returns false if memory ran out. */
bool fbi_draft_finish(struct draft *draft);

void fbi_draft_free(struct draft *draft);

/* Gives the same map and warnings as fbi_read_map() would for `path`, except that `source_hash` is
 * not set. `path` need not be the path that was compiled. If the input is not a compiled map or
 * memory runs out, it returns NULL with nothing allocated, no warning given and no error set. */
struct map *fbi_read_compiled(const struct read_context *context, const char *path,
                              struct blocks *input);

/* A hash of all that a compiled map depends on beside its file: archetypes, artifacts and this
 * program. */
uint64_t fbi_compiled_fingerprint(const struct fb_archetypes *archetypes);

#endif
