/* Whether two objects are pieces of the same thing. */
#include <firebreak/object.h>

#include "common/object/kind.h"

#include <string.h>

/* Whether each attribute that `a` sets for itself has the same value on `b`, however `b` comes by
 * it. */
static bool agrees_with(const struct fb_object *a, const struct fb_object *b)
{
    const struct kind *kind = kind_of(a->kind);
    for (size_t i = 0; !kind_is_plain(a->kind) && i < kind->count; i++) {
        enum fb_key key = kind->attributes[i].key;
        enum value_type type = fbi_key_type(key);
        const char *name = attribute_name(kind, &kind->attributes[i]);
        if (key == FB_KEY_NROF)
            continue;

        bool same;
        if (type == VALUE_STRING || type == VALUE_TEXT) {
            const char *ours =
                key == FB_KEY_CUSTOM ? fb_object_custom(a, name) : fb_object_text(a, key);
            const char *theirs =
                key == FB_KEY_CUSTOM ? fb_object_custom(b, name) : fb_object_text(b, key);
            same = ours && theirs ? strcmp(ours, theirs) == 0 : ours == theirs;
        } else {
            same = type == VALUE_FLOAT ? fb_object_float(a, key) == fb_object_float(b, key)
                                       : fb_object_int(a, key) == fb_object_int(b, key);
        }
        if (!same)
            return false;
    }
    return true;
}

bool fb_object_is_like(const struct fb_object *a, const struct fb_object *b)
{
    return a->kind->archetype == b->kind->archetype && a->elevation == b->elevation &&
           (a->kind == b->kind || (agrees_with(a, b) && agrees_with(b, a)));
}
