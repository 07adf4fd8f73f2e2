#include "common/load/roller.h"

#include <stdio.h>
#include <string.h>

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
        holder.role = type == FB_TYPE_TREASURE ? MARKS_TREASURE : STOCKS_SHOP;
        int64_t own = kind_int(kind, FB_KEY_EXP);
        if (own > 0)
            holder.difficulty = (int)MIN(own, INT32_MAX);
        else if (holder.role == STOCKS_SHOP)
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
    return builder_reserve(roller->builder)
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

    /* A marker that lay on the map would be rolled by the next load, and so be farmed. */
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
    roller->is_for_sale = holder->role == STOCKS_SHOP;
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
