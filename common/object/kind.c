#include "common/object/kind.h"

#include <string.h>

size_t fbi_kind_size(const struct setting *settings, size_t count)
{
    size_t size = sizeof(struct kind) + count * sizeof(struct attribute);
    for (size_t i = 0; i < count; i++) {
        if (settings[i].key == FB_KEY_CUSTOM)
            size += settings[i].name.length + 1;
        size += settings[i].value.length + 1;
    }
    return size;
}

static void set_trait(struct fb_traits *traits, enum fb_trait trait, bool on)
{
    traits->flags = (uint16_t)(on ? traits->flags | trait : traits->flags & ~trait);
}

static void apply_to_traits(struct fb_traits *traits, enum fb_key key, int64_t value)
{
    static const uint16_t flag_traits[FB_KEY_COUNT] = {
        [FB_KEY_IS_FLOOR] = FB_TRAIT_FLOOR,
        [FB_KEY_BLOCKSVIEW] = FB_TRAIT_BLOCKS_VIEW,
        [FB_KEY_ALIVE] = FB_TRAIT_ALIVE,
        [FB_KEY_NO_PICK] = FB_TRAIT_NO_PICK,
        [FB_KEY_UNIQUE] = FB_TRAIT_UNIQUE,
        [FB_KEY_INVISIBLE] = FB_TRAIT_INVISIBLE,
        [FB_KEY_MONSTER] = FB_TRAIT_MONSTER,
        [FB_KEY_IS_WATER] = FB_TRAIT_WATER,
        [FB_KEY_GENERATOR] = FB_TRAIT_GENERATOR,
        [FB_KEY_STAND_STILL] = FB_TRAIT_STANDS_STILL,
        [FB_KEY_UNAGGRESSIVE] = FB_TRAIT_UNAGGRESSIVE,
        [FB_KEY_FRIENDLY] = FB_TRAIT_FRIENDLY,
    };
    switch (key) {
    case FB_KEY_TYPE:
        traits->type = (uint8_t)value;
        break;
    case FB_KEY_MOVE_TYPE:
        traits->move_type = (uint8_t)value;
        break;
    case FB_KEY_MOVE_BLOCK:
        traits->move_block = (uint8_t)value;
        break;
    case FB_KEY_MOVE_ALLOW:
        traits->move_allow = (uint8_t)value;
        break;
    case FB_KEY_MOVE_ON:
        traits->move_on = (uint8_t)value;
        break;
    case FB_KEY_WEIGHT:
        set_trait(traits, FB_TRAIT_HAS_WEIGHT, value > 0);
        break;
    default:
        set_trait(traits, flag_traits[key], value != 0);
    }
}

/* The memory is zeroed, so skipping a byte ends the string. */
static char *append(char *at, struct span text)
{
    if (text.length > 0)
        memcpy(at, text.text, text.length);
    return at + text.length + 1;
}

struct kind *fbi_kind_init(void *memory, size_t size, const struct fb_archetype *archetype,
                           const struct setting *settings, size_t count)
{
    struct kind *kind = memory;
    kind->public.archetype = archetype;
    kind->size = (uint32_t)size;
    kind->count = (uint32_t)count;
    if (archetype->kind)
        kind->public.traits = archetype->kind->traits;

    char *at = (char *)&kind->attributes[count];
    for (size_t i = 0; i < count; i++) {
        const struct setting *setting = &settings[i];
        struct attribute *attribute = &kind->attributes[i];
        if (setting->key == FB_KEY_CUSTOM) {
            attribute->name_length = (uint16_t)setting->name.length;
            at = append(at, setting->name);
        }
        attribute->key = (uint16_t)setting->key;
        attribute->number = setting->number;
        attribute->text = (uint32_t)(at - (char *)kind);
        at = append(at, setting->value);
        apply_to_traits(&kind->public.traits, setting->key, setting->number.integer);
    }
    if (count > 0 && settings[0].key == FB_KEY_ARCH)
        kind->public.traits = (struct fb_traits){.flags = FB_TRAIT_PLACEHOLDER};
    return kind;
}

bool fbi_kind_image_is_sound(const struct kind_image *image)
{
    const char *body = image->body.text;
    size_t length = image->body.length;
    if (image->count == 0 || image->count > length / sizeof(struct attribute) ||
        length > INT32_MAX - sizeof(struct kind) || body[length - 1] != '\0')
        return false;

    size_t text_at = sizeof(struct kind) + image->count * sizeof(struct attribute);
    bool is_placeholder = image->traits.flags & FB_TRAIT_PLACEHOLDER;
    for (size_t i = 0; i < image->count; i++) {
        struct attribute attribute;
        memcpy(&attribute, body + i * sizeof attribute, sizeof attribute);
        size_t name_size = attribute.key == FB_KEY_CUSTOM ? attribute.name_length + 1U : 0;
        if (attribute.key >= FB_KEY_COUNT || attribute.text < text_at + name_size ||
            attribute.text >= sizeof(struct kind) + length ||
            (attribute.key == FB_KEY_ARCH) != (is_placeholder && i == 0) ||
            (attribute.key == FB_KEY_ARCH && !body[attribute.text - sizeof(struct kind)]))
            return false;
    }
    return true;
}

struct setting fbi_kind_setting(const struct kind *kind, const struct attribute *attribute)
{
    const char *text = attribute_text(kind, attribute);
    return (struct setting){
        .key = attribute->key,
        .name = {attribute_name(kind, attribute), attribute->name_length},
        .value = {text, strlen(text)},
        .number = attribute->number,
    };
}

static const struct attribute *find_own(const struct kind *kind, enum fb_key key, const char *name)
{
    for (size_t i = kind->count; i-- > 0;) {
        const struct attribute *attribute = &kind->attributes[i];
        if (attribute->key == key &&
            (key != FB_KEY_CUSTOM || strcmp(attribute_name(kind, attribute), name) == 0))
            return attribute;
    }
    return NULL;
}

const struct attribute *fbi_kind_find(const struct kind **kind, enum fb_key key, const char *name)
{
    const struct attribute *attribute = find_own(*kind, key, name);
    if (attribute || kind_is_plain(&(*kind)->public))
        return attribute;
    *kind = kind_of((*kind)->public.archetype->kind);
    return find_own(*kind, key, name);
}
