#include "common/load/load.h"

#include "common/load/overlay.h"
#include "common/load/restore.h"
#include "common/load/stock.h"
#include "common/map/tails.h"
#include "common/source/make.h"
#include "common/store/details.h"

#include <string.h>

struct recalling {
    struct load *load;
    bool has_details;
};

static bool recall_details(void *context, const struct map_details *details)
{
    struct recalling *recalling = context;
    recalling->has_details = true;
    recalling->load->resets = details->resets;
    return !*details->level_key || (recalling->load->parameters = strdup(details->parameters)) ||
           fb_fail_memory(recalling->load->context.error);
}

bool fbi_load_recall(struct load *load)
{
    struct recalling recalling = {load, false};
    struct fb_error *error = load->context.error;
    struct world_details world;
    if (!fbi_store_read_world(load->store, &world, error) ||
        !fbi_store_read_details(load->store, load->path, recall_details, &recalling, error) ||
        !fbi_store_is_overdue(load->store, load->path, load->reset_before, &load->is_overdue,
                              error))
        return false;
    load->store_seed = world.seed;
    load->resets += load->is_overdue && recalling.has_details;
    return !load->parameters || !load->is_overdue ||
           fb_fail(error, FB_NOT_FOUND, "%s: the level has reset, and is gone", load->path);
}

static bool give_up(struct load *load)
{
    fbi_map_free(load->map);
    load->map = NULL;
    return false;
}

bool fbi_load_source(struct load *load)
{
    char name[PATH_MAX];
    load->context.name = name;
    load->seed = fbi_map_seed(load->store_seed, load->path, load->resets);
    struct map_request request = {
        .path = load->path, .parameters = load->parameters, .seed = load->seed};
    load->map = fbi_make_map(load->folder, request, name, &load->context);
    load->context.name = load->path;
    if (!load->map)
        return false;

    /* Only its header could tell that no reset applies to this map. */
    if (lifetime_is_endless(load->map->lifetime)) {
        load->seed = fbi_map_seed(load->store_seed, load->path, 0);
        load->is_overdue = false;
    }
    if (load->treasures)
        fbi_map_rate_difficulty(load->map);
    if (!load->store)
        return true;
    profile_enter(load->context.profile, FB_PHASE_STORED);
    return !load->may_have_overlay || fbi_overlay_load(load) || give_up(load);
}

/* Tails come last, because a stored square or a roll may bring a head, or take one away. */
static bool complete(struct load *load)
{
    if (load->store && !fbi_restore(load, load->path))
        return false;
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
    if (!fbi_load_source(load) || !complete(load))
        return give_up(load);
    fbi_map_close_group(load->map);
    return true;
}
