#include "server/player/site_set.h"

bool site_set_has(const struct site_set *set, const struct fb_site *site)
{
    for (size_t i = 0; i < set->sites.count; i++)
        if (set->sites.items[i] == site)
            return true;
    return false;
}

void site_set_hold(struct site_set *set, struct fb_site *site)
{
    if (!site_set_has(set, site) && array_push(&set->sites, site))
        fb_site_hold(site);
}

void site_set_release(struct site_set *set)
{
    for (size_t i = 0; i < set->sites.count; i++)
        fb_site_release(set->sites.items[i]);
    array_free(&set->sites);
}
