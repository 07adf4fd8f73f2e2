#include "common/load/room.h"

static void note_tails(struct room *room, const struct fb_object *head)
{
    for (const struct fb_archetype *part = head->kind->archetype->next_part; part;
         part = part->next_part) {
        int x = head->x + part->x, y = head->y + part->y;
        if (!kind_is_wall(part->kind) || !fb_map_contains(&room->map->public, x, y))
            continue;
        size_t index = square_index(room->map, x, y);
        room->covered[index / 64] |= bit(index);
    }
}

bool fbi_room_open(struct room *room, const struct map *map)
{
    *room =
        (struct room){.map = map, .covered = calloc(mark_words(&map->public), sizeof(uint64_t))};
    for (struct mark_cursor at = {0}; room->covered && fbi_map_next_marked(map, MARK_HEAD, &at);)
        for (const struct fb_object *head = fb_map_top(&map->public, at.x, at.y); head;
             head = head->below)
            if (fb_object_is(head, FB_TRAIT_HAS_PARTS))
                note_tails(room, head);
    return room->covered != NULL;
}

void fbi_room_close(struct room *room)
{
    free(room->covered);
}

bool fbi_room_is_covered(const struct room *room, int x, int y)
{
    size_t index = square_index(room->map, x, y);
    return room->covered[index / 64] & bit(index);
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

bool fbi_room_is_walled(const struct room *room, int x, int y)
{
    return fbi_list_is_walled(fb_map_top(&room->map->public, x, y)) ||
           fbi_room_is_covered(room, x, y);
}

/* An empty square is the void around a map's rooms. */
static bool is_open(const struct room *room, int x, int y, bool must_last)
{
    const struct fb_map *public = &room->map->public;
    return fb_map_contains(public, x, y) && fb_map_top(public, x, y) &&
           (!must_last || lifetime_is_endless(room->map->lifetime) ||
            fb_map_has_unique_floor(public, x, y)) &&
           !fb_map_obstacle(public, x, y, FB_MOVE_WALK) && !fbi_room_is_covered(room, x, y);
}

static int clamp(int coordinate, int size)
{
    return MAX(0, MIN(coordinate, size - 1));
}

/* Searches rings of growing size, each from the middles of its sides to its corners. */
static bool find_nearest(const struct room *room, bool must_last, int *x, int *y)
{
    int width = room->map->public.width, height = room->map->public.height;
    for (int ring = 0; ring < MAX(width, height); ring++) {
        for (int aside = 0; aside <= MIN(ring, MIN(width, height)); aside++) {
            for (int turn = 0; turn < 8; turn++) {
                int far = turn & 1 ? -ring : ring, near = turn & 2 ? -aside : aside;
                int to_x = clamp(*x, width) + (turn & 4 ? near : far);
                int to_y = clamp(*y, height) + (turn & 4 ? far : near);
                if (is_open(room, to_x, to_y, must_last)) {
                    *x = to_x;
                    *y = to_y;
                    return true;
                }
            }
        }
    }
    return false;
}

bool fbi_room_find_lasting(struct room *room, int *x, int *y)
{
    room->lacks_lasting = room->lacks_lasting || !find_nearest(room, true, x, y);
    return !room->lacks_lasting;
}

void fbi_room_find(struct room *room, int *x, int *y)
{
    room->lacks_any = room->lacks_any || !find_nearest(room, false, x, y);
    *x = clamp(*x, room->map->public.width);
    *y = clamp(*y, room->map->public.height);
}
