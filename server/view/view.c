/* Working out what a player can see.
 *
 * view_make() reads the summary number of each square around the viewer, which is usually a copy of
 * the map's notes. It turns the opaque squares into a grid of bits, and casts shadows on that. For
 * a graphical client, view_light() then adds darkness and lamps. */
#include "server/view/view.h"

#include "common/base/hash.h"
#include "common/base/util.h"
#include "server/view/things.h"

#include <stdlib.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Summaries of squares. */

enum {
    NUMBERS = UINT16_MAX + 1,
    FIRST_TEMPORARY = NUMBERS - TEMPORARY_SUMMARIES,
    /* The objects of a column were allocated in a row, so noting this many squares at once costs
     * little more than noting one, and a walker going north or south finds the next ones ready. */
    READ_AHEAD = 16,
    /* Nearly all outdoor squares, and most indoor ones, have no more objects than this. */
    LOW_PILE = 3,
    PILE_BITS = 9,
    FIRST_SLOTS = 2048,
};

/* A cached pile: the kinds on a square, from the top down, and the number of their summary. */
struct pile {
    const struct fb_kind *kinds[LOW_PILE];
    uint64_t good_until; /* It expires once `readings` passes this, as its kinds may be freed. */
    uint16_t number;
};

struct summaries {
    struct symbols *symbols;
    struct faces *faces;
    size_t count, most, temporaries;
    size_t slot_mask; /* Only this much of `slots` is used, so the rest need not be resident. */
    uint64_t readings;
    struct pile piles[1 << PILE_BITS]; /* A cache: a collision replaces the older entry. */
    uint16_t slots[2 * NUMBERS];       /* Numbers, by the hash of their summaries. */
    struct summary items[NUMBERS];
};

_Static_assert(sizeof(struct summary) == sizeof(struct layers) + sizeof(struct symbol) + 2,
               "a summary has no padding");

struct summaries *summaries_create(const struct fb_archetypes *archetypes, size_t most)
{
    struct summaries *summaries = calloc(1, sizeof *summaries);
    if (!summaries)
        return NULL;
    summaries->most = MIN(most, FIRST_TEMPORARY - 1);
    summaries->slot_mask = FIRST_SLOTS - 1;
    summaries->items[NO_SQUARE].opaque = true;
    summaries->symbols = symbols_create(archetypes);
    summaries->faces = faces_create(archetypes, summaries->symbols);
    if (summaries->symbols && summaries->faces)
        return summaries;
    summaries_free(summaries);
    return NULL;
}

void summaries_free(struct summaries *summaries)
{
    if (!summaries)
        return;
    faces_free(summaries->faces);
    symbols_free(summaries->symbols);
    free(summaries);
}

const struct summary *summaries_items(const struct summaries *summaries)
{
    return summaries->items;
}

struct faces *summaries_faces(const struct summaries *summaries)
{
    return summaries->faces;
}

static struct summary summarise(struct summaries *summaries, const struct fb_object *top)
{
    struct summary summary = {.layers = layers_of(summaries->faces, top)};
    const struct fb_object *shown = NULL;
    bool under_floor = false;
    int left = PILE_DEPTH;
    for (const struct fb_object *object = top; object; object = thing_below(object, &left)) {
        summary.opaque |= fb_object_is(object, FB_TRAIT_BLOCKS_VIEW);
        summary.has_exit |= fb_object_traits(object)->type == FB_TYPE_EXIT;
        if (object->flags & FB_OBJECT_TRANSIENT) {
            shown = object;
        } else if (!under_floor && thing_is_shown(object)) {
            /* The topmost thing stands out, unless somebody is standing in the pile. */
            if (!shown ||
                (fb_object_is(object, FB_TRAIT_ALIVE) && !fb_object_is(shown, FB_TRAIT_ALIVE)))
                shown = object;
            under_floor = fb_object_is(object, FB_TRAIT_FLOOR);
        }
    }
    if (shown)
        summary.symbol = symbol_of(summaries->symbols, shown);
    return summary;
}

/* The slot that has the summary's number, or else the empty one where that belongs. */
static uint16_t *find_slot(struct summaries *summaries, const struct summary *summary)
{
    for (size_t hash = XXH3_64bits(summary, sizeof *summary);; hash++) {
        uint16_t *slot = &summaries->slots[hash & summaries->slot_mask];
        if (!*slot || memcmp(&summaries->items[*slot], summary, sizeof *summary) == 0)
            return slot;
    }
}

static void double_slots(struct summaries *summaries)
{
    memset(summaries->slots, 0, (summaries->slot_mask + 1) * sizeof *summaries->slots);
    summaries->slot_mask = 2 * summaries->slot_mask + 1;
    for (size_t number = 1; number <= summaries->count; number++)
        *find_slot(summaries, &summaries->items[number]) = (uint16_t)number;
}

