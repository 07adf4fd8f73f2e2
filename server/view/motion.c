#include "server/view/motion.h"

#include "common/base/util.h"
#include "server/view/things.h"

#include <math.h>

static void note_is_animated(void *is_stopped, const struct fb_attribute *attribute)
{
    if (attribute->key == FB_KEY_IS_ANIMATED)
        *(bool *)is_stopped = attribute->integer == 0;
}

/* Only `is_animated 0` stops an animation. Most that run have no such line. */
static bool is_stopped(const struct fb_object *head)
{
    bool is_so = false;
    fb_archetype_each_attribute(head->kind->archetype, note_is_animated, &is_so);
    fb_object_each_difference(head, note_is_animated, &is_so);
    return is_so;
}

uint8_t motion_frame_ticks(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    int type = fb_object_traits(head)->type;
    if (!fb_object_text(object, FB_KEY_ANIMATION) || object->flags & FB_OBJECT_TRANSIENT ||
        type == FB_TYPE_GATE || type == FB_TYPE_TIMED_GATE || type == FB_TYPE_PIT ||
        type == FB_TYPE_DETECTOR || is_stopped(head))
        return 0;
    double ticks = (double)fb_object_int(head, FB_KEY_ANIM_SPEED);
    double speed = fabs(fb_object_float(head, FB_KEY_SPEED));
    if (ticks <= 0 && speed > 0)
        ticks = MAX(1, 1 / speed);
    return (uint8_t)MAX(0, MIN(ticks, UINT8_MAX));
}

static void note_difference(void *is_own, const struct fb_attribute *attribute)
{
    enum fb_key key = attribute->key;
    *(bool *)is_own |= key == FB_KEY_ANIMATION || key == FB_KEY_ANIM_SPEED ||
                       key == FB_KEY_IS_ANIMATED || key == FB_KEY_SPEED;
}

bool motion_is_own(const struct fb_object *object)
{
    const struct fb_object *head = thing_head(object);
    bool is_own = false;
    if (head->kind != head->kind->archetype->kind && fb_object_text(object, FB_KEY_ANIMATION))
        fb_object_each_difference(head, note_difference, &is_own);
    return is_own;
}
