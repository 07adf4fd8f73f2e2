/* Rolling treasure: making the objects that a list gives, at markers and on shop floors. */
#include "common/load/treasure.h"

#include "common/load/bases.h"

#include <stdio.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Making the objects that a treasure list gives, for a load and for the loop alike. */

/* These two are Crossfire's. */
enum { SHOP_TRIES = 10, EASIEST_SHOP = 5 };

/* The list of a spell, a class or a player changer is what it grants, and not what it holds. */
static bool grants_its_list(uint8_t type)
{
    enum { CLASS = 37, SPELL = 101, PLAYER_CHANGER = 57 };
    return type == CLASS || type == SPELL || type == PLAYER_CHANGER;
}

static int64_t kind_int(const struct fb_kind *kind, enum fb_key key)
{
    return fb_object_int(&(struct fb_object){.kind = kind}, key);
}

/* The first test spares most loads the cache misses of a call into the locale. */
static bool means_none(const char *name)
{
    return (name[0] | 0x20) == NO_TREASURE[0] && strcasecmp(name, NO_TREASURE) == 0;
}

struct holder fbi_holder_describe(const struct treasures *treasures, const struct fb_kind *kind,
                                  int map_difficulty)
{
    struct holder holder = {HOLDS_TREASURE, NULL, 1, map_difficulty};
    uint8_t type = kind->traits.type;
    if (type == FB_TYPE_TREASURE || type == FB_TYPE_CONTAINER)
        holder.times = (int)kind_int(kind, FB_KEY_HP);
    if ((type == FB_TYPE_TREASURE || type == FB_TYPE_SHOP_FLOOR) &&
        kind_int(kind, FB_KEY_AUTO_APPLY)) {
        holder.role = type == FB_TYPE_TREASURE ? MARKS_TREASURE : FILLS_SHOP;
        int64_t own = kind_int(kind, FB_KEY_EXP);
        if (own > 0)
            holder.difficulty = (int)MIN(own, INT32_MAX);
        else if (holder.role == FILLS_SHOP)
            holder.difficulty = MAX(holder.difficulty, EASIEST_SHOP);
    } else if (type == FB_TYPE_SHOP_FLOOR || grants_its_list(type)) {
        return holder;
    }

    const char *name = fb_object_text(&(struct fb_object){.kind = kind}, FB_KEY_RANDOMITEMS);
    if (name && holder.times > 0 && !means_none(name))
        holder.list = fbi_treasures_find(treasures, name);
    return holder;
}

static struct setting flag_on(enum fb_key key)
{
    return (struct setting){.key = key, .value = {"1", 1}, .number.integer = 1};
}

/* A kind with one user, or NULL if memory ran out. */
static const struct fb_kind *make_kind(struct roller *roller, const struct product *product)
{
    static const enum fb_key changed_keys[TREASURE_CHANGES] = {
        [NEW_NAME] = FB_KEY_NAME, [NEW_TITLE] = FB_KEY_TITLE, [NEW_SLAYING] = FB_KEY_SLAYING};

    struct setting settings[TREASURE_CHANGES + 3];
    size_t count = 0;
    char digits[sizeof "4294967295"];
    for (int i = 0; product->changes && i < TREASURE_CHANGES; i++)
        if (product->changes[i])
            settings[count++] = (struct setting){
                .key = changed_keys[i],
                .value = {product->changes[i], strlen(product->changes[i])},
            };
    if (product->count) {
        char *end = digits + sizeof digits, *at = end;
        for (uint32_t rest = product->count; rest > 0; rest /= 10)
            *--at = (char)('0' + rest % 10);
        settings[count++] = (struct setting){.key = FB_KEY_NROF,
                                             .value = {at, (size_t)(end - at)},
                                             .number.integer = product->count};
    }
    if (roller->is_for_sale) {
        settings[count++] = flag_on(FB_KEY_IDENTIFIED);
        settings[count++] = flag_on(FB_KEY_UNPAID);
    }

    struct kind *kind = fbi_kind_new(&roller->context.origin, product->archetype, settings, count);
    if (!kind)
        return NULL;
    atomic_init(&kind->users, 1);
    roller->kind_bytes += kind->size;
    return &kind->public;
}

static struct product_kind *place_of(struct roller *roller, const struct product *product)
{
    uint64_t key = (uintptr_t)product->archetype + ((uint64_t)product->count << 32);
    return &roller->kinds[spread(key + roller->is_for_sale, PRODUCT_KIND_BITS)];
}

static bool is_kept(const struct roller *roller, const struct product_kind *place,
                    const struct product *product)
{
    return place->kind && place->kind->archetype == product->archetype &&
           place->count == product->count && place->is_for_sale == roller->is_for_sale &&
           !product->changes;
}

