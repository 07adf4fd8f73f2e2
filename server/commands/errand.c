/* Commands that wait for the helper thread or for the disk. */
#include "server/commands/errand.h"

#include <sodium.h>
#include <stdlib.h>

static void free_errand(struct errand *errand)
{
    fb_buffer_free(&errand->findings);
    sodium_memzero(errand, errand->size);
    free(errand);
}

void errand_end(struct player *player)
{
    struct errand *errand = player->errand;
    player->errand = NULL;
    errand->player = NULL;
    if (!errand->is_working || fbi_workers_cancel(player->game->helper, &errand->job))
        free_errand(errand);
}

bool errand_is_saved(const struct errand *errand)
{
    return fb_world_has_committed(errand->player->game->world, errand->checkpoint);
}

static enum progress run_errand(struct player *player)
{
    for (struct errand *errand = player->errand; errand->next;) {
        if (errand->is_working ||
            (!errand_is_saved(errand) && !fb_world_stats(player->game->world)->store_failing))
            return NEXT_TICK;
        errand_step *step = errand->next;
        errand->next = NULL;
        step(player, errand);
    }
    errand_end(player);
    return DONE;
}

void errand_resume(struct player *player)
{
    player->activity = run_errand;
}

void *errand_begin(struct player *player, size_t size)
{
    struct errand *errand = calloc(1, size);
    if (!errand) {
        player_say_out_of_memory(player);
        return NULL;
    }
    errand->player = player;
    errand->size = size;
    player->errand = errand;
    player->activity = run_errand;
    return errand;
}

static void run_work(struct job *job, unsigned worker UNUSED)
{
    struct errand *errand = CONTAINER_OF(job, struct errand, job);
    errand->work(errand);
}

static void finish_work(struct job *job)
{
    struct errand *errand = CONTAINER_OF(job, struct errand, job);
    errand->is_working = false;
    if (!errand->player)
        free_errand(errand);
}

void errand_work(struct errand *errand, void (*work)(struct errand *errand), errand_step *next)
{
    errand->job = (struct job){.run = run_work, .finish = finish_work};
    errand->work = work;
    errand->next = next;
    errand->is_working = true;
    fbi_workers_give(errand->player->game->helper, &errand->job, LANE_URGENT);
}

void errand_save(struct errand *errand, errand_step *next)
{
    errand->checkpoint = fb_world_request_checkpoint(errand->player->game->world);
    errand->next = next;
}
