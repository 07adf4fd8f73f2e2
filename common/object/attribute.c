/* Reading and comparing objects' attributes. */
#include <firebreak/object.h>

#include "common/base/util.h"
#include "common/object/artifact.h"
#include "common/object/object.h"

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

bool fbi_objects_agree_on(const struct fb_object *a, const struct fb_object *b,
                          const struct kind *kind, const struct attribute *attribute)
{
    enum fb_key key = attribute->key;
    enum value_type type = fbi_key_type(key);
    if (type == VALUE_FLOAT)
        return fb_object_float(a, key) == fb_object_float(b, key);
    if (type != VALUE_STRING && type != VALUE_TEXT)
        return key == FB_KEY_NROF || fb_object_int(a, key) == fb_object_int(b, key);
    const char *name = attribute_name(kind, attribute);
    const char *ours = text_of(a, key, name), *theirs = text_of(b, key, name);
    return ours && theirs ? strcmp(ours, theirs) == 0 : ours == theirs;
}

/* Whether `b` agrees on each attribute that `a` sets for itself. */
static bool agrees_with(const struct fb_object *a, const struct fb_object *b)
{
    const struct kind *kind = kind_of(a->kind);
    for (size_t i = 0; i < kind_own_count(kind); i++)
        if (!fbi_objects_agree_on(a, b, kind, &kind->attributes[i]))
            return false;
    return true;
}

bool fb_object_is_like(const struct fb_object *a, const struct fb_object *b)
{
    return a->kind->archetype == b->kind->archetype && a->elevation == b->elevation &&
           (a->kind == b->kind || (kind_of(a->kind)->artifact == kind_of(b->kind)->artifact &&
                                   agrees_with(a, b) && agrees_with(b, a)));
}
