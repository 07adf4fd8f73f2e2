/* treasure.h - rolling treasure. Any thread, which must own the map and the products. */
#ifndef COMMON_LOAD_TREASURE_H
#define COMMON_LOAD_TREASURE_H

#include "common/format/format.h"
#include "common/map/builder.h"
#include "common/object/treasures.h"

/* -------------------------------------------------------------------------------------------------
 * Making the objects that a treasure list gives, for a load and for the loop alike.
 * One thread at a time, which must have the products to itself until fbi_roller_end(). */

enum holder_role {
    HOLDS_TREASURE, /* A chest, a monster or anything else: its treasure goes inside it. */
    MARKS_TREASURE, /* Its treasure takes its place. */
    FILLS_SHOP,     /* A floor on which one unpaid item lies. */
};

/* What a kind of object says about its treasure. */
struct holder {
    enum holder_role role;
    const struct treasure_list *list; /* NULL if it has none, or has been rolled. */
    int times, difficulty;
};

struct holder fbi_holder_describe(const struct treasures *treasures, const struct fb_kind *kind,
                                  int map_difficulty);

/* A shop of 500 items has about 100 different ones. */
enum { PRODUCT_KIND_BITS = 8 };

struct roller {
    struct draw draw; /* The caller sets its dice, and clears its steps for each new holder. */
    const struct treasures *treasures;
    struct read_context context;
    struct builder *builder; /* Or NULL. The caller may set one that has the same origin. */
    int map_difficulty;
    size_t objects, kind_bytes; /* Of all that has been made. */

    /* The roll under way. */
    struct fb_object *products;
    bool is_for_sale, failed;

    /* Kinds that later products can share. Each place counts as a user. */
    struct product_kind {
        const struct fb_kind *kind;
        uint32_t count;
        bool is_for_sale;
    } kinds[1 << PRODUCT_KIND_BITS];
};

/* For dice_for(): the use of a map's seed for one of the rolls on a square. */
static inline uint64_t square_use(int x, int y, unsigned roll)
{
    return (uint64_t)roll << 32 | (uint64_t)x << 16 | (uint64_t)y;
}

/* Products come from the context's origin. Its reader must be idle. */
void fbi_roller_begin(struct roller *roller, const struct treasures *treasures,
                      const struct read_context *context, int map_difficulty);
void fbi_roller_end(struct roller *roller);

static inline struct holder roller_describe(const struct roller *roller, const struct fb_kind *kind)
{
    return fbi_holder_describe(roller->treasures, kind, roller->map_difficulty);
}

/* Sets `*top` to a loose list of what the holder gives, which may be empty. A product keeps its own
 * list unrolled. Returns false, with nothing made, if memory ran out. */
bool fbi_roller_roll(struct roller *roller, const struct holder *holder, struct fb_object **top);

/* -------------------------------------------------------------------------------------------------
 * Rolling the treasure that lies in view: at markers, and on shop floors. Any thread.
 *
 * This comes after the stored squares, and goes by the objects alone. A marker is removed and a
 * shop floor is given `auto_apply 0`, so a square that was stored afterwards is not rolled again,
 * and one that was stored while there was no treasure is. Each square has dice of its own, so what
 * happens on one changes no other. */

/* Works out the difficulty from the map's creatures if its header gives none. Call it before the
 * stored squares are laid, so that killing them changes nothing. */
void fbi_map_rate_difficulty(struct map *map);

/* The map has no tails yet. Returns false if memory ran out, and the caller then frees the map. */
bool fbi_map_roll_treasure(struct map *map, const struct treasures *treasures, uint64_t seed,
                           const struct read_context *context);

#endif
