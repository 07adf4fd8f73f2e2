#include "common/edit/overhang.h"

#include "common/edit/reclaim.h"
#include "common/map/tails.h"
#include "common/site/site.h"

void fbi_site_list_overhangs(struct fb_site *site)
{
    struct fb_world *world = site->world;
    bool wanted = fb_site_map(site) && site->map->overhangs;
    if (wanted && !site->prev_overhanging) {
        DL_APPEND2(world->overhanging, site, prev_overhanging, next_overhanging);
    } else if (!wanted && site->prev_overhanging) {
        DL_DELETE2(world->overhanging, site, prev_overhanging, next_overhanging);
        site->prev_overhanging = NULL;
    }
}

enum action { ATTACH, REMOVE };
enum extent { ALL_PARTS, PARTS_BEYOND_THE_EDGE };

static bool update_tails(struct fb_world *world, struct fb_object *head, enum action action,
                         enum extent extent)
{
    bool complete = true;
    struct origin origin = world_origin(world);
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        struct fb_place place = {fb_map_site(head->map), head->x + part->x, head->y + part->y};
        if (!fb_map_contains(head->map, place.x, place.y))
            map_of(head->map)->overhangs = true;
        else if (extent == PARTS_BEYOND_THE_EDGE)
            continue;
        if (fb_place_resolve(&place) != FB_REACHED)
            continue;

        struct map *map = place.site->map;
        struct fb_object *tail = fbi_map_find_tail(map, head, part, place.x, place.y);
        if (!tail && action == ATTACH) {
            complete &= fbi_map_add_tail(map, &origin, head, part, place.x, place.y);
        } else if (tail && action == REMOVE) {
            fbi_map_unlink(tail);
            map->public.objects--;
            fbi_reclaim_later(world, tail);
        }
        fbi_site_recount(place.site);
    }
    return complete;
}

bool fbi_tails_attach(struct fb_world *world, struct fb_object *head)
{
    bool complete = update_tails(world, head, ATTACH, ALL_PARTS);
    fbi_site_list_overhangs(fb_map_site(head->map));
    return complete;
}

void fbi_tails_remove(struct fb_world *world, struct fb_object *head)
{
    update_tails(world, head, REMOVE, ALL_PARTS);
}

static void update_overhangs(struct fb_world *world, enum action action)
{
    struct fb_site *site;
    DL_FOREACH2 (world->overhanging, site, next_overhanging)
        for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_HEAD, &at);)
            for (struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y); object;
                 object = object->below)
                if (fb_object_is(object, FB_TRAIT_HAS_PARTS))
                    update_tails(world, object, action, PARTS_BEYOND_THE_EDGE);
}

void fbi_overhangs_attach(struct fb_world *world)
{
    update_overhangs(world, ATTACH);
}

void fbi_overhangs_remove(struct fb_world *world)
{
    update_overhangs(world, REMOVE);
}
