#include "common/load/stock.h"

#include "common/load/bases.h"
#include "common/load/roller.h"

#include <string.h>

/* The most that a map is rated at. */
enum { HARDEST_RATING = 20 };

/* A map has few kinds of creatures and of holders, and reading a kind's attributes is slow. So what
 * was read is kept in tables of this size, by the kind's address. */
enum { KNOWN_KIND_BITS = 5 };

static double total_experience(const struct map *map)
{
    struct {
        const struct fb_kind *kind;
        double experience;
    } known[1 << KNOWN_KIND_BITS] = {0};

    double total = 0;
    for (struct mark_cursor at = {0}; fbi_map_next_marked(map, MARK_ACTOR, &at);) {
        const struct fb_object *object = fb_map_top(&map->public, at.x, at.y);
        for (; object; object = object->below) {
            if (!fb_object_is(object, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR))
                continue;
            size_t place = spread((uintptr_t)object->kind, KNOWN_KIND_BITS);
            if (known[place].kind != object->kind) {
                known[place].kind = object->kind;
                known[place].experience = (double)fb_object_int(object, FB_KEY_EXP);
            }
            total += known[place].experience;
        }
    }
    return total;
}

void fbi_map_rate_difficulty(struct map *map)
{
    /* The experience that each level needs, in thousands. */
    static const uint16_t levels[HARDEST_RATING - 1] = {
        0, 2, 4, 8, 16, 32, 64, 125, 250, 500, 900, 1400, 2000, 2600, 3300, 4100, 4900, 5700, 6600};
    if (map->difficulty > 0)
        return;
    double density = total_experience(map) / (map->public.width * map->public.height + 1);
    map->difficulty = 1;
    while (map->difficulty < HARDEST_RATING && levels[map->difficulty - 1] < density)
        map->difficulty++;
}

/* It counts as a user of both kinds, so that neither's address can come to mean another. */
struct known_holder {
    const struct fb_kind *kind;
    const struct fb_kind *stocked; /* What a shop floor becomes, once one has. */
    struct holder holder;
};

struct stocking {
    struct map *map;
    struct roller roller;
    struct builder builder; /* It has no map, and only hands out objects. */
    struct known_holder known[1 << KNOWN_KIND_BITS];
    struct free_batch markers;
};

static void forget(struct stocking *stocking, const struct known_holder *known)
{
    struct map *map = stocking->map;
    size_t freed = known->kind ? fbi_kind_release(map->origin.table, known->kind) : 0;
    if (known->stocked)
        freed += fbi_kind_release(map->origin.table, known->stocked);
    map->kind_bytes -= MIN(freed, map->kind_bytes);
}

static struct known_holder *look_up(struct stocking *stocking, const struct fb_kind *kind)
{
    struct known_holder *known = &stocking->known[spread((uintptr_t)kind, KNOWN_KIND_BITS)];
    if (UNLIKELY(known->kind != kind)) {
        forget(stocking, known);
        kind_add_user_unshared(kind);
        *known = (struct known_holder){kind, NULL, roller_describe(&stocking->roller, kind)};
    }
    return known;
}

static bool note_stocked(struct map *map, struct fb_object *floor, struct known_holder *known)
{
    if (known->stocked) {
        kind_drop_user_unshared(floor->kind);
        floor->kind = known->stocked;
    } else {
        if (!fbi_object_set(&map->origin, floor,
                            &(struct setting){.key = FB_KEY_AUTO_APPLY, .value = {"0", 1}}))
            return false;
        known->stocked = floor->kind;
        map->kind_bytes += kind_of(floor->kind)->size;
    }
    kind_add_user_unshared(known->stocked);
    return true;
}

static bool stays_on_top(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_PLACED || fb_object_is(object, FB_TRAIT_ALIVE) ||
           object_hovers(object);
}

/* Puts a loose list on the holder's square, in the same order. */
static void lay_out(struct map *map, const struct fb_object *holder, struct fb_object *list)
{
    struct fb_object *below = fb_map_top(&map->public, holder->x, holder->y);
    while (below != holder && stays_on_top(below))
        below = below->below;
    for (struct fb_object *object = list, *next; object; object = next) {
        next = object->below;
        object->flags &= (uint8_t)~FB_OBJECT_HELD;
        fbi_map_insert(map, object, holder->x, holder->y, below);
    }
}

static void remove_marker(struct stocking *stocking, struct fb_object *marker)
{
    if (marker->inventory) {
        lay_out(stocking->map, marker, marker->inventory);
        marker->inventory = NULL;
    }
    fbi_map_unlink(marker);
    fbi_free_batch_add(&stocking->markers, marker);
    stocking->map->public.objects--;
}

static bool stock_from(struct stocking *stocking, struct fb_object *object)
{
    struct known_holder *known = look_up(stocking, object->kind);
    const struct holder *holder = &known->holder;
    stocking->map->used_seed |= holder->list || object->inventory;

    /* A player can have put a marker down only while there was no treasure. It is theirs. */
    if (object->flags & FB_OBJECT_PLACED)
        return true;
    if (holder->role == HOLDS_TREASURE)
        return true;
    if (holder->role == STOCKS_SHOP && !holder->list)
        return true;

    struct fb_object *products;
    stocking->roller.draw.steps = 0;
    if (!map_note_base(stocking->map, object->x, object->y) ||
        !fbi_roller_roll(&stocking->roller, holder, &products))
        return false;
    lay_out(stocking->map, object, products);
    if (holder->role == STOCKS_SHOP)
        return note_stocked(stocking->map, object, known);
    remove_marker(stocking, object);
    return true;
}

static bool stock_square(struct stocking *stocking, uint64_t seed, int x, int y)
{
    stocking->roller.draw.dice = dice_for(seed, square_use(x, y, 0));

    /* Products go above their holder, so this never comes to them. */
    for (struct fb_object *object = fb_map_top(&stocking->map->public, x, y), *next; object;
         object = next) {
        next = object->below;
        if (kind_may_have_treasure(object->kind) && !stock_from(stocking, object))
            return false;
    }
    return true;
}

/* It is apart so that a map with nothing to roll does not touch its large frame. */
static NEVER_INLINE bool stock_marked(struct map *map, const struct treasures *treasures,
                                      uint64_t seed, const struct read_context *context)
{
    struct stocking stocking;
    stocking.map = map;
    memset(stocking.known, 0, sizeof stocking.known);
    fbi_free_batch_begin(&stocking.markers, map->origin.table);
    fbi_roller_begin(&stocking.roller, treasures, context, map->difficulty);
    stocking.roller.context.origin = map->origin;
    stocking.roller.builder = &stocking.builder;
    fbi_builder_begin(&stocking.builder, &map->origin, context->profile);

    bool ok = true;
    for (struct mark_cursor at = {0}; ok && fbi_map_next_marked(map, MARK_TREASURE, &at);)
        ok = stock_square(&stocking, seed, at.x, at.y);

    map->public.objects += stocking.roller.objects;
    map->kind_bytes += stocking.roller.kind_bytes;
    fbi_roller_end(&stocking.roller);
    fbi_builder_end(&stocking.builder);
    fbi_free_batch_flush(&stocking.markers);
    for (size_t i = 0; i < COUNT_OF(stocking.known); i++)
        forget(&stocking, &stocking.known[i]);
    return ok;
}

bool fbi_map_stock(struct map *map, const struct treasures *treasures, uint64_t seed,
                   const struct read_context *context)
{
    return !fbi_map_next_marked(map, MARK_TREASURE, &(struct mark_cursor){0}) ||
           stock_marked(map, treasures, seed, context);
}
