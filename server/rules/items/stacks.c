/* Stacks of like things, and spilling what a destroyed object held. */
#include <firebreak/treasure.h>

#include "server/rules/base/behaviour.h"
#include "server/rules/items/items.h"
#include "server/view/things.h"

bool stack_set_count(struct fb_world *world, struct fb_object *object, int64_t count)
{
    return object_set_number(world, object, FB_KEY_NROF, count);
}

struct fb_object *stack_take(struct fb_world *world, struct fb_object *stack, int64_t count)
{
    /* A stack with contents cannot be divided without deciding whose they are. */
    int64_t rest = thing_count(stack) - count;
    if (rest <= 0 || stack->inventory)
        return stack;

    struct fb_object *part = fb_object_copy(world, stack);
    if (part && stack_set_count(world, part, count) && stack_set_count(world, stack, rest))
        return part;
    if (part)
        fb_object_destroy(world, part);
    return NULL;
}

static bool can_stack(const struct fb_object *object)
{
    return !fb_object_contents(object) && !thing_is_container(object) &&
           fb_object_int(object, FB_KEY_NROF) > 0 && !fb_object_int(object, FB_KEY_APPLIED);
}

void stack_merge(struct fb_world *world, struct fb_object *object, enum merge_depth most)
{
    if (!can_stack(object))
        return;
    struct fb_object *other = thing_next(object);
    for (int depth = 0; other && depth < (int)most; depth++, other = thing_next(other)) {
        if (!fb_object_is_like(object, other) || !can_stack(other) ||
            thing_count(object) + thing_count(other) > INT32_MAX)
            continue;
        if (stack_set_count(world, object, thing_count(object) + thing_count(other)))
            fb_object_destroy(world, other);
        return;
    }
}

void spill_and_destroy(struct fb_world *world, struct fb_object *object)
{
    fb_object_roll_treasure(world, object);
    for (struct fb_object *item = fb_object_bottom(object->inventory), *next; item; item = next) {
        next = item->above;
        if (!thing_can_be_taken(item))
            continue;
        if (object->flags & FB_OBJECT_PLACED)
            fb_object_drop(world, item, object->map, object->x, object->y);
        else
            fb_object_put(world, item, object->map, object->x, object->y);
    }
    fb_object_destroy(world, object);
}
