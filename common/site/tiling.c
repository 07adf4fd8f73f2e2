/* Following tile links. Neighbours line up at their north or west ends, sizes need not match, and
 * links may loop. Every hop brings a coordinate nearer to its map, so a search always ends. */
#include "common/site/tiling.h"

#include "common/site/records.h"

static struct fb_site *neighbour(struct fb_site *site, enum fb_edge edge)
{
    const char *path = site->map->public.tiles[edge];
    if (path && !site->neighbours[edge]) {
        /* No link leads into a level, because its site may be freed. */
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

enum fb_reach fbi_place_hop(struct fb_place *place)
{
    if (place->x < 0 || place->x >= fb_site_map(place->site)->width)
        return hop(place, place->x < 0 ? FB_WEST : FB_EAST);
    return hop(place, place->y < 0 ? FB_NORTH : FB_SOUTH);
}

enum fb_reach fb_place_resolve(struct fb_place *place)
{
    enum fb_reach reach = fb_site_map(place->site) ? FB_REACHED : FB_NOT_READY;
    while (reach == FB_REACHED && !fb_map_contains(fb_site_map(place->site), place->x, place->y))
        reach = fbi_place_hop(place);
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
