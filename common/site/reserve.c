#include "common/site/reserve.h"

#include "common/site/records.h"

#include <sys/mman.h>

/* A part holds one transaction's worth of pieces, in a buffer that grows by doubling. */
enum { PART_SIZE = 2 << 20, RESERVE_SIZE = 8 * PART_SIZE };

void fbi_reserve_free(struct fb_world *world)
{
    if (world->reserve.size > 0)
        munmap(world->reserve.start, world->reserve.size);
    world->reserve.size = 0;
}

bool fbi_reserve_fill(struct fb_world *world)
{
    if (world->reserve.size == RESERVE_SIZE)
        return true;

    /* It is writable so that it also counts toward a limit on data, and on committed memory. */
    void *start =
        mmap(NULL, RESERVE_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    fbi_reserve_free(world);
    world->reserve = (struct reserve){.start = start, .size = RESERVE_SIZE};
    return true;
}

bool fbi_reserve_spend(struct fb_world *world)
{
    struct reserve *reserve = &world->reserve;
    if (reserve->size == 0)
        return false;
    if (reserve->size == RESERVE_SIZE)
        reserve->most_objects = world->stats.objects;
    reserve->size -= PART_SIZE;
    munmap(reserve->start + reserve->size, PART_SIZE);
    return true;
}

void fbi_reserve_stop_objects(struct fb_world *world)
{
    if (world->reserve.size == RESERVE_SIZE)
        fbi_reserve_spend(world);
    world->reserve.most_objects = world->stats.objects;
}

/* A heap need not give back address space, but it has room again for objects that were freed. */
bool fbi_reserve_allows_objects(struct fb_world *world)
{
    return !world->reserve.most_objects || world->stats.objects < world->reserve.most_objects ||
           fbi_reserve_fill(world);
}
