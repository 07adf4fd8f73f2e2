#include "common/world/transition.h"

#include "common/edit/overhang.h"
#include "common/site/pieces.h"
#include "common/site/site.h"

#include <string.h>

void fbi_site_free_map(struct fb_site *site)
{
    fbi_site_retire_pieces(site);
    struct load_job *job = site->job;
    site->job = NULL;
    site->map = NULL;
    if (!job)
        return;
    job->job = (struct job){.run = fbi_load_job_free};
    fbi_workers_give(site->world->workers, &job->job, LANE_CLEANUP);
}

void fbi_site_become(struct fb_site *site, enum fb_site_state state)
{
    struct fb_world *world = site->world;
    bool arrives = !state_is_usable(site->state) && state_is_usable(state);
    bool departs = state_is_usable(site->state) && !state_is_usable(state);

    /* While the map can still be reached, cut everything that leads into it or out of it. */
    if (departs) {
        fbi_site_cut_overhangs(site);
        fb_handle_revoke_scope(world->handles, &site->map->handles);
        memset(site->neighbours, 0, sizeof site->neighbours);
    }

    fbi_site_record_state(site, state);

    if (state == FB_SITE_ABSENT)
        fbi_site_free_map(site);
    if (arrives || departs)
        fbi_site_mend_overhangs(site);
}
