/* Noting effects, for dispatch_effects() to carry out. */
#include "server/rules/base/effects.h"

static void note_effect(struct game *game, struct effect effect)
{
    struct effect_queue *queue =
        effect.kind == EFFECT_SIGNAL ? &game->effects.signals : &game->effects.others;
    effect.depth = game->effects.depth;
    /* If the push fails this effect is lost. Truncating clears the array's `failed`, so that later
     * pushes are tried. */
    if (!array_push(&queue->items, effect))
        array_truncate(&queue->items, queue->items.count);
}

static struct effect effect_at(enum effect_kind kind, const struct fb_object *object)
{
    return (struct effect){.kind = kind, .place = {fb_map_site(object->map), object->x, object->y}};
}

static struct effect effect_of(struct game *game, enum effect_kind kind, struct fb_object *thing)
{
    struct effect effect = effect_at(kind, thing);
    effect.thing = fb_object_handle(game->world, thing);
    return effect;
}

static bool is_at_mechanism(const struct fb_object *object)
{
    return object->map && fb_map_has_mechanism(object->map, object->x, object->y);
}

static void note_signal(struct game *game, const struct fb_object *sender, bool is_push,
                        bool by_weight)
{
    struct effect effect = effect_at(EFFECT_SIGNAL, sender);
    effect.group = (int32_t)fb_object_int(sender, FB_KEY_CONNECTED);
    effect.is_push = is_push;
    effect.by_weight = by_weight;
    if (effect.group)
        note_effect(game, effect);
}

void effect_signal(struct game *game, const struct fb_object *sender, bool is_push)
{
    note_signal(game, sender, is_push, false);
}

void effect_signal_by_weight(struct game *game, const struct fb_object *sender, bool is_push)
{
    note_signal(game, sender, is_push, true);
}

void effect_arrival(struct game *game, struct fb_object *thing)
{
    if (is_at_mechanism(thing))
        note_effect(game, effect_of(game, EFFECT_ARRIVAL, thing));
}

void effect_leaving(struct game *game, struct fb_object *thing)
{
    /* Crossfire's maps rely on a button staying down when a plain item is taken from it. */
    bool moves = fb_object_traits(thing)->move_type || fb_object_is(thing, FB_TRAIT_ALIVE);
    if (moves && is_at_mechanism(thing))
        note_effect(game, effect_of(game, EFFECT_LEAVING, thing));
}

void effect_drop(struct game *game, const struct fb_object *body)
{
    if (is_at_mechanism(body))
        note_effect(game, effect_at(EFFECT_ARRIVAL, body));
}

void effect_player_moved(struct game *game, struct fb_object *body)
{
    note_effect(game, effect_of(game, EFFECT_PLAYER_MOVED, body));
}

void effect_player_pushed(struct game *game, struct fb_object *body, int x, int y)
{
    struct effect effect = effect_of(game, EFFECT_PLAYER_PUSHED, body);
    effect.place.x = x;
    effect.place.y = y;
    note_effect(game, effect);
}

void effect_start(struct game *game, struct fb_object *mechanism)
{
    note_effect(game, effect_of(game, EFFECT_START, mechanism));
}

bool effects_take(struct effect_queue *queue, struct effect *effect)
{
    if (queue->items.count == 0)
        return false;
    *effect = queue->items.items[queue->taken++];
    if (queue->taken == queue->items.count) {
        array_truncate(&queue->items, 0);
        queue->taken = 0;
    }
    return true;
}

void effects_free(struct game *game)
{
    array_free(&game->effects.signals.items);
    array_free(&game->effects.others.items);
}
