#include "server/player/holds.h"

#include "server/view/view.h"

void player_cover(const struct player *player, int radius,
                  void (*visit)(void *, const struct fb_patch *), void *context)
{
    struct fb_place corner = player->character->place;
    corner.x -= radius;
    corner.y -= radius;
    fb_place_cover(corner, 2 * radius + 1, 2 * radius + 1, visit, context);
}

struct holding {
    struct site_set held;
    bool complete;
};

static void hold_patch(void *context, const struct fb_patch *patch)
{
    struct holding *holding = context;
    site_set_hold(&holding->held, patch->site);
    if (!patch->map && fb_site_state(patch->site) != FB_SITE_FAILED)
        holding->complete = false;
}

struct comparison {
    const struct site_set *held;
    size_t matched;
    bool differs;
};

static void compare_patch(void *context, const struct fb_patch *patch)
{
    struct comparison *comparison = context;
    size_t next = comparison->matched++;
    comparison->differs |= !patch->map || next >= comparison->held->sites.count ||
                           comparison->held->sites.items[next] != patch->site;
}

/* Whether the view is of the maps that are held, and all are in memory, as after most steps. */
static bool view_is_held(const struct player *player)
{
    struct comparison comparison = {.held = &player->in_view};
    player_cover(player, SIGHT_RADIUS, compare_patch, &comparison);
    return !comparison.differs && comparison.matched == player->in_view.sites.count;
}

bool player_hold_view(struct player *player)
{
    if (view_is_held(player))
        return true;

    /* The new holds come first, so that a map which stays in view is never idle in between. */
    struct holding holding = {.complete = true};
    player_cover(player, SIGHT_RADIUS, hold_patch, &holding);
    if (holding.held.sites.failed) {
        /* Without a hold, the map underfoot could be swapped out with the player on it. */
        player->leaving = true;
        site_set_release(&holding.held);
        return true;
    }
    site_set_release(&player->in_view);
    player->in_view = holding.held;
    return holding.complete;
}

enum progress player_resolve(struct player *player, struct fb_place *place, enum fb_reach *reach)
{
    *reach = fb_place_resolve(place);
    if (*reach != FB_NOT_READY)
        return DONE;
    site_set_hold(&player->needed, place->site);
    return fb_site_state(place->site) == FB_SITE_FAILED || player->needed.sites.failed ? DONE
                                                                                       : WHEN_READY;
}
