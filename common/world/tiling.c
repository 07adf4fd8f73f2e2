/* What crosses a tile's edge: the links to its neighbours, and the tails of multi-part objects. */
#include <firebreak/edit.h>

#include "common/world/world.h"

#include <stdlib.h>

/* -------------------------------------------------------------------------------------------------
 * Following tile links. Neighbours line up at their north or west ends, sizes need not match, and
 * links may loop. Every hop brings a coordinate nearer to its map, so a search always ends. */

static struct fb_site *neighbour(struct fb_site *site, enum fb_edge edge)
{
    const char *path = site->map->public.tiles[edge];
    if (path && !site->neighbours[edge]) {
        /* A link to a dungeon level is ignored, because a level's site may be freed. */
        struct fb_site *found = fb_world_site(site->world, NULL, path);
        site->neighbours[edge] = found && !found->level ? found : NULL;
    }
    return site->neighbours[edge];
}

/* Moves `place` to the neighbour beyond `edge`. Its coordinates follow only if that is usable. */
static enum fb_reach hop(struct fb_place *place, enum fb_edge edge)
{
    const struct fb_map *from = fb_site_map(place->site);
    struct fb_site *site = neighbour(place->site, edge);
    if (!site)
        return FB_NOWHERE;
    place->site = site;
    const struct fb_map *to = fb_site_map(site);
    if (!to)
        return FB_NOT_READY;

    place->x += edge == FB_WEST ? to->width : edge == FB_EAST ? -from->width : 0;
    place->y += edge == FB_NORTH ? to->height : edge == FB_SOUTH ? -from->height : 0;
    return FB_REACHED;
}

/* One step of fb_place_resolve(), for a place that lies beyond the edge of a usable map. After
 * FB_REACHED it may lie beyond the edge of the next. */
static enum fb_reach hop_toward(struct fb_place *place)
{
    if (place->x < 0 || place->x >= fb_site_map(place->site)->width)
        return hop(place, place->x < 0 ? FB_WEST : FB_EAST);
    return hop(place, place->y < 0 ? FB_NORTH : FB_SOUTH);
}

enum fb_reach fb_place_resolve(struct fb_place *place)
{
    enum fb_reach reach = fb_site_map(place->site) ? FB_REACHED : FB_NOT_READY;
    while (reach == FB_REACHED && !fb_map_contains(fb_site_map(place->site), place->x, place->y))
        reach = hop_toward(place);
    return reach;
}

struct covering {
    void (*visit)(void *context, const struct fb_patch *patch);
    void *context;
};

/* Cuts the part that lies beyond `edge` off the patch, and returns it. Either may be empty. */
static struct fb_patch cut(struct fb_patch *patch, enum fb_edge edge)
{
    bool across = edge == FB_WEST || edge == FB_EAST;
    bool before = edge == FB_WEST || edge == FB_NORTH;
    int boundary = before ? 0 : across ? patch->map->width : patch->map->height;

    struct fb_patch first = *patch, second = *patch;
    if (across) {
        first.width = MAX(0, MIN(boundary - patch->x, patch->width));
        second.width -= first.width;
        second.x += first.width;
        second.left += first.width;
    } else {
        first.height = MAX(0, MIN(boundary - patch->y, patch->height));
        second.height -= first.height;
        second.y += first.height;
        second.top += first.height;
    }
    *patch = before ? second : first;
    return before ? first : second;
}

static bool is_empty(const struct fb_patch *patch)
{
    return patch->width <= 0 || patch->height <= 0;
}

static bool reaches_past(const struct fb_patch *patch, enum fb_edge edge)
{
    return edge == FB_WEST    ? patch->x < 0
           : edge == FB_NORTH ? patch->y < 0
           : edge == FB_EAST  ? patch->x + patch->width > patch->map->width
                              : patch->y + patch->height > patch->map->height;
}

static void cover(const struct covering *covering, struct fb_patch patch)
{
    static const enum fb_edge edges[] = {FB_WEST, FB_EAST, FB_NORTH, FB_SOUTH};
    patch.map = fb_site_map(patch.site);
    for (size_t i = 0; patch.map && i < COUNT_OF(edges); i++) {
        if (!reaches_past(&patch, edges[i]))
            continue;
        struct fb_patch beyond = cut(&patch, edges[i]);
        struct fb_place corner = {beyond.site, beyond.x, beyond.y};
        if (is_empty(&beyond) || hop(&corner, edges[i]) == FB_NOWHERE)
            continue;
        beyond.site = corner.site;
        beyond.x = corner.x;
        beyond.y = corner.y;
        cover(covering, beyond);
    }
    if (!is_empty(&patch))
        covering->visit(covering->context, &patch);
}

void fb_place_cover(struct fb_place corner, int width, int height,
                    void (*visit)(void *context, const struct fb_patch *patch), void *context)
{
    cover(&(struct covering){visit, context},
          (struct fb_patch){
              .site = corner.site, .x = corner.x, .y = corner.y, .width = width, .height = height});
}

/* -------------------------------------------------------------------------------------------------
 * The tails of multi-part objects, which may reach past a map's edge. No published map has one.
 *
 * Only heads are stored, so such a tail is derived: it exists exactly while its head's map, the map
 * that it falls on and any maps between them are all usable. Before a map departs, the tails of the
 * maps that reach it are removed, and afterwards those that still have a map to fall on are made
 * again. So no pointer ever leads to a map that has left, and maps need not leave together. The
 * work is in proportion to the map's neighbours, however many other maps are in memory. */

/* Says that a head on the map `from` has, or has had, a part that falls on the map `to` or beyond
 * it. It is in `from->overhangs_out`, which is short, and in `to->overhangs_in`. It lasts
 * until `from` departs, whether or not `to` is in memory. */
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
           hop_toward(&place) != FB_NOWHERE)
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

/* Removes the tails that this map has put on others, and its records of them. */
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
