/* Taking in what the other threads have finished. */
#include "common/site/records.h"
#include "common/world/compiling.h"
#include "common/world/save.h"

/* A poll adopts at most this many maps before it returns. Each takes a microsecond or two here, but
 * the host may then have to draw it for a player. */
enum { ADOPTIONS_PER_POLL = 32 };

void fb_world_poll(struct fb_world *world)
{
    fbi_workers_collect(world->saving.thread, 1);
    if (fbi_workers_collect(world->workers, ADOPTIONS_PER_POLL) && world->hooks.wake)
        world->hooks.wake(world->hooks.context);
    fbi_saving_poll(world);
}

void fb_world_settle(struct fb_world *world)
{
    /* A world that failed to open may lack its threads, and has then given them no work. */
    if (!world->workers)
        return;
    while (fbi_workers_wait(world->saving.thread) || fbi_saving_has_work(world) ||
           fbi_workers_wait(world->workers))
        fb_world_poll(world);
    fbi_compiling_settle(world);
}
