#include "common/world/lifetime.h"

#include "common/site/group.h"
#include "common/site/site.h"
#include "common/source/folder.h"
#include "common/world/deadline.h"

bool fbi_site_learn_lifetime(struct fb_site *site, const struct map *map)
{
    if (!site->level && !fbi_site_is_in_group(site, map->reset_group)) {
        struct fb_site *other = fbi_site_other_member(site);
        if (!fbi_site_join_group(site, map->reset_group))
            return false;
        if (other)
            fbi_deadline_ensure(other);
        site->has_details = true;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    if (map->used_seed && !site->has_details && !lifetime_is_endless(map->lifetime)) {
        site->has_details = true;
        fbi_site_note_unsaved(site, UNSAVED_DETAILS);
    }
    site->lifetime = map->lifetime;
    site->reset_timeout = map->public.reset_timeout;
    site->fixed_reset = map->public.fixed_reset;
    return true;
}

/* A file that cannot be read is left for its load to report. */
static bool learn_from_file(struct fb_site *site)
{
    struct fb_world *world = site->world;
    struct fb_error error;
    struct read_context context = {
        .reader = world->reader, .error = &error, .origin = world_origin(world)};
    struct map *map = fbi_files_read_header(&world->folder->files, site->path, &context);
    if (!map)
        return error.status != FB_NO_MEMORY;
    bool ok = fbi_site_learn_lifetime(site, map);
    fbi_map_free(map);
    if (ok && lifetime_is_endless(site->lifetime))
        fbi_deadline_note_load(site);
    return ok;
}

bool fbi_world_learn_lifetimes(struct fb_world *world, struct fb_error *error)
{
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        if (site->stored && !site->level &&
            fbi_folder_source(world->folder, site->path) == &world->folder->files.source &&
            !learn_from_file(site))
            return fb_fail_memory(error);
    return true;
}
