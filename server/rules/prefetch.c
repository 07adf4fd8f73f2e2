#include "server/rules/prefetch.h"

#include "server/player/holds.h"
#include "server/rules/destination.h"
#include "server/view/view.h"

enum {
    /* A tile is asked for this many steps before it comes into view, which at one step a tick is
     * nearly a second, or thousands of times what a load takes. Its corner neighbours can only be
     * found through it, a step later. */
    TILE_MARGIN = 6,
    /* Towns are full of doors, and most are passed by, so an exit must be nearer than that. */
    EXIT_RADIUS = 2,
    EXIT_SIDE = 2 * EXIT_RADIUS + 1,
};

static void prefetch_tile(void *context UNUSED, const struct fb_patch *patch)
{
    if (!patch->map)
        fb_site_prefetch(patch->site);
}

static void prefetch_exits_at(const struct player *player, struct fb_object *top)
{
    for (struct fb_object *object = top; object; object = fb_map_skip_items(object)) {
        struct fb_site *site = fb_object_traits(object)->type == FB_TYPE_EXIT
                                   ? destination_foresee(player, fb_object_head(object))
                                   : NULL;
        if (site)
            fb_site_prefetch(site);
    }
}

static void prefetch_exits(void *context, const struct fb_patch *patch)
{
    const struct player *player = context;
    struct game *game = player->game;
    if (!patch->map)
        return;
    const struct summary *summaries = summaries_items(game->summaries);
    uint16_t squares[EXIT_SIDE][EXIT_SIDE];
    summaries_read(game->summaries, patch, squares[0], EXIT_SIDE);
    for (int x = 0; x < patch->width; x++)
        for (int y = 0; y < patch->height; y++)
            if (summaries[squares[x][y]].has_exit)
                prefetch_exits_at(player, fb_map_top(patch->map, patch->x + x, patch->y + y));
}

void prefetch_around(struct player *player)
{
    player_cover(player, SIGHT_RADIUS + TILE_MARGIN, prefetch_tile, NULL);
    player_cover(player, EXIT_RADIUS, prefetch_exits, player);
}