/* Adds the summary if it is new, or gives it a temporary number if the table is full. */
static uint16_t number_of_summary(struct summaries *summaries, const struct summary *summary)
{
    /* At most half of the slots are ever taken, so a search ends. */
    if (2 * summaries->count > summaries->slot_mask)
        double_slots(summaries);
    uint16_t *slot = find_slot(summaries, summary);
    if (*slot)
        return *slot;

    uint16_t number;
    if (summaries->count < summaries->most)
        number = *slot = (uint16_t)++summaries->count;
    else
        number = (uint16_t)(FIRST_TEMPORARY + summaries->temporaries++ % TEMPORARY_SUMMARIES);
    summaries->items[number] = *summary;
    return number;
}

/* In a cached pile, this stands for any body that carries no light. Each body has a kind of its
 * own, because of its name. But all bodies look alike, and every step makes a pile with a body in
 * it. */
static const struct fb_kind any_body;

/* Lists the kinds of a pile. Returns false if its summary may depend on more than those. */
static bool list_kinds(const struct fb_object *object, const struct fb_kind *kinds[LOW_PILE])
{
    for (size_t i = 0; object && i < LOW_PILE; object = object->below) {
        bool is_body = object->flags & FB_OBJECT_TRANSIENT;
        if (object->flags & FB_OBJECT_TAIL || (is_body && glow_of(object) > 0))
            return false;
        kinds[i++] = is_body ? &any_body : object->kind;
    }
    return !object;
}

static uint16_t number_of_square(struct summaries *summaries, const struct fb_object *top)
{
    struct pile pile = {.good_until = UINT64_MAX};
    bool is_low = list_kinds(top, pile.kinds);
    uint64_t hash = 0;
    for (size_t i = 0; i < LOW_PILE; i++)
        hash = (hash + (uintptr_t)pile.kinds[i]) * UINT64_C(0x9E3779B97F4A7C15);
    struct pile *known = &summaries->piles[hash >> (64 - PILE_BITS)];
    if (is_low && known->good_until >= summaries->readings &&
        memcmp(known->kinds, pile.kinds, sizeof pile.kinds) == 0)
        return known->number;

    struct summary summary = summarise(summaries, top);
    pile.number = number_of_summary(summaries, &summary);
    for (size_t i = 0; i < LOW_PILE && pile.kinds[i]; i++)
        if (pile.kinds[i] != &any_body && pile.kinds[i] != pile.kinds[i]->archetype->kind)
            pile.good_until = summaries->readings;
    if (is_low && pile.number < FIRST_TEMPORARY)
        *known = pile;
    return pile.number;
}

/* Fills in the missing notes of a column from `first` up to `end`, until the table is full. */
static void take_notes(struct summaries *summaries, struct fb_object *const *column,
                       uint16_t *notes, int first, int end)
{
    /* Prefetching all the objects first lets the cache misses overlap. */
    for (int y = first; y < end; y++)
        if (!notes[y])
            __builtin_prefetch(column[y]);
    for (int y = first; y < end && summaries->count < summaries->most; y++)
        if (!notes[y])
            notes[y] = number_of_square(summaries, column[y]);
}

/* The summary number of a square that has no note. `notes` are those of its column, or NULL. */
static uint16_t number_of_unnoted(struct summaries *summaries, const struct fb_map *map,
                                  uint16_t *notes, int x, int y)
{
    int first = y - y % READ_AHEAD;
    if (notes)
        take_notes(summaries, map->columns[x], notes, first, MIN(first + READ_AHEAD, map->height));
    if (notes && notes[y])
        return notes[y];
    uint16_t number = number_of_square(summaries, fb_map_top(map, x, y));
    if (notes && number < FIRST_TEMPORARY)
        notes[y] = number;
    return number;
}

/* Copies notes four at a time, and returns whether it copied them all and none was zero. */
static bool copy_notes(uint16_t *numbers, const uint16_t *notes, int count)
{
    enum { AT_ONCE = sizeof(uint64_t) / sizeof *notes };
    const uint64_t ones = UINT64_C(0x0001000100010001);
    if (count < AT_ONCE)
        return false;
    uint64_t borrows = 0;
    for (int i = 0; i < count; i += AT_ONCE) {
        int from = MIN(i, count - AT_ONCE);
        uint64_t word;
        memcpy(&word, notes + from, sizeof word);
        memcpy(numbers + from, &word, sizeof word);
        borrows |= (word - ones) & ~word;
    }
    return !(borrows & ones << 15);
}