/* The product's kind with one more user, or NULL if memory ran out. */
static const struct fb_kind *find_kind(struct roller *roller, const struct product *product)
{
    if (!product->count && !product->changes && !roller->is_for_sale)
        return product->archetype->kind;
    if (product->changes)
        return make_kind(roller, product);

    struct product_kind *place = place_of(roller, product);
    if (!is_kept(roller, place, product)) {
        if (place->kind)
            fbi_kind_release(roller->context.origin.table, place->kind);
        *place =
            (struct product_kind){make_kind(roller, product), product->count, roller->is_for_sale};
    }
    if (place->kind)
        kind_add_user_unshared(place->kind);
    return place->kind;
}

static bool give_inventory(struct roller *roller, struct fb_object *object)
{
    const char *text = object->kind->archetype->inventory;
    struct fb_object *contents;
    if (!fbi_read_objects(&roller->context, (struct span){text, strlen(text)}, &contents))
        return false;
    fbi_object_adopt(object, contents);
    return true;
}

static struct fb_object *new_object(struct roller *roller, const struct fb_archetype *archetype)
{
    if (!roller->builder)
        return fbi_object_new(&roller->context.origin, archetype);
    return builder_ensure_spare(roller->builder)
               ? builder_take(roller->builder, archetype->kind, FB_NO_ELEVATION)
               : NULL;
}

static bool make_product(struct roller *roller, const struct product *product)
{
    struct fb_object *object = new_object(roller, product->archetype);
    if (!object)
        return false;
    object_push(&roller->products, object);
    const struct fb_kind *kind = find_kind(roller, product);
    if (!kind)
        return false;
    object->kind = kind;
    if (product->archetype->inventory && !give_inventory(roller, object))
        return false;
    roller->objects += object->inventory ? fbi_object_count(object) : 1;
    return true;
}

static bool draw_for(struct roller *roller, const struct holder *holder)
{
    struct draw *draw = &roller->draw;
    int outer = draw->difficulty;
    bool goes_on = true;
    draw->difficulty = holder->difficulty;
    for (int i = 0; holder->list && i < holder->times && goes_on && draw_has_steps(draw); i++)
        goes_on = fbi_treasure_draw(draw, holder->list);
    draw->difficulty = outer;
    return goes_on;
}

static bool take_product(struct draw *draw, const struct product *drawn)
{
    struct roller *roller = CONTAINER_OF(draw, struct roller, draw);
    const struct fb_kind *plain = drawn->archetype->kind;

    /* A marker that is drawn is rolled at once. Left on the map, it would give new treasure at
     * every load. */
    if (UNLIKELY(plain->traits.type == FB_TYPE_TREASURE)) {
        struct holder marker = roller_describe(roller, plain);
        if (marker.role == MARKS_TREASURE)
            return draw_for(roller, &marker);
    }
    if (roller->is_for_sale && drawn->is_cursed)
        return true;

    /* A shop floor takes only one. */
    roller->failed = !make_product(roller, drawn);
    return !roller->failed && !roller->is_for_sale;
}

bool fbi_roller_roll(struct roller *roller, const struct holder *holder, struct fb_object **top)
{
    size_t objects = roller->objects;
    roller->products = NULL;
    roller->failed = false;
    roller->is_for_sale = holder->role == FILLS_SHOP;
    struct holder tries = *holder;
    if (roller->is_for_sale)
        tries.times = SHOP_TRIES;
    draw_for(roller, &tries);

    if (roller->failed) {
        fbi_objects_free(roller->context.origin.table, roller->products);
        roller->objects = objects;
        return false;
    }
    *top = roller->products;
    return true;
}

void fbi_roller_begin(struct roller *roller, const struct treasures *treasures,
                      const struct read_context *context, int map_difficulty)
{
    *roller = (struct roller){
        .draw.give = take_product,
        .treasures = treasures,
        .context = {.reader = context->reader,
                    .name = "inventory",
                    .error = context->error,
                    .archetypes = context->archetypes,
                    .origin = context->origin},
        .map_difficulty = map_difficulty,
    };
}

void fbi_roller_end(struct roller *roller)
{
    for (size_t i = 0; i < COUNT_OF(roller->kinds); i++)
        if (roller->kinds[i].kind)
            fbi_kind_release(roller->context.origin.table, roller->kinds[i].kind);
}

/* -------------------------------------------------------------------------------------------------
 * Rolling the treasure that lies in view: at markers, and on shop floors. */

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

/* An entry counts as a user of both its kinds, so that neither is freed and has its address
 * reused. */
struct known_holder {
    const struct fb_kind *kind;
    const struct fb_kind
        *filled; /* What a shop floor of this kind becomes, or NULL until one has. */
    struct holder holder;
};

struct rolling {
    struct map *map;
    struct roller roller;
    struct builder builder; /* It has no map, and only hands out objects. */
    struct known_holder known[1 << KNOWN_KIND_BITS];
    struct free_batch markers;
};

