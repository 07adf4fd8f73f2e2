#include "common/edit/overhang.h"

#include "common/edit/reclaim.h"
#include "common/map/tails.h"
#include "common/site/site.h"
#include "common/site/tiling.h"

#include <stdlib.h>

/* Says that a head on the map `from` has, or has had, a part that falls on the map `to` or beyond
 * it. It is in the first's `overhangs_out`, which is short, and the second's `overhangs_in`. It
 * lasts until `from` departs, whether or not `to` is in memory. */
struct overhang {
    struct fb_site *from, *to;
    struct overhang *next_out;
    struct overhang *prev, *next;
};

enum action { ATTACH, REMOVE };
enum extent { ALL_PARTS, PARTS_BEYOND_THE_EDGE };

/* Returns false if memory ran out. */
static bool note_overhang(struct fb_site *from, struct fb_site *to)
{
    struct overhang *overhang;
    LL_SEARCH_SCALAR2(from->overhangs_out, overhang, to, to, next_out);
    if (overhang || from == to)
        return true;
    overhang = malloc(sizeof *overhang);
    if (!overhang)
        return false;
    *overhang = (struct overhang){.from = from, .to = to};
    LL_PREPEND2(from->overhangs_out, overhang, next_out);
    DL_APPEND(to->overhangs_in, overhang);
    return true;
}

/* Notes each map on the way to `place`, up to the first that is not usable. */
static bool note_way(struct fb_place place)
{
    struct fb_site *from = place.site;
    while (fb_site_map(place.site) && !fb_map_contains(fb_site_map(place.site), place.x, place.y) &&
           fbi_place_hop(&place) != FB_NOWHERE)
        if (!note_overhang(from, place.site))
            return false;
    return true;
}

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
        if (action == ATTACH && !note_way(place)) {
            complete = false;
            continue;
        }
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
    return update_tails(world, head, ATTACH, ALL_PARTS);
}

void fbi_tails_remove(struct fb_world *world, struct fb_object *head)
{
    update_tails(world, head, REMOVE, ALL_PARTS);
}

static void update_overhangs(struct fb_site *site, enum action action)
{
    if (!fb_site_map(site) || !site->map->overhangs)
        return;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_HEAD, &at);)
        for (struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y); object;
             object = object->below)
            if (fb_object_is(object, FB_TRAIT_HAS_PARTS))
                update_tails(site->world, object, action, PARTS_BEYOND_THE_EDGE);
}

static void update_neighbours(struct fb_site *site, enum action action)
{
    struct overhang *overhang;
    DL_FOREACH (site->overhangs_in, overhang)
        update_overhangs(overhang->from, action);
}

static void withdraw(struct fb_site *site)
{
    update_overhangs(site, REMOVE);
    for (struct overhang *overhang; (overhang = site->overhangs_out); free(overhang)) {
        site->overhangs_out = overhang->next_out;
        DL_DELETE(overhang->to->overhangs_in, overhang);
    }
}

void fbi_site_cut_overhangs(struct fb_site *site)
{
    update_neighbours(site, REMOVE);
    withdraw(site);
}

void fbi_site_mend_overhangs(struct fb_site *site)
{
    update_overhangs(site, ATTACH);
    update_neighbours(site, ATTACH);
}

void fbi_overhangs_remove(struct fb_world *world)
{
    for (struct fb_site *site = world->sites; site; site = site->hh.next)
        withdraw(site);
}
