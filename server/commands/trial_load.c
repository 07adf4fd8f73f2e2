#include "server/commands/trial_load.h"

#include <firebreak/backend.h>
#include <firebreak/loader.h>

#include "common/base/util.h"
#include "common/base/workers.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WARNINGS = 10 };

struct trial {
    struct job job;
    const struct fb_folder *folder;
    struct fb_buffer paths;
    struct trial_result result;
    unsigned warning_count;
    uint64_t number;
    bool is_running;
};

static void note_warning(void *context, const struct fb_warning *warning)
{
    struct trial *trial = context;
    struct fb_buffer *out = &trial->result.warnings;
    if (++trial->warning_count <= MOST_WARNINGS)
        fb_buffer_printf(out, "%s%s%.0u: %s\n", warning->file, warning->line ? ":" : "",
                         warning->line, warning->message);
    else if (trial->warning_count == MOST_WARNINGS + 1)
        fb_buffer_puts(out, "`firebreak check` lists the other warnings.\n");
}

static bool load_each(struct fb_loader *loader, const struct fb_buffer *paths,
                      struct fb_error *error)
{
    for (size_t at = 0; at < paths->length; at += strlen(paths->data + at) + 1) {
        struct fb_map *map = fb_loader_load(loader, paths->data + at, error);
        if (!map)
            return false;
        fb_map_free(map);
    }
    return true;
}

/* The heap is the trial's own, so that the world's figures do not count it. */
static void run(struct job *job, unsigned worker UNUSED)
{
    struct trial *trial = CONTAINER_OF(job, struct trial, job);
    struct fb_error *error = &trial->result.error;
    struct fb_heap_options defaults = fb_heap_defaults();
    struct fb_loader_options options = {
        .folder = trial->folder,
        .heap = fb_heap_create(fb_backend_find("calloc"), &defaults, error),
        .warnings = {note_warning, trial},
    };
    struct fb_loader *loader = options.heap ? fb_loader_open(&options, error) : NULL;
    trial->result.passed = loader && load_each(loader, &trial->paths, error);
    fb_loader_close(loader);
    fb_heap_destroy(options.heap);
    fb_buffer_free(&trial->paths);
}

static void finish(struct job *job)
{
    CONTAINER_OF(job, struct trial, job)->is_running = false;
}

bool trial_is_running(const struct game *game)
{
    return game->trial && game->trial->is_running;
}

uint64_t trial_start(struct game *game, struct fb_buffer *paths)
{
    struct trial *trial = paths->failed ? NULL : malloc(sizeof *trial);
    if (!trial) {
        fb_buffer_free(paths);
        return 0;
    }
    *trial = (struct trial){.job = {.run = run, .finish = finish},
                            .folder = game->host.folder,
                            .paths = *paths,
                            .number = game->trial ? game->trial->number + 1 : 1,
                            .is_running = true};
    *paths = (struct fb_buffer){0};
    trial_free(game);
    game->trial = trial;
    fbi_workers_give(game->hashers, &trial->job, LANE_URGENT);
    return trial->number;
}

const struct trial_result *trial_result(const struct game *game, uint64_t number)
{
    const struct trial *trial = game->trial;
    return trial && trial->number == number && !trial->is_running ? &trial->result : NULL;
}

void trial_free(struct game *game)
{
    if (game->trial)
        fb_buffer_free(&game->trial->result.warnings);
    free(game->trial);
    game->trial = NULL;
}
