#include "server/lab/chasers.h"

#include "common/base/util.h"
#include "server/commands/status.h"
#include "server/rules/actors.h"

#include <firebreak/edit.h>

enum { RADIUS = 5, SIDE = 2 * RADIUS + 1, SCATTER = 37 /* Has no factor in common with SIDE. */ };

struct chasers {
    struct server *server;
    const struct fb_archetype *archetype;
    long count;
    bool failed;
};

/* The first plain walking monster that the world has. */
static const struct fb_archetype *choose_archetype(const struct fb_archetypes *archetypes)
{
    const unsigned unwanted = FB_TRAIT_PEACEFUL | FB_TRAIT_GENERATOR | FB_TRAIT_HAS_PARTS |
                              FB_TRAIT_STANDS_STILL | FB_TRAIT_INVISIBLE;
    for (size_t i = 1; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(archetypes, i);
        const struct fb_traits *traits = &archetype->kind->traits;
        if (traits->flags & FB_TRAIT_MONSTER && traits->flags & FB_TRAIT_ALIVE &&
            !(traits->flags & unwanted) && traits->move_type <= FB_MOVE_WALK && !archetype->x &&
            !archetype->y)
            return archetype;
    }
    return NULL;
}

static bool add_monster(struct chasers *chasers, struct fb_place place)
{
    struct fb_world *world = chasers->server->world;
    struct fb_object *monster = fb_object_create(world, chasers->archetype, 0);
    if (!monster)
        return false;
    bool ok = fb_object_set(world, monster, FB_KEY_SPEED, "0.5") &&
              fb_object_set(world, monster, FB_KEY_DAM, "0") &&
              fb_object_set(world, monster, FB_KEY_HP, "32000");
    fb_object_put(world, monster, fb_site_map(place.site), place.x, place.y);
    actors_add(chasers->server->game, monster);
    return ok;
}

static void surround(void *context, const char *name UNUSED, struct fb_place centre)
{
    struct chasers *chasers = context;
    for (int i = 0, placed = 0; i < SIDE * SIDE && placed < chasers->count; i++) {
        int square = i * SCATTER % (SIDE * SIDE);
        struct fb_place place = {centre.site, centre.x + square % SIDE - RADIUS,
                                 centre.y + square / SIDE - RADIUS};
        if (fb_place_resolve(&place) != FB_REACHED ||
            fb_map_obstacle(fb_site_map(place.site), place.x, place.y, FB_MOVE_WALK))
            continue;
        chasers->failed |= !add_monster(chasers, place);
        placed++;
    }
}

bool chasers_add(struct server *server, long count, struct fb_error *error)
{
    struct chasers chasers = {server, choose_archetype(fb_world_archetypes(server->world)), count,
                              false};
    if (!chasers.archetype)
        return fb_fail(error, FB_INVALID, "this world has no hostile monster that walks");
    game_each_player(server->game, surround, &chasers);
    return !chasers.failed || fb_fail_memory(error);
}
