/* Which maps a player keeps in memory: those in view, and those that an activity is waiting for.
 * Those that the player is nearing are prefetched, which does not keep them. */
#include "server/game/internal.h"

#include "server/game/view.h"

enum {
    /* A tile is asked for this many steps before it comes into view, which at one step a tick is
     * nearly a second, or thousands of times what a load takes. Its corner neighbours can only be
     * found through it, a step later. */
    TILE_MARGIN = 6,
    /* Towns are full of doors, and most are passed by, so an exit must be nearer than that. */
    EXIT_RADIUS = 2,
    EXIT_SIDE = 2 * EXIT_RADIUS + 1,
};

struct fb_site **site_set_members(const struct site_set *set, size_t *count)
{
    *count = set->sites.length / sizeof(void *);
    return (void *)set->sites.data;
}

bool site_set_has(const struct site_set *set, const struct fb_site *site)
{
    size_t count;
    struct fb_site **sites = site_set_members(set, &count);
    while (count > 0 && sites[count - 1] != site)
        count--;
    return count > 0;
}

void site_set_hold(struct site_set *set, struct fb_site *site)
{
    if (site_set_has(set, site))
        return;
    fb_buffer_append(&set->sites, &site, sizeof(void *));
    if (!set->sites.failed)
        fb_site_hold(site);
}

void site_set_release(struct site_set *set)
{
    size_t count;
    struct fb_site **sites = site_set_members(set, &count);
    for (size_t i = 0; i < count; i++)
        fb_site_release(sites[i]);
    fb_buffer_free(&set->sites);
}

void watch_cover(const struct player *player, int radius,
                 void (*visit)(void *, const struct fb_patch *), void *context)
{
    struct fb_place corner = player->character->place;
    corner.x -= radius;
    corner.y -= radius;
    fb_place_cover(corner, 2 * radius + 1, 2 * radius + 1, visit, context);
}

struct survey {
    struct site_set held;
    bool complete;
};

static void hold_patch(void *context, const struct fb_patch *patch)
{
    struct survey *survey = context;
    site_set_hold(&survey->held, patch->site);
    if (!patch->map && fb_site_state(patch->site) != FB_SITE_FAILED)
        survey->complete = false;
}

bool watch_update(struct player *player)
{
    /* The new holds come first, so that a map which stays in view is never idle in between. */
    struct survey survey = {.complete = true};
    watch_cover(player, SIGHT_RADIUS, hold_patch, &survey);
    if (survey.held.sites.failed) {
        /* Out of memory. The map underfoot must be held, or it could leave with the player on it.
         */
        player->leaving = true;
        site_set_release(&survey.held);
        return true;
    }
    site_set_release(&player->watched);
    player->watched = survey.held;
    return survey.complete;
}

static void prefetch_tile(void *context UNUSED, const struct fb_patch *patch)
{
    if (!patch->map)
        fb_site_prefetch(patch->site);
}

static void prefetch_exits_at(struct game *game, struct fb_object *top)
{
    for (struct fb_object *object = top; object; object = object->below) {
        struct fb_site *site = fb_object_traits(object)->type == FB_TYPE_EXIT
                                   ? travel_destination(game, fb_object_head(object))
                                   : NULL;
        if (site)
            fb_site_prefetch(site);
    }
}

static void prefetch_exits(void *context, const struct fb_patch *patch)
{
    struct game *game = context;
    if (!patch->map)
        return;
    const struct summary *summaries = summaries_items(game->summaries);
    uint16_t squares[EXIT_SIDE][EXIT_SIDE];
    summaries_read(game->summaries, patch, squares[0], EXIT_SIDE);
    for (int x = 0; x < patch->width; x++)
        for (int y = 0; y < patch->height; y++)
            if (summaries[squares[x][y]].has_exit)
                prefetch_exits_at(game, fb_map_top(patch->map, patch->x + x, patch->y + y));
}

void watch_prefetch(struct player *player)
{
    watch_cover(player, SIGHT_RADIUS + TILE_MARGIN, prefetch_tile, NULL);
    watch_cover(player, EXIT_RADIUS, prefetch_exits, player->game);
}

enum progress watch_reach(struct player *player, struct fb_place *place, enum fb_reach *reach)
{
    *reach = fb_place_resolve(place);
    if (*reach != FB_NOT_READY)
        return DONE;
    site_set_hold(&player->needed, place->site);
    return fb_site_state(place->site) == FB_SITE_FAILED || player->needed.sites.failed ? DONE
                                                                                       : WHEN_READY;
}
