#include "common/load/load.h"

#include "common/load/overlay.h"
#include "common/load/restore.h"
#include "common/load/stock.h"
#include "common/map/tails.h"
#include "common/source/make.h"

/* Tails come last, because a stored square or a roll may bring a head, or take one away. */
static bool complete(struct load *load)
{
    if (load->treasures)
        fbi_map_rate_difficulty(load->map);
    if (load->store) {
        profile_enter(load->context.profile, FB_PHASE_STORED);
        if ((load->may_have_overlay && !fbi_overlay_load(load)) || !fbi_restore(load))
            return false;
    }
    if (load->treasures) {
        profile_enter(load->context.profile, FB_PHASE_PARSE);
        if (!fbi_map_stock(load->map, load->treasures, load->seed, &load->context))
            return fb_fail_memory(load->context.error);
    }
    profile_enter(load->context.profile, FB_PHASE_TAILS);
    return fbi_map_build_tails(load->map) || fb_fail_memory(load->context.error);
}

bool fbi_load(struct load *load)
{
    char name[PATH_MAX];
    load->context.name = name;
    load->seed = fbi_map_seed(load->store_seed, load->path, load->resets);
    struct map_request request = {
        .path = load->path, .parameters = load->parameters, .seed = load->seed};
    load->map = fbi_make_map(load->folder, request, name, &load->context);

    /* Only its header could tell that no reset applies to this map. */
    if (load->map && lifetime_is_endless(load->map->lifetime)) {
        load->seed = fbi_map_seed(load->store_seed, load->path, 0);
        load->is_overdue = false;
    }
    bool ok = load->map && complete(load);
    if (ok) {
        fbi_map_close_group(load->map);
    } else {
        fbi_map_free(load->map);
        load->map = NULL;
    }
    load->context.name = NULL;
    return ok;
}
