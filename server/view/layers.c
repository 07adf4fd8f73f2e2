#include "server/view/layers.h"

#include "common/base/util.h"
#include "server/view/things.h"

/* As in Crossfire, whose maps are lit to suit it. */
enum { FARTHEST_GLOW = 4 };

#include <stdio.h>

static int64_t own_glow(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_GLOW_RADIUS);
}

uint8_t glow_of(const struct fb_object *object)
{
    int64_t glow = own_glow(object);
    if (object->flags & FB_OBJECT_TRANSIENT && glow == 0)
        for (const struct fb_object *item = object->inventory; item; item = item->below)
            glow = MAX(glow, own_glow(item));
    return (uint8_t)MAX(0, MIN(glow, FARTHEST_GLOW));
}

/* A body's own `glow_radius` is 0 if nothing is remembered, and -1 if it carries no light. */
void glow_remember(struct fb_world *world, struct fb_object *body)
{
    if (own_glow(body) != 0 || !body->inventory)
        return;
    int glow = glow_of(body);
    char value[8];
    snprintf(value, sizeof value, "%d", glow > 0 ? glow : -1);
    fb_object_set(world, body, FB_KEY_GLOW_RADIUS, value);
}

void glow_forget(struct fb_world *world, struct fb_object *body)
{
    if (own_glow(body) != 0)
        fb_object_set(world, body, FB_KEY_GLOW_RADIUS, "0");
}

/* Returns the highest free layer of those that suit the object, or NULL. */
static uint16_t *layer_for(struct layers *layers, const struct fb_object *object)
{
    int lowest = LAYER_FIXTURES, highest = LAYER_ITEMS - 1;
    if (fb_object_is(object, FB_TRAIT_FLOOR)) {
        lowest = highest = LAYER_FLOOR;
    } else if (object->flags & FB_OBJECT_TRANSIENT || fb_object_is(object, FB_TRAIT_MONSTER)) {
        lowest = highest = LAYER_CREATURE;
    } else if (thing_can_be_taken(object)) {
        lowest = LAYER_ITEMS;
        highest = LAYER_CREATURE - 1;
    }
    for (int layer = highest; layer >= lowest; layer--)
        if (!layers->faces[layer])
            return &layers->faces[layer];
    return NULL;
}

struct layers layers_of(struct faces *faces, const struct fb_object *top)
{
    struct layers layers = {0};
    bool under_floor = false;
    int left = PILE_DEPTH;
    for (const struct fb_object *object = top; object; object = thing_below(object, &left)) {
        uint8_t glow = glow_of(object);
        layers.glow = MAX(layers.glow, glow);
        bool is_body = object->flags & FB_OBJECT_TRANSIENT;
        if (!is_body && !thing_is_shown(object))
            continue;

        if (under_floor && !is_body) {
            /* Some floors, such as woods, are partly clear and are laid on another. */
            if (fb_object_is(object, FB_TRAIT_FLOOR) && !layers.faces[LAYER_FIXTURES]) {
                layers.faces[LAYER_FIXTURES] = layers.faces[LAYER_FLOOR];
                layers.faces[LAYER_FLOOR] = faces_number(faces, object);
            }
            continue;
        }
        under_floor |= fb_object_is(object, FB_TRAIT_FLOOR);
        struct corner corner = face_corner(object);
        uint16_t *layer = layer_for(&layers, object);
        if (corner.dx || corner.dy)
            layers.corner = corner;
        else if (layer)
            *layer = faces_number(faces, object);
    }
    return layers;
}
