/* source.h - where a map's first state comes from: its file, or a source that the host added.
 * A source never changes, so any thread may use it. */
#ifndef COMMON_SOURCE_SOURCE_H
#define COMMON_SOURCE_SOURCE_H

#include "common/format/format.h"

#include <limits.h>

/* All that a map's first state may depend on. Paths are resolved map paths. */
struct map_request {
    const char *path;
    const char *original;   /* The map to make. It differs from `path` only for a private copy. */
    const char *parameters; /* A level's, or NULL. */
    uint64_t seed;          /* Whatever uses it sets the map's `used_seed`. */
};

/* Each kind of source embeds this. */
struct source {
    bool (*has)(const struct source *source, const char *path);

    /* Returns the map with its `source_hash` set but no tails yet, or NULL with nothing left
     * allocated. It first writes what messages should call the map to `name`, which is where
     * `context->name` points. */
    struct map *(*make)(const struct source *source, const struct map_request *request,
                        char name[PATH_MAX], const struct read_context *context);
};

#endif
