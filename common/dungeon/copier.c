#include "common/dungeon/copier.h"

#include "common/base/hash.h"

#include <string.h>

static struct span span_of(const char *text)
{
    return (struct span){text, text ? strlen(text) : 0};
}

static bool is_replaced(enum fb_key key, const struct edit *edits, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (edits[i].key == key && key != FB_KEY_CUSTOM)
            return true;
    return false;
}

static const struct fb_kind *make_kind(struct copier *copier, const struct fb_kind *original,
                                       const struct edit *edits, size_t edit_count)
{
    const struct kind *kind = kind_of(original);
    size_t own_count = kind_own_count(kind), count = 0;
    struct setting *settings = calloc(own_count + edit_count + 1, sizeof *settings);
    if (!settings)
        return NULL;
    for (size_t i = 0; i < own_count; i++)
        if (!is_replaced(kind->attributes[i].key, edits, edit_count))
            settings[count++] = fbi_kind_setting(kind, &kind->attributes[i]);
    for (const struct edit *edit = edits; edit_count-- > 0; edit++) {
        settings[count] = (struct setting){
            .key = edit->key, .name = span_of(edit->name), .value = span_of(edit->value)};
        fbi_setting_parse(&settings[count++]);
    }
    const struct fb_kind *copy =
        fbi_builder_make_kind(copier->builder, original->archetype, settings, count);
    free(settings);
    return copy;
}

static const struct fb_kind *share_kind(struct copier *copier, const struct fb_kind *original)
{
    if (kind_is_plain(original))
        return original;
    for (size_t i = 0; i < copier->kinds.count; i++)
        if (copier->kinds.items[i].original == original)
            return copier->kinds.items[i].copy;
    const struct fb_kind *copy =
        array_reserve(&copier->kinds, 1) ? make_kind(copier, original, NULL, 0) : NULL;
    if (copy)
        array_push(&copier->kinds, (struct kind_copy){original, copy});
    return copy;
}

/* This comes before a kind is made, because a kind that no object takes is never freed. */
static bool reserve(struct copier *copier)
{
    copier->failed = copier->failed || !builder_reserve(copier->builder);
    return !copier->failed;
}

/* `kind` is NULL if it could not be made. */
static struct fb_object *take(struct copier *copier, const struct fb_kind *kind)
{
    if (!kind) {
        copier->failed = true;
        return NULL;
    }
    if (!kind_is_plain(kind))
        builder_set_users(kind, kind_of(kind)->users + 1);
    return builder_take(copier->builder, kind, FB_NO_ELEVATION);
}

static void copy_contents(struct copier *copier, struct fb_object *top, struct fb_object *holder)
{
    for (const struct fb_object *item = fb_object_bottom(top); item && reserve(copier);
         item = item->above) {
        struct fb_object *copy = take(copier, share_kind(copier, item->kind));
        if (copy) {
            object_hold(holder, copy);
            copy_contents(copier, item->inventory, copy);
        }
    }
}

static void place(struct copier *copier, struct fb_object *object, struct point at)
{
    builder_place(copier->builder, object, at.x, at.y);
    const char *name = object->kind->archetype->name;
    copier->hash = XXH3_64bits_withSeed(
        name, strlen(name), copier->hash + square_index(copier->builder->map, at.x, at.y));
}

const struct fb_object *fbi_copier_put(struct copier *copier, struct pick pick, struct point at,
                                       const struct edit *edits, size_t edit_count)
{
    if (!reserve(copier))
        return NULL;
    struct fb_object *object =
        take(copier, edit_count > 0 ? make_kind(copier, pick.kind, edits, edit_count)
                                    : share_kind(copier, pick.kind));
    if (object) {
        place(copier, object, at);
        copy_contents(copier, pick.contents, object);
    }
    return object;
}

void fbi_copier_repeat(struct copier *copier, const struct fb_object *like, struct point at)
{
    if (like && reserve(copier))
        place(copier, take(copier, like->kind), at);
}

void fbi_copier_free(struct copier *copier)
{
    array_free(&copier->kinds);
}
