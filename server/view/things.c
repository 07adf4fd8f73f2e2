#include "server/view/things.h"

#include "common/base/util.h"

#include <inttypes.h>
#include <string.h>

/* The tallest published stack has 269 objects. */
enum { LONGEST_LIST = 1000 };

bool thing_is_shown(const struct fb_object *object)
{
    return !fb_object_is(object, FB_TRAIT_INVISIBLE | FB_TRAIT_PLACEHOLDER);
}

bool thing_can_be_taken(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_HAS_WEIGHT) && !(object->flags & FB_OBJECT_TAIL) &&
           !fb_object_is(object, FB_TRAIT_NO_PICK | FB_TRAIT_ALIVE | FB_TRAIT_INVISIBLE |
                                     FB_TRAIT_HAS_PARTS | FB_TRAIT_FLOOR) &&
           !fb_object_int(object, FB_KEY_NO_DROP);
}

bool thing_is_container(const struct fb_object *object)
{
    object = thing_head(object);
    uint8_t type = fb_object_traits(object)->type;

    /* Crossfire's chests are treasure, and so are its markers for random things. */
    return type == FB_TYPE_CONTAINER ||
           (type == FB_TYPE_TREASURE && !fb_object_int(object, FB_KEY_AUTO_APPLY));
}

int64_t thing_count(const struct fb_object *object)
{
    int64_t count = fb_object_int(object, FB_KEY_NROF);
    return MAX(count, 1);
}

double thing_kilograms(const struct fb_object *object)
{
    double grams = 0;
    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        grams += (double)fb_object_int(each, FB_KEY_WEIGHT) * (double)thing_count(each);
    return grams / 1000;
}

const char *thing_plural(const struct fb_object *object)
{
    /* The archetype's plural does not suit an object that has been given another name. */
    const struct fb_object plain = {.kind = object->kind->archetype->kind};
    const char *plural = fb_object_text(object, FB_KEY_NAME_PL);
    bool renamed = strcmp(fb_object_name(object), fb_object_name(&plain)) != 0;
    bool inherited = plural == fb_object_text(&plain, FB_KEY_NAME_PL);
    return !plural || (renamed && inherited) ? fb_object_name(object) : plural;
}

void thing_append_name(struct fb_buffer *out, const struct fb_object *object)
{
    object = thing_head(object);
    if (thing_count(object) > 1)
        fb_buffer_printf(out, "%" PRId64 " %s", thing_count(object), thing_plural(object));
    else
        fb_buffer_puts(out, fb_object_name(object));

    const char *title = fb_object_text(object, FB_KEY_TITLE);
    if (title)
        fb_buffer_printf(out, " %s", title);
}

bool thing_is_unpaid(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_UNPAID) != 0;
}

bool thing_is_locked(const struct fb_object *object)
{
    return fb_object_int(object, FB_KEY_INV_LOCKED) != 0;
}

void thing_append_label(struct fb_buffer *out, const struct fb_object *object)
{
    thing_append_name(out, object);
    if (thing_is_unpaid(object))
        fb_buffer_puts(out, " " UNPAID_NOTE);
    if (thing_is_locked(object))
        fb_buffer_puts(out, " " LOCKED_NOTE);
}

struct fb_object *thing_first(struct fb_object *top)
{
    while (top && (!thing_is_shown(top) || top->flags & FB_OBJECT_TRANSIENT))
        top = top->below;
    return top;
}

struct fb_object *thing_next(const struct fb_object *object)
{
    bool hides_the_rest = fb_object_is(object, FB_TRAIT_FLOOR) && !(object->flags & FB_OBJECT_HELD);
    return hides_the_rest ? NULL : thing_first(object->below);
}

void thing_append_list(struct fb_buffer *out, struct fb_object *top)
{
    size_t count = 0;
    for (const struct fb_object *object = thing_first(top); object; object = thing_next(object)) {
        if (++count > LONGEST_LIST)
            continue;
        fb_buffer_puts(out, "\n  ");
        thing_append_label(out, object);
    }
    if (count > LONGEST_LIST)
        fb_buffer_printf(out, "\n  and %zu more", count - LONGEST_LIST);
}