void summaries_read(struct summaries *summaries, const struct fb_patch *patch, uint16_t *numbers,
                    size_t stride)
{
    struct fb_map *map = patch->map;
    uint16_t *all_notes = fb_map_notes(map);
    size_t height = (size_t)map->height;
    summaries->readings++;
    for (int x = patch->x; all_notes && x < patch->x + patch->width; x++) {
        __builtin_prefetch(all_notes + (size_t)x * height + patch->y);
        __builtin_prefetch(all_notes + (size_t)x * height + patch->y + patch->height - 1);
    }

    for (int x = patch->x; x < patch->x + patch->width; x++, numbers += stride) {
        uint16_t *notes = all_notes ? all_notes + (size_t)x * height : NULL;
        if (notes && copy_notes(numbers, notes + patch->y, patch->height))
            continue;
        for (int i = 0, y = patch->y; i < patch->height; i++, y++)
            numbers[i] = LIKELY(notes && notes[y]) ? notes[y]
                                                   : number_of_unnoted(summaries, map, notes, x, y);
    }
}

/* -------------------------------------------------------------------------------------------------
 * Line of sight, by symmetric shadowcasting.
 *
 * Each quarter of the view is swept row by row, outwards, between two slopes that narrow as walls
 * cut in. A row is one word of bits, so the cost is per gap and not per square. */

/* One quarter of the view. Each of its rows is a column of a grid. For the north and south
 * quarters, the grids are transposed first. */
struct quarter {
    const uint32_t *walls; /* Both point to the viewer's own row. */
    uint32_t *seen;
    ptrdiff_t forward;  /* 1 or -1. */
    int depth, breadth; /* How far the view reaches ahead, and to either side. */
};

struct slope {
    int rise, run;
};

static int floor_divide(int dividend, int divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* Squares of a row are counted from its middle. */
static uint32_t square_bit(const struct quarter *quarter, int square)
{
    return UINT32_C(1) << (quarter->breadth + square);
}

static struct slope near_edge_of(int square, int row)
{
    return (struct slope){2 * square - 1, 2 * row};
}

static void sweep(const struct quarter *quarter, int row, struct slope from, struct slope to)
{
    if (row > quarter->depth)
        return;
    int first = floor_divide(2 * row * from.rise + from.run, 2 * from.run);
    int last = -floor_divide(-2 * row * to.rise + to.run, 2 * to.run);
    first = MAX(first, -quarter->breadth);
    last = MIN(last, quarter->breadth);
    if (first > last)
        return;
    uint32_t touched = 2 * square_bit(quarter, last) - square_bit(quarter, first);
    uint32_t open = touched & ~quarter->walls[row * quarter->forward];

    /* A wall is seen if any of it is, but an open square only if its centre is. */
    uint32_t grazed = (first * from.run < row * from.rise ? square_bit(quarter, first) : 0) |
                      (last * to.run > row * to.rise ? square_bit(quarter, last) : 0);
    quarter->seen[row * quarter->forward] |= touched & ~(open & grazed);

    while (open) {
        /* Adding a gap's lowest bit carries through the gap, into the square past its end. */
        uint32_t carried = open + (open & -open);
        int begin = (int)lowest_bit(open) - quarter->breadth;
        int end = (int)lowest_bit(carried) - quarter->breadth;
        sweep(quarter, row + 1, begin > first ? near_edge_of(begin, row) : from,
              end <= last ? near_edge_of(end, row) : to);
        open &= carried;
    }
}

static void sweep_both_ways(const struct grid *walls, struct grid *seen, int depth, int breadth)
{
    for (ptrdiff_t forward = -1; forward <= 1; forward += 2) {
        struct quarter quarter = {&walls->columns[depth], &seen->columns[depth], forward, depth,
                                  breadth};
        sweep(&quarter, 1, (struct slope){-1, 1}, (struct slope){1, 1});
    }
}

/* Swaps the two off-diagonal quarters of each block that is `2 * half` bits to a side. Inlining
 * makes `half` and `mask` constants, which lets the compiler do several columns at once. */
static ALWAYS_INLINE void swap_quarters(struct grid *grid, size_t half, uint32_t mask)
{
    for (size_t block = 0; block < COUNT_OF(grid->columns); block += 2 * half) {
        uint32_t *first = &grid->columns[block];
        for (size_t i = 0; i < half; i++) {
            uint32_t differing = (first[i] >> half ^ first[i + half]) & mask;
            first[i] ^= differing << half;
            first[i + half] ^= differing;
        }
    }
}

static void transpose(struct grid *grid)
{
    swap_quarters(grid, 16, 0x0000FFFF);
    swap_quarters(grid, 8, 0x00FF00FF);
    swap_quarters(grid, 4, 0x0F0F0F0F);
    swap_quarters(grid, 2, 0x33333333);
    swap_quarters(grid, 1, 0x55555555);
}

struct grid sight_from(const struct grid *walls, int x, int y)
{
    struct grid transposed = *walls, seen = {0};
    transpose(&transposed);
    sweep_both_ways(&transposed, &seen, y, x);
    transpose(&seen);
    sweep_both_ways(walls, &seen, x, y);
    grid_add(&seen, x, y);
    return seen;
}

/* -------------------------------------------------------------------------------------------------
 * Views. */

_Static_assert(VIEW_SIDE *VIEW_SIDE <= TEMPORARY_SUMMARIES,
               "a whole view may have temporary numbers");

struct reading {
    struct view *view;
    struct summaries *summaries;
};

static void read_patch(void *context, const struct fb_patch *patch)
{
    struct reading *reading = context;
    if (patch->map)
        summaries_read(reading->summaries, patch, &reading->view->squares[patch->left][patch->top],
                       VIEW_SIDE);
}

void view_make(struct view *view, struct summaries *summaries, const struct fb_object *viewer,
               int radius_x, int radius_y)
{
    *view = (struct view){.viewer = viewer,
                          .radius_x = radius_x,
                          .radius_y = radius_y,
                          .summaries = summaries_items(summaries)};
    struct fb_place corner = {fb_map_site(viewer->map), viewer->x - radius_x, viewer->y - radius_y};
    fb_place_cover(corner, 2 * radius_x + 1, 2 * radius_y + 1, read_patch,
                   &(struct reading){view, summaries});

    struct grid walls = {0};
    for (int x = 0; x <= 2 * radius_x; x++) {
        uint32_t column = 0;
        for (int y = 2 * radius_y; y >= 0; y--)
            column = 2 * column + view->summaries[view->squares[x][y]].opaque;
        walls.columns[x] = column;
    }
    view->seen = sight_from(&walls, radius_x, radius_y);
}

enum {
    FULL_LIGHT = 255,
    /* Even with no lamp, a player makes out the squares this near. */
    NIGHT_SIGHT = 2,
    /* Light comes in steps, so that a walking player changes the light of few squares. Each level
     * of a map's darkness takes one step away. */
    LIGHT_STEP = FULL_LIGHT / FB_MAX_DARKNESS,
};

static bool view_contains(const struct view *view, int x, int y)
{
    return x >= 0 && x <= 2 * view->radius_x && y >= 0 && y <= 2 * view->radius_y;
}

static void shine(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE], int from_x,
                  int from_y, int reach)
{
    for (int dx = -reach - 1; dx <= reach + 1; dx++) {
        for (int dy = -reach - 1; dy <= reach + 1; dy++) {
            if (!view_contains(view, from_x + dx, from_y + dy))
                continue;
            int distance = MAX(abs(dx), abs(dy)) + MIN(abs(dx), abs(dy)) / 2;
            int light = MIN(FULL_LIGHT, (reach + 2 - distance) * LIGHT_STEP * 3 / 2);
            struct layers *layers = &squares[from_x + dx][from_y + dy];
            layers->light = (uint8_t)MAX(layers->light, light);
        }
    }
}

