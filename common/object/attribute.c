/* Reading and comparing objects' attributes. */
#include <firebreak/object.h>

#include "common/base/util.h"
#include "common/object/artifact.h"

#include <string.h>

static union number number_of(const struct fb_object *object, enum fb_key key, union number absent)
{
    const struct kind *kind = kind_of(object->kind);
    const struct attribute *attribute = fbi_kind_find(&kind, key, NULL);
    return attribute ? attribute->number : absent;
}

static const char *text_of(const struct fb_object *object, enum fb_key key, const char *name)
{
    const struct kind *kind = kind_of(object->kind);
    const struct attribute *attribute = fbi_kind_find(&kind, key, name);
    const char *text = attribute ? attribute_text(kind, attribute) : NULL;
    if (UNLIKELY(kind_of(object->kind)->artifact))
        text = fbi_artifact_text(kind_of(object->kind), key, text);

    /* An empty value is how an object clears what it would inherit. */
    return text && *text ? text : NULL;
}

int64_t fb_object_int(const struct fb_object *object, enum fb_key key)
{
    const struct kind *kind = kind_of(object->kind);
    int64_t value = number_of(object, key, (union number){.integer = 0}).integer;
    return UNLIKELY(kind->artifact) ? fbi_artifact_int(kind, key, value) : value;
}

double fb_object_float(const struct fb_object *object, enum fb_key key)
{
    return number_of(object, key, (union number){.real = key == FB_KEY_EXPMUL}).real;
}

const char *fb_object_text(const struct fb_object *object, enum fb_key key)
{
    return text_of(object, key, "");
}

const char *fb_object_custom(const struct fb_object *object, const char *name)
{
    return text_of(object, FB_KEY_CUSTOM, name);
}

const char *fb_object_archetype_name(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_PLACEHOLDER) ? fb_object_text(object, FB_KEY_ARCH)
                                                      : object->kind->archetype->name;
}

const char *fb_object_name(const struct fb_object *object)
{
    if (object->flags & FB_OBJECT_TAIL)
        object = object->head;
    const char *name = fb_object_text(object, FB_KEY_NAME);
    return name ? name : fb_object_archetype_name(object);
}

/* Whether each attribute that `a` sets for itself has the same value on `b`, be it inherited or
 * not. */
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
           (a->kind == b->kind || (kind_of(a->kind)->artifact == kind_of(b->kind)->artifact &&
                                   agrees_with(a, b) && agrees_with(b, a)));
}
