#include "common/load/room.h"

static bool has_wall_at(const struct fb_object *head, int x, int y)
{
    const struct fb_archetype *part = head->kind->archetype->next_part;
    while (part && !(head->x + part->x == x && head->y + part->y == y && kind_is_wall(part->kind)))
        part = part->next_part;
    return part != NULL;
}

bool fbi_is_covered(const struct map *map, int x, int y)
{
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (const struct fb_object *head = fb_map_top(&map->public, at.x, at.y); head;
             head = head->below)
            if (fb_object_is(head, FB_TRAIT_HAS_PARTS) && has_wall_at(head, x, y))
                return true;
    return false;
}

bool fbi_list_is_walled(const struct fb_object *list)
{
    bool has_wall = false;
    for (; list; list = list->below) {
        if (fb_object_traits(list)->move_allow & FB_MOVE_WALK)
            return false;
        has_wall |= kind_is_wall(list->kind);
    }
    return has_wall;
}

bool fbi_is_walled(const struct map *map, int x, int y)
{
    return fbi_list_is_walled(fb_map_top(&map->public, x, y)) || fbi_is_covered(map, x, y);
}

/* An empty square is the void around a map's rooms. */
static bool is_open(const struct map *map, int x, int y, bool must_last)
{
    const struct fb_map *public = &map->public;
    return fb_map_contains(public, x, y) && fb_map_top(public, x, y) &&
           (!must_last || lifetime_is_endless(map->lifetime) ||
            fb_map_has_unique_floor(public, x, y)) &&
           !fb_map_obstacle(public, x, y, FB_MOVE_WALK) && !fbi_is_covered(map, x, y);
}

static int clamp(int coordinate, int size)
{
    return MAX(0, MIN(coordinate, size - 1));
}

/* Searches rings of growing size, each from the middles of its sides to its corners. */
static bool find_nearest(const struct map *map, bool must_last, int *x, int *y)
{
    int width = map->public.width, height = map->public.height;
    for (int ring = 0; ring < MAX(width, height); ring++) {
        for (int aside = 0; aside <= MIN(ring, MIN(width, height)); aside++) {
            for (int turn = 0; turn < 8; turn++) {
                int far = turn & 1 ? -ring : ring, near = turn & 2 ? -aside : aside;
                int to_x = clamp(*x, width) + (turn & 4 ? near : far);
                int to_y = clamp(*y, height) + (turn & 4 ? far : near);
                if (is_open(map, to_x, to_y, must_last)) {
                    *x = to_x;
                    *y = to_y;
                    return true;
                }
            }
        }
    }
    return false;
}

bool fbi_find_lasting_room(struct room_search *search, const struct map *map, int *x, int *y)
{
    search->lacks_lasting_room = search->lacks_lasting_room || !find_nearest(map, true, x, y);
    return !search->lacks_lasting_room;
}

void fbi_find_room(struct room_search *search, const struct map *map, int *x, int *y)
{
    search->lacks_room = search->lacks_room || !find_nearest(map, false, x, y);
    *x = clamp(*x, map->public.width);
    *y = clamp(*y, map->public.height);
}