static void light_lamps(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE])
{
    uint8_t carried = glow_of(view->viewer);
    shine(view, squares, view->radius_x, view->radius_y, MAX(carried, NIGHT_SIGHT));
    for (int x = 0; x <= 2 * view->radius_x; x++)
        for (int y = 0; y <= 2 * view->radius_y; y++)
            if (squares[x][y].glow && grid_has(&view->seen, x, y))
                shine(view, squares, x, y, squares[x][y].glow);
}

void view_light(const struct view *view, struct layers squares[VIEW_SIDE][VIEW_SIDE])
{
    for (int x = 0; x <= 2 * view->radius_x; x++)
        for (int y = 0; y <= 2 * view->radius_y; y++)
            squares[x][y] = view->summaries[view->squares[x][y]].layers;
    int ambient = FULL_LIGHT - view->viewer->map->darkness * LIGHT_STEP;
    if (ambient < FULL_LIGHT)
        light_lamps(view, squares);

    /* A big picture's corner lies to the south-east, so this loop reaches the corner after every
     * square that points to it. */
    struct grid shown = view->seen;
    for (int x = 0; x <= 2 * view->radius_x; x++) {
        for (int y = 0; y <= 2 * view->radius_y; y++) {
            struct layers *layers = &squares[x][y];
            bool is_shown = grid_has(&shown, x, y) && view->squares[x][y] != NO_SQUARE;
            layers->light = is_shown ? (uint8_t)MAX(layers->light, ambient) : 0;

            /* A client draws a building only if it is shown the square of the picture's corner. */
            int corner_x = x + layers->corner.dx, corner_y = y + layers->corner.dy;
            if ((corner_x != x || corner_y != y) && layers->light &&
                view_contains(view, corner_x, corner_y)) {
                struct layers *corner = &squares[corner_x][corner_y];
                grid_add(&shown, corner_x, corner_y);
                corner->light = MAX(corner->light, LIGHT_STEP);
            }
        }
    }
}