static void forget(struct rolling *rolling, const struct known_holder *known)
{
    struct map *map = rolling->map;
    size_t freed = known->kind ? fbi_kind_release(map->origin.table, known->kind) : 0;
    if (known->filled)
        freed += fbi_kind_release(map->origin.table, known->filled);
    map->kind_bytes -= MIN(freed, map->kind_bytes);
}

static struct known_holder *look_up(struct rolling *rolling, const struct fb_kind *kind)
{
    struct known_holder *known = &rolling->known[spread((uintptr_t)kind, KNOWN_KIND_BITS)];
    if (UNLIKELY(known->kind != kind)) {
        forget(rolling, known);
        kind_add_user_unshared(kind);
        *known = (struct known_holder){kind, NULL, roller_describe(&rolling->roller, kind)};
    }
    return known;
}

static bool mark_filled(struct map *map, struct fb_object *floor, struct known_holder *known)
{
    if (known->filled) {
        kind_drop_user_unshared(floor->kind);
        floor->kind = known->filled;
    } else {
        if (!fbi_object_set(&map->origin, floor,
                            &(struct setting){.key = FB_KEY_AUTO_APPLY, .value = {"0", 1}}))
            return false;
        known->filled = floor->kind;
        map->kind_bytes += kind_of(floor->kind)->size;
    }
    kind_add_user_unshared(known->filled);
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

static void remove_marker(struct rolling *rolling, struct fb_object *marker)
{
    if (marker->inventory) {
        lay_out(rolling->map, marker, marker->inventory);
        marker->inventory = NULL;
    }
    fbi_map_unlink(marker);
    fbi_free_batch_add(&rolling->markers, marker);
    rolling->map->public.objects--;
}

static bool roll_at(struct rolling *rolling, struct fb_object *object)
{
    struct known_holder *known = look_up(rolling, object->kind);
    const struct holder *holder = &known->holder;
    rolling->map->used_seed |= holder->list || object->inventory;

    /* A marker that a player put down, while treasure was switched off, is their own thing. */
    if (object->flags & FB_OBJECT_PLACED)
        return true;
    if (holder->role == HOLDS_TREASURE)
        return true;
    if (holder->role == FILLS_SHOP && !holder->list)
        return true;

    struct fb_object *products;
    rolling->roller.draw.steps = 0;
    if (!map_note_base(rolling->map, object->x, object->y) ||
        !fbi_roller_roll(&rolling->roller, holder, &products))
        return false;
    lay_out(rolling->map, object, products);
    if (holder->role == FILLS_SHOP)
        return mark_filled(rolling->map, object, known);
    remove_marker(rolling, object);
    return true;
}

static bool roll_square(struct rolling *rolling, uint64_t seed, int x, int y)
{
    rolling->roller.draw.dice = dice_for(seed, square_use(x, y, 0));

    /* Products go above their holder, so this loop never reaches them. */
    for (struct fb_object *object = fb_map_top(&rolling->map->public, x, y), *next; object;
         object = next) {
        next = object->below;
        if (kind_may_have_treasure(object->kind) && !roll_at(rolling, object))
            return false;
    }
    return true;
}

/* This is not inlined, so that a map with nothing to roll does not touch its large stack frame. */
static NEVER_INLINE bool roll_marked(struct map *map, const struct treasures *treasures,
                                     uint64_t seed, const struct read_context *context)
{
    struct rolling rolling;
    rolling.map = map;
    memset(rolling.known, 0, sizeof rolling.known);
    fbi_free_batch_begin(&rolling.markers, map->origin.table);
    fbi_roller_begin(&rolling.roller, treasures, context, map->difficulty);
    rolling.roller.context.origin = map->origin;
    rolling.roller.builder = &rolling.builder;
    fbi_builder_begin(&rolling.builder, &map->origin, context->profile);

    bool ok = true;
    for (struct mark_cursor at = {0}; ok && fbi_map_next_marked(map, MARK_TREASURE, &at);)
        ok = roll_square(&rolling, seed, at.x, at.y);

    map->public.objects += rolling.roller.objects;
    map->kind_bytes += rolling.roller.kind_bytes;
    fbi_roller_end(&rolling.roller);
    fbi_builder_end(&rolling.builder);
    fbi_free_batch_flush(&rolling.markers);
    for (size_t i = 0; i < COUNT_OF(rolling.known); i++)
        forget(&rolling, &rolling.known[i]);
    return ok;
}

bool fbi_map_roll_treasure(struct map *map, const struct treasures *treasures, uint64_t seed,
                           const struct read_context *context)
{
    return !fbi_map_next_marked(map, MARK_TREASURE, &(struct mark_cursor){0}) ||
           roll_marked(map, treasures, seed, context);
}
