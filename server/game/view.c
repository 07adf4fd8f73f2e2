#include "server/game/view.h"

#include "common/base/util.h"
#include "server/game/looks.h"

#include <stdlib.h>
#include <string.h>

static struct view_square survey_square(const struct fb_object *top)
{
    struct view_square square = {.exists = true};
    bool under_floor = false;
    for (const struct fb_object *object = top; object; object = object->below) {
        unsigned traits = fb_object_traits(object)->flags;
        square.opaque |= (traits & FB_TRAIT_BLOCKS_VIEW) != 0;
        if (object->flags & FB_OBJECT_TRANSIENT) {
            square.shown = object;
        } else if (!under_floor && !(traits & (FB_TRAIT_INVISIBLE | FB_TRAIT_PLACEHOLDER))) {
            /* The topmost thing stands out, unless somebody is standing in the pile. */
            if (!square.shown ||
                (traits & FB_TRAIT_ALIVE && !fb_object_is(square.shown, FB_TRAIT_ALIVE)))
                square.shown = object;
            under_floor = traits & FB_TRAIT_FLOOR;
        }
    }
    return square;
}

/* With many players, each one's surroundings have left the processor's cache since the last tick,
 * and fetching their objects again would be most of what a step costs. So a square that shows a
 * plain object and has no exit, as nearly all do, is summed up in the map's note for it: the
 * archetype's index, which is never zero, and whether it is opaque. */
enum { NOTE_OPAQUE = 1, NOTE_INDEX_SHIFT = 1 };

static uint16_t note_of(const struct fb_object *top, struct view_square square)
{
    if (!square.shown || square.shown->flags & FB_OBJECT_TAIL)
        return 0;
    const struct fb_archetype *archetype = square.shown->kind->archetype;
    if (archetype->kind != square.shown->kind || archetype->index > UINT16_MAX >> NOTE_INDEX_SHIFT)
        return 0;
    for (; top; top = top->below)
        if (fb_object_traits(top)->type == FB_TYPE_EXIT)
            return 0;
    return (uint16_t)(archetype->index << NOTE_INDEX_SHIFT | (square.opaque ? NOTE_OPAQUE : 0));
}

bool view_may_have_exit(struct fb_map *map, int x, int y)
{
    const uint16_t *notes = fb_map_notes(map);
    return !notes || notes[x * map->height + y] == 0;
}

/* A square that has no note, and must be looked at. */
struct unknown {
    struct fb_object *const *top;
    struct view_square *square;
    uint16_t *note;
};

static size_t read_notes(struct view *view, const struct fb_patch *patch, struct unknown *unknowns)
{
    struct fb_map *map = patch->map;
    uint16_t *notes = fb_map_notes(map);
    const struct fb_object *stand_ins = looks_stand_ins(view->looks);
    for (int x = 0; notes && x < patch->width; x++)
        __builtin_prefetch(&notes[(patch->x + x) * map->height + patch->y + patch->height / 2]);

    size_t count = 0;
    for (int x = 0; x < patch->width; x++) {
        struct view_square *column = &view->squares[patch->left + x][patch->top];
        for (int y = 0; y < patch->height; y++) {
            uint16_t *note = notes ? &notes[(patch->x + x) * map->height + patch->y + y] : NULL;
            if (LIKELY(note && *note)) {
                column[y] = (struct view_square){&stand_ins[*note >> NOTE_INDEX_SHIFT], true,
                                                 *note & NOTE_OPAQUE, false};
            } else {
                unknowns[count] =
                    (struct unknown){&map->columns[patch->x + x][patch->y + y], &column[y], note};
                __builtin_prefetch(unknowns[count++].top);
            }
        }
    }
    return count;
}

static void survey_patch(void *context, const struct fb_patch *patch)
{
    struct unknown unknowns[VIEW_SIDE * VIEW_SIDE];
    size_t count = patch->map ? read_notes(context, patch, unknowns) : 0;

    /* Asking for them all first lets the cache misses overlap. */
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(*unknowns[i].top);
    for (size_t i = 0; i < count; i++) {
        *unknowns[i].square = survey_square(*unknowns[i].top);
        if (unknowns[i].note)
            *unknowns[i].note = note_of(*unknowns[i].top, *unknowns[i].square);
    }
}

/* Sight is symmetric shadowcasting: each quarter of the view is swept row by row, outwards, between
 * two slopes that narrow as walls cut in. Whoever can be seen can see back. */
struct quarter {
    struct view *view;
    int forward_x, forward_y;
    int depth, breadth; /* How far the view reaches ahead, and to either side. */
};

struct slope {
    int rise, run;
};

static int floor_divide(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

static void sweep(const struct quarter *quarter, int row, struct slope from, struct slope to)
{
    if (row > quarter->depth)
        return;
    struct view *view = quarter->view;
    int first = floor_divide(2 * row * from.rise + from.run, 2 * from.run);
    int last = -floor_divide(-2 * row * to.rise + to.run, 2 * to.run);
    first = first < -quarter->breadth ? -quarter->breadth : first;
    last = last > quarter->breadth ? quarter->breadth : last;

    bool in_shadow = true;
    for (int column = first; column <= last; column++) {
        struct view_square *square = &view->squares[view->radius_x + row * quarter->forward_x +
                                                    column * abs(quarter->forward_y)]
                                                   [view->radius_y + row * quarter->forward_y +
                                                    column * abs(quarter->forward_x)];
        bool wall = square->opaque || !square->exists;
        square->seen |=
            wall || (column * from.run >= row * from.rise && column * to.run <= row * to.rise);

        struct slope edge = {2 * column - 1, 2 * row};
        if (wall && !in_shadow)
            sweep(quarter, row + 1, from, edge);
        else if (!wall && in_shadow && column > first)
            from = edge;
        in_shadow = wall;
    }
    if (!in_shadow)
        sweep(quarter, row + 1, from, to);
}

void view_survey(struct view *view)
{
    const struct fb_object *viewer = view->viewer;
    int radius_x = view->radius_x, radius_y = view->radius_y;
    memset(view->squares, 0, sizeof view->squares);
    fb_place_cover(
        (struct fb_place){fb_map_site(viewer->map), viewer->x - radius_x, viewer->y - radius_y},
        2 * radius_x + 1, 2 * radius_y + 1, survey_patch, view);

    view->squares[radius_x][radius_y].shown = viewer;
    view->squares[radius_x][radius_y].seen = true;
    const struct quarter quarters[] = {
        {view, 0, -1, radius_y, radius_x},
        {view, 0, 1, radius_y, radius_x},
        {view, -1, 0, radius_x, radius_y},
        {view, 1, 0, radius_x, radius_y},
    };
    for (size_t i = 0; i < 4; i++)
        sweep(&quarters[i], 1, (struct slope){-1, 1}, (struct slope){1, 1});
}
