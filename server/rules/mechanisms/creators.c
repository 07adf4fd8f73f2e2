/* Creators, which put a new object on their square, on a signal or on their turn. The object is a
 * copy of something that the creator holds, or else is of its `other_arch`. */
#include "server/rules/base/effects.h"
#include "server/rules/mechanisms/mechanisms.h"

/* A creator with unlimited uses stops at a pile of this height, so that it cannot fill the
 * memory. */
enum { HIGHEST_PILE = 100 };

static const struct fb_archetype *other_arch(const struct game *game,
                                             const struct fb_object *creator)
{
    const char *name = fb_object_text(creator, FB_KEY_OTHER_ARCH);
    return name ? fb_archetype_find(fb_world_archetypes(game->world), name) : NULL;
}

/* Nothing burns out on this server, so a creator does not make flames and other things that are
 * meant to. */
static bool can_make(const struct fb_object *creator, const struct fb_object *product)
{
    bool is_passing =
        fb_object_int(product, FB_KEY_IS_USED_UP) && fb_object_float(product, FB_KEY_SPEED) != 0;
    return !is_passing && !fb_object_is(product, FB_TRAIT_PLACEHOLDER) &&
           !(fb_object_is(product, FB_TRAIT_ALIVE) &&
             fb_map_obstacle_to(creator->map, creator->x, creator->y, product));
}

static bool can_create(const struct game *game, const struct fb_object *creator)
{
    if (fb_object_int(creator, FB_KEY_HP) <= 0 && !fb_object_int(creator, FB_KEY_LIFESAVE))
        return false;
    int height = 0;
    for (const struct fb_object *above = creator->above; above; above = above->above)
        if (++height == HIGHEST_PILE)
            return false;

    for (const struct fb_object *model = creator->inventory; model; model = model->below)
        if (can_make(creator, model))
            return true;
    const struct fb_archetype *archetype = creator->inventory ? NULL : other_arch(game, creator);
    return archetype && can_make(creator, &(struct fb_object){.kind = archetype->kind});
}

/* Copies `model` with all that it holds. Returns NULL if memory ran out. */
static struct fb_object *copy_whole(struct fb_world *world, const struct fb_object *model)
{
    struct fb_object *copy = fb_object_copy(world, model);
    for (const struct fb_object *item = fb_object_bottom(model->inventory); copy && item;
         item = item->above) {
        struct fb_object *inner = copy_whole(world, item);
        if (!inner) {
            fb_object_destroy(world, copy);
            return NULL;
        }
        fb_object_give(world, inner, copy);
    }
    return copy;
}

static struct fb_object *make_product(struct game *game, const struct fb_object *creator)
{
    const struct fb_object *chosen = NULL;
    int found = 0;
    for (const struct fb_object *model = creator->inventory; model; model = model->below)
        if (can_make(creator, model) && game_random(game, ++found) == 0)
            chosen = model;
    return chosen ? copy_whole(game->world, chosen)
                  : fb_object_create(game->world, other_arch(game, creator), 0);
}

static void create(struct game *game, struct fb_object *creator)
{
    struct fb_object *product = can_create(game, creator) ? make_product(game, creator) : NULL;
    if (!product)
        return;

    /* Inventory checkers and locks know a thing by its `slaying`, and detectors by its name. */
    const char *name = fb_object_text(creator, FB_KEY_SLAYING);
    if (name) {
        fb_object_set(game->world, product, FB_KEY_NAME, name);
        fb_object_set(game->world, product, FB_KEY_SLAYING, name);
    }
    fb_object_put(game->world, product, creator->map, creator->x, creator->y);
    actors_add(game, product);
    effect_arrival(game, product);
    if (!fb_object_int(creator, FB_KEY_LIFESAVE))
        mechanism_set(game, creator, FB_KEY_HP, fb_object_int(creator, FB_KEY_HP) - 1);
}

static void create_on_signal(const struct signal *signal)
{
    create(signal->game, signal->head);
}

static bool creator_heeds(const struct signal *signal)
{
    return can_create(signal->game, signal->head);
}

const struct behaviour creator_behaviour = {
    .signal = create_on_signal,
    .heeds = creator_heeds,
    .pace = mechanism_speed,
    .run = create,
};
