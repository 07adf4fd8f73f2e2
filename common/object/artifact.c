#include "common/object/artifact.h"

#include "common/base/util.h"
#include "common/object/archetype.h"

#include <string.h>

/* The last line with that key among the first `count`, or NULL. */
static const struct attribute *last_line(const struct kind *kind, size_t count, enum fb_key key)
{
    while (count-- > 0)
        if (kind->attributes[count].key == key)
            return &kind->attributes[count];
    return NULL;
}

static int64_t int_of(const struct kind *kind, enum fb_key key)
{
    const struct attribute *attribute = fbi_kind_find(&kind, key, NULL);
    return attribute ? attribute->number.integer : 0;
}

static const char *text_of(const struct kind *kind, enum fb_key key, const char *name)
{
    const struct attribute *attribute = fbi_kind_find(&kind, key, name);
    return attribute ? attribute_text(kind, attribute) : NULL;
}

static bool is_name(struct span word, const char *name)
{
    return strlen(name) == word.length && memcmp(name, word.text, word.length) == 0;
}

/* As in Crossfire, the first word of the list that either allows or forbids the object decides. */
static bool is_allowed(const char *list, const char *name, const char *archetype)
{
    for (size_t length; *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ",");
        size_t is_negated = *list == '!';
        struct span word = {list + is_negated, length - is_negated};
        while (word.length > 0 && strchr(" \t", word.text[word.length - 1]))
            word.length--;
        bool is_named = is_name(word, "all") || is_name(word, name) || is_name(word, archetype);
        if (is_named || is_negated)
            return is_named != is_negated;
    }
    return false;
}

void fbi_artifact_attach(struct kind *kind)
{
    const struct fb_archetype *archetype = kind->public.archetype;
    const struct fb_archetypes *artifacts = fbi_archetype_artifacts(archetype);
    if (!artifacts || kind->public.traits.flags & FB_TRAIT_PLACEHOLDER)
        return;

    /* The entry must fit the object as it is at that line, so renaming it later changes nothing. */
    size_t before = artifact_line(kind);
    const struct attribute *line = &kind->attributes[before];
    const struct attribute *own_type = last_line(kind, before, FB_KEY_TYPE);
    const struct attribute *own_name = last_line(kind, before, FB_KEY_NAME);
    uint8_t type = own_type ? (uint8_t)own_type->number.integer : archetype->kind->traits.type;
    const char *name = own_name ? attribute_text(kind, own_name)
                                : text_of(kind_of(archetype->kind), FB_KEY_NAME, NULL);

    /* The search goes from the last entry of that name to the first, so the earliest that fits
     * wins. */
    for (const struct fb_archetype *entry =
             fb_archetype_find(artifacts, attribute_text(kind, line));
         entry; entry = fbi_archetype_earlier(entry))
        if (entry->kind->traits.type == type &&
            is_allowed(text_of(kind_of(entry->kind), FB_KEY_CUSTOM, ARTIFACT_ALLOWED),
                       name ? name : archetype->name, archetype->name))
            kind->artifact = (uint16_t)entry->index;
    if (kind->artifact && fbi_artifact_int(kind, FB_KEY_WEIGHT, int_of(kind, FB_KEY_WEIGHT)) > 0)
        kind->public.traits.flags |= FB_TRAIT_HAS_WEIGHT;
}

static const struct kind *entry_of(const struct kind *kind)
{
    const struct fb_archetypes *artifacts = fbi_archetype_artifacts(kind->public.archetype);
    return kind_of(fb_archetype_at(artifacts, kind->artifact)->kind);
}

static bool is_overridden(const struct kind *kind, enum fb_key key)
{
    for (size_t i = kind->count; i-- > 0 && kind->attributes[i].key != FB_KEY_ARTIFACT;)
        if (kind->attributes[i].key == key)
            return true;
    return false;
}

int64_t fbi_artifact_int(const struct kind *kind, enum fb_key key, int64_t value)
{
    if ((key != FB_KEY_WEIGHT && key != FB_KEY_DAM) || is_overridden(kind, key))
        return value;
    int64_t change = int_of(entry_of(kind), key);
    if (change == 0)
        return value;
    if (key == FB_KEY_DAM) {
        int64_t damage = change < 0 ? -change : (int16_t)value * change / 10;
        return MAX(INT16_MIN, MIN(damage, INT16_MAX));
    }

    /* What weighs nothing cannot be picked up, so a light thing keeps its last gram. */
    int64_t grams = change < 0 ? -change : (int32_t)value * change / 100;
    return MAX(value > 0 ? 1 : INT32_MIN, MIN(grams, INT32_MAX));
}

static bool shows_face(const struct kind *kind)
{
    return int_of(kind, FB_KEY_IDENTIFIED) && !is_overridden(kind, FB_KEY_FACE) &&
           text_of(entry_of(kind), FB_KEY_FACE, NULL);
}

const char *fbi_artifact_text(const struct kind *kind, enum fb_key key, const char *value)
{
    switch (key) {
    case FB_KEY_TITLE:
    case FB_KEY_SLAYING:
    case FB_KEY_RACE:
    case FB_KEY_MSG: {
        const char *text = is_overridden(kind, key) ? NULL : text_of(entry_of(kind), key, NULL);
        return text ? text : value;
    }
    /* The object's old animation goes with its old face, or it would be drawn over the new one. */
    case FB_KEY_FACE:
    case FB_KEY_ANIMATION:
        return shows_face(kind) && !is_overridden(kind, key) ? text_of(entry_of(kind), key, NULL)
                                                             : value;
    default:
        return value;
    }
}
