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
 * and fetching their objects again would be most of what a step costs. So a square is summed up in
 * the map's note for it: the number of its summary, which is never zero, and whether it is plain.
 * Nearly all are: they show an object that a stand-in will do for, and have no exit. */
enum { NOTE_PLAIN = 1, NOTE_NUMBER_SHIFT = 1 };

static bool is_plain(const struct fb_object *top, const struct fb_object *shown)
{
    if (!shown || shown->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT) ||
        shown->kind != shown->kind->archetype->kind)
        return false;
    for (; top; top = top->below)
        if (fb_object_traits(top)->type == FB_TYPE_EXIT)
            return false;
    return true;
}

static uint16_t note_of(struct looks *looks, const struct fb_object *top, struct view_square square,
                        struct collage collage)
{
    bool plain = is_plain(top, square.shown);
    struct summary summary = {collage, plain ? square.shown->kind->archetype->index : 0,
                              square.opaque};
    uint16_t number = summaries_number(looks_summaries(looks), &summary);
    return (uint16_t)(number << NOTE_NUMBER_SHIFT | (number && plain ? NOTE_PLAIN : 0));
}

bool view_may_have_exit(struct fb_map *map, int x, int y)
{
    const uint16_t *notes = fb_map_notes(map);
    return !notes || !(notes[x * map->height + y] & NOTE_PLAIN);
}

/* A square whose note does not say enough, and which must be looked at. */
struct unknown {
    struct fb_object *const *top;
    struct view_square *square;
    struct collage *collage; /* Or NULL. */
    uint16_t *note;          /* Or NULL. */
};

static size_t read_notes(struct view *view, const struct fb_patch *patch, struct unknown *unknowns)
{
    struct fb_map *map = patch->map;
    uint16_t *notes = fb_map_notes(map);
    const struct fb_object *stand_ins = looks_stand_ins(view->looks);
    const struct summary *summaries = looks_summaries(view->looks)->items;
    for (int x = 0; notes && x < patch->width; x++)
        __builtin_prefetch(&notes[(patch->x + x) * map->height + patch->y + patch->height / 2]);

    /* Any note will do for pictures, but text needs the object unless it is plain. */
    uint16_t enough = view->collages ? UINT16_MAX : NOTE_PLAIN;
    size_t count = 0;
    for (int x = 0; x < patch->width; x++) {
        struct view_square *column = &view->squares[patch->left + x][patch->top];
        struct collage *collages =
            view->collages ? &view->collages[patch->left + x][patch->top] : NULL;
        for (int y = 0; y < patch->height; y++) {
            uint16_t *note = notes ? &notes[(patch->x + x) * map->height + patch->y + y] : NULL;
            if (LIKELY(note && *note & enough)) {
                const struct summary *summary = &summaries[*note >> NOTE_NUMBER_SHIFT];
                column[y] =
                    (struct view_square){&stand_ins[summary->shown], true, summary->opaque, false};
                if (collages)
                    collages[y] = summary->collage;
            } else {
                unknowns[count] =
                    (struct unknown){&map->columns[patch->x + x][patch->y + y], &column[y],
                                     collages ? &collages[y] : NULL, note};
                __builtin_prefetch(unknowns[count++].top);
            }
        }
    }
    return count;
}

static void look_into(struct looks *looks, const struct unknown *unknown)
{
    *unknown->square = survey_square(*unknown->top);

    /* Text has no use for the note of a square that is not plain. */
    if (!unknown->collage && !is_plain(*unknown->top, unknown->square->shown))
        return;
    struct collage collage = collage_of(looks_faces(looks), *unknown->top);
    if (unknown->collage)
        *unknown->collage = collage;
    if (unknown->note)
        *unknown->note = note_of(looks, *unknown->top, *unknown->square, collage);
}

static void survey_patch(void *context, const struct fb_patch *patch)
{
    struct view *view = context;
    struct unknown unknowns[VIEW_SIDE * VIEW_SIDE];
    size_t count = patch->map ? read_notes(view, patch, unknowns) : 0;

    /* Asking for them all first lets the cache misses overlap. */
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(*unknowns[i].top);
    for (size_t i = 0; i < count; i++)
        look_into(view->looks, &unknowns[i]);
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
    if (view->collages)
        memset(view->collages, 0, VIEW_SIDE * sizeof *view->collages);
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
