#include "common/load/load.h"

#include "common/load/restore.h"
#include "common/map/tails.h"

/* Tails come last, because a stored square may bring a head or take one away. */
static bool complete(struct load *load)
{
    if (load->store) {
        profile_enter(load->context.profile, FB_PHASE_STORED);
        if (!fbi_restore(load))
            return false;
    }
    profile_enter(load->context.profile, FB_PHASE_TAILS);
    return fbi_map_build_tails(load->map) || fb_fail_memory(load->context.error);
}

bool fbi_load(struct load *load)
{
    char name[PATH_MAX];
    load->context.name = name;
    load->map = load->source->make(load->source, load->path, name, &load->context);
    bool ok = load->map && complete(load);
    if (!ok) {
        fbi_map_free(load->map);
        load->map = NULL;
    }
    load->context.name = NULL;
    return ok;
}
