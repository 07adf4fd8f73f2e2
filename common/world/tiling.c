/* What crosses a tile's edge: the links to its neighbours, the tails of multi-part objects, and
 * creatures that wander off their home map. */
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

/* -------------------------------------------------------------------------------------------------
 * Strays: creatures that have left their home map. common/load/load.h says why they are tagged.
 *
 * A site keeps handles to its strays that are in memory, so a reset visits its own and no others.
 * A handle may be stale, be listed twice, or name a creature that has come home. */

static int by_slot(const void *left, const void *right)
{
    const struct fb_handle *a = left, *b = right;
    return (a->slot > b->slot) - (a->slot < b->slot);
}

/* Without this, a creature that paces across an edge would make the list grow for ever. */
static void drop_stale_and_repeated(struct fb_site *home)
{
    array_sort(&home->strays, by_slot);
    struct fb_handle *handles = home->strays.items;
    size_t kept = 0;
    for (size_t i = 0; i < home->strays.count; i++)
        if (fb_object_resolve(home->world, handles[i]) &&
            (kept == 0 || handles[kept - 1].slot != handles[i].slot))
            handles[kept++] = handles[i];
    array_truncate(&home->strays, kept);
}

/* Adds a stray to its home's list. Returns false if memory ran out. */
static bool list_stray(struct fb_site *home, struct fb_object *stray)
{
    if (home->strays.count == home->strays.capacity) {
        drop_stale_and_repeated(home);

        /* Leave room for as many again, so that the list is seldom sorted. If there is no memory
         * for that, forget the failure: one more may still fit. */
        if (!array_make_room(&home->strays, home->strays.count + 1))
            array_truncate(&home->strays, home->strays.count);
    }
    struct fb_handle handle = fb_object_handle(home->world, stray);
    return handle.generation != 0 && array_push(&home->strays, handle);
}

bool fbi_stray_tag_if_leaving(struct fb_world *world, struct fb_object *object,
                              const struct fb_map *to)
{
    /* A reset does not bring back a monster that is unique, stood on a unique floor, or was put
     * there by a player. So those need no tag. */
    if (object->flags & (FB_OBJECT_HELD | FB_OBJECT_PLACED) || !object->map || object->map == to ||
        !fb_object_is(object, FB_TRAIT_MONSTER) || fb_object_is(object, FB_TRAIT_UNIQUE) ||
        fb_map_has_unique_floor(object->map, object->x, object->y))
        return true;
    if (fb_object_text(object, FB_KEY_STRAYED_FROM)) {
        int64_t epoch;
        const char *path = fbi_stray_home(object, to->path, &epoch);
        struct fb_site *home = path ? fb_world_find_site(world, NULL, path) : NULL;
        return !home || list_stray(home, object);
    }

    struct fb_site *home = fb_map_site(object->map);
    if (!list_stray(home, object))
        return false;

    /* Using the time makes the epoch differ from all that this map has had before. */
    if (!home->epoch)
        home->epoch = world->last_epoch = MAX(world->now.wall, world->last_epoch + 1);
    char tag[STRAY_TAG_SIZE];
    fbi_stray_tag_format(tag, home->path, home->epoch);
    return fb_object_set(world, object, FB_KEY_STRAYED_FROM, tag);
}

/* Unique items that the stray carried off are dropped, as a reset does not bring them back. */
static void remove_stray(struct fb_world *world, struct fb_object *stray)
{
    for (struct fb_object *each = stray; (each = fb_object_walk(stray, each));) {
        if (fb_object_is(each, MAY_BE_UNIQUE)) {
            fb_object_drop(world, each, stray->map, stray->x, stray->y);
            each = stray;
        }
    }
    fb_object_destroy(world, stray);
}

void fbi_site_remove_expired_strays(struct fb_site *site)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(site->map, MARK_ACTOR, &at);) {
        struct fb_object *object = fb_map_top(&site->map->public, at.x, at.y);
        while (object) {
            int64_t epoch;
            const char *path = fbi_stray_home(object, site->path, &epoch);
            struct fb_site *home = path ? fb_world_find_site(site->world, NULL, path) : NULL;
            if (path && (home ? home->epoch : 0) != epoch) {
                /* Its tails are removed too, and one of them may be the next object, so start again
                 * from the top. */
                remove_stray(site->world, object);
                object = fb_map_top(&site->map->public, at.x, at.y);
            } else {
                if (home)
                    list_stray(home, object);
                object = object->below;
            }
        }
    }
}

void fbi_site_end_epoch(struct fb_site *site)
{
    if (!site->epoch)
        return;
    site->epoch = 0;
    for (size_t i = 0; i < site->strays.count; i++) {
        struct fb_object *stray = fb_object_resolve(site->world, site->strays.items[i]);
        int64_t epoch;
        if (stray && !(stray->flags & FB_OBJECT_HELD) && stray->map &&
            fbi_stray_home(stray, stray->map->path, &epoch))
            remove_stray(site->world, stray);
    }
    array_free(&site->strays);
}
