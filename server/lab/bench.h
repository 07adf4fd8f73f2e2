/* bench.h - what every benchmark has: a config, backends to compare, a scratch folder, and a way to
 * run itself in a fresh process. No benchmark changes the configured state folder. */
#ifndef SERVER_LAB_BENCH_H
#define SERVER_LAB_BENCH_H

#include <firebreak/backend.h>
#include <firebreak/site.h>

#include "server/config/config.h"

#include <jansson.h>

enum { BENCH_MAX_BACKENDS = 16 };

struct bench {
    struct config config;
    const struct config_source *source;
    const struct fb_backend *backends[BENCH_MAX_BACKENDS];
    size_t backend_count;
    bool as_json;
    char scratch[PATH_MAX - 64]; /* Empty until bench_scratch() has made it. */
    unsigned scratch_names;
};

/* Removes the scratch folder. */
void bench_close(struct bench *bench);

/* Sets `path` to a name within the scratch folder that has not been used. */
bool bench_scratch(struct bench *bench, char path[PATH_MAX], struct fb_error *error);

/* Runs this program with `arguments`, which begin with the two words of a subcommand and end in
 * NULL, and with the same config but for the backend and the state folder. Returns the JSON that it
 * printed, or NULL on failure. */
json_t *bench_spawn(const struct bench *bench, const char *const *arguments,
                    const struct fb_backend *backend, const char *state, struct fb_error *error);

#endif
