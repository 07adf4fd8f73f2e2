#include "server/view/summary.h"

#include "common/base/hash.h"
#include "common/base/util.h"
#include "server/view/things.h"

#include <stdlib.h>
#include <string.h>

enum {
    NUMBERS = UINT16_MAX + 1,
    FIRST_TEMPORARY = NUMBERS - TEMPORARY_SUMMARIES,
    /* The objects of a column were allocated in a row, so noting this many squares at once costs
     * little more than noting one, and a walker going north or south finds the next ones ready. */
    READ_AHEAD = 16,
    /* Nearly all outdoor squares, and most indoor ones, have no more objects than this. */
    LOW_PILE = 3,
    PILE_BITS = 9,
};

/* The kinds on a square, from the top down, and the summary that they came to. */
struct pile {
    const struct fb_kind *kinds[LOW_PILE];
    uint64_t good_until; /* The last reading that may use it: a kind may be freed after that. */
    uint16_t number;
};

struct summaries {
    struct symbols *symbols;
    struct faces *faces;
    size_t count, most, temporaries;
    uint64_t readings;
    struct pile piles[1 << PILE_BITS]; /* A hash table that forgets on a clash. */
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

/* Adds the summary if it is new, or gives it a temporary number if the table is full. */
static uint16_t number_of_summary(struct summaries *summaries, const struct summary *summary)
{
    /* At most half of the slots are ever taken, so the search ends. */
    uint16_t *slot;
    for (size_t hash = XXH3_64bits(summary, sizeof *summary);
         *(slot = &summaries->slots[hash % COUNT_OF(summaries->slots)]); hash++)
        if (memcmp(&summaries->items[*slot], summary, sizeof *summary) == 0)
            return *slot;

    uint16_t number;
    if (summaries->count < summaries->most)
        number = *slot = (uint16_t)++summaries->count;
    else
        number = (uint16_t)(FIRST_TEMPORARY + summaries->temporaries++ % TEMPORARY_SUMMARIES);
    summaries->items[number] = *summary;
    return number;
}

/* Stands in a pile for a body that carries no light. Each has a kind of its own, for its name, but
 * they all look alike, and every step makes a pile with one in it. */
static const struct fb_kind any_body;

/* Returns false if the square's summary may depend on more than these kinds. */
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

/* Notes the squares of a column from `first` up to `end`, as far as there is room to. */
static void take_notes(struct summaries *summaries, struct fb_object *const *column,
                       uint16_t *notes, int first, int end)
{
    /* Asking for them all first lets the cache misses overlap. */
    for (int y = first; y < end; y++)
        if (!notes[y])
            __builtin_prefetch(column[y]);
    for (int y = first; y < end && summaries->count < summaries->most; y++)
        if (!notes[y])
            notes[y] = number_of_square(summaries, column[y]);
}

/* For a square that has no note. `notes` are its column's, or NULL. */
static uint16_t look_into(struct summaries *summaries, const struct fb_map *map, uint16_t *notes,
                          int x, int y)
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
            numbers[i] =
                LIKELY(notes && notes[y]) ? notes[y] : look_into(summaries, map, notes, x, y);
    }
}
