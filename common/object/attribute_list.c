/* Listing attributes, for a host that fills in structs of its own. */
#include <firebreak/object.h>

#include "common/object/kind.h"

static enum fb_value_type public_type(enum fb_key key)
{
    switch (fbi_key_type(key)) {
    case VALUE_STRING:
        return FB_VALUE_STRING;
    case VALUE_TEXT:
        return FB_VALUE_TEXT;
    case VALUE_FLOAT:
        return FB_VALUE_FLOAT;
    default:
        return FB_VALUE_INTEGER;
    }
}

static void visit_kind(const struct kind *kind, fb_attribute_visitor *visit, void *context)
{
    for (size_t i = 0; i < kind->count; i++) {
        const struct attribute *attribute = &kind->attributes[i];

        /* A placeholder keeps its archetype's name here, but no file had it as an attribute. */
        if (attribute->key == FB_KEY_ARCH)
            continue;
        enum fb_value_type type = public_type(attribute->key);
        visit(context, &(struct fb_attribute){
                           .key = attribute->key,
                           .type = type,
                           .name = attribute_name(kind, attribute),
                           .text = attribute_text(kind, attribute),
                           .integer = type == FB_VALUE_INTEGER ? attribute->number.integer : 0,
                           .real = type == FB_VALUE_FLOAT ? attribute->number.real : 0,
                       });
    }
}

void fb_object_each_difference(const struct fb_object *object, fb_attribute_visitor *visit,
                               void *context)
{
    if (!kind_is_plain(object->kind))
        visit_kind(kind_of(object->kind), visit, context);
    if (object->elevation == FB_NO_ELEVATION)
        return;

    char digits[SHORT_DIGITS];
    visit(context, &(struct fb_attribute){
                       .key = FB_KEY_CUSTOM,
                       .type = FB_VALUE_INTEGER,
                       .name = "elevation",
                       .text = spell_short(object->elevation, digits),
                       .integer = object->elevation,
                   });
}

void fb_archetype_each_attribute(const struct fb_archetype *archetype, fb_attribute_visitor *visit,
                                 void *context)
{
    visit_kind(kind_of(archetype->kind), visit, context);
}
