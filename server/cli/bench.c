#include "server/cli/bench.h"

#include "common/base/util.h"
#include "server/config/value.h"

bool bench_from_invocation(struct bench *bench, struct invocation *invocation,
                           enum default_backends backends, struct fb_error *error)
{
    *bench = (struct bench){.config = invocation->config,
                            .source = &invocation->source,
                            .as_json = cli_flag(invocation, "json")};

    /* A benchmark's state is in its scratch folder, and so must its cache be. */
    if (bench->config.cache.place == CACHE_AT_PATH)
        bench->config.cache.place = CACHE_IN_STATE;

    const char *const *names;
    size_t count = cli_values(invocation, "backend", &names);
    for (; bench->backend_count < MIN(count, BENCH_MAX_BACKENDS); bench->backend_count++) {
        struct fb_error cause;
        if (!config_parse_value(&(struct config_rule){.type = CONFIG_BACKEND},
                                names[bench->backend_count], NULL,
                                &bench->backends[bench->backend_count], &cause))
            return fb_fail(error, FB_INVALID, "--backend: %s", cause.message);
    }

    bool configured =
        backends == CONFIGURED_BACKEND || config_is_overridden(&bench->config, "allocator.backend");
    if (count == 0 && configured)
        bench->backends[bench->backend_count++] = bench->config.backend;
    while (count == 0 && !configured && fb_backend_at(bench->backend_count)) {
        bench->backends[bench->backend_count] = fb_backend_at(bench->backend_count);
        bench->backend_count++;
    }
    return true;
}

enum exit_status bench_conclude(struct bench *bench, bool succeeded, const struct fb_error *error)
{
    bench_close(bench);
    return succeeded ? EXIT_FINE : cli_fail(error);
}
