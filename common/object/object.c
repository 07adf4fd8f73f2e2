#include "common/object/object.h"

#include "common/base/util.h"
#include "common/object/artifact.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static_assert(sizeof(struct fb_object) <= 48, "48 bytes is a size class of the pool and jemalloc");

struct fb_object *fb_object_root(struct fb_object *object)
{
    while (object->flags & FB_OBJECT_HELD)
        object = object->holder;
    return object;
}

struct fb_object *fb_object_bottom(struct fb_object *object)
{
    while (object && object->below)
        object = object->below;
    return object;
}

struct fb_object *fb_object_walk(const struct fb_object *root, const struct fb_object *current)
{
    if (fb_object_contents(current))
        return current->inventory;
    while (current != root && !current->below)
        current = current->holder;
    return current == root ? NULL : current->below;
}

size_t fbi_object_count(const struct fb_object *object)
{
    size_t count = 0;
    for (const struct fb_object *each = object; each; each = fb_object_walk(object, each))
        count++;
    return count;
}

bool fbi_object_has_unique(const struct fb_object *object)
{
    const struct fb_object *each = object;
    while (each && !fb_object_is(each, MAY_BE_UNIQUE))
        each = fb_object_walk(object, each);
    return each != NULL;
}

void fbi_object_unlink(struct fb_object **top, struct fb_object *object)
{
    if (object->below)
        object->below->above = object->above;
    *(object->above ? &object->above->below : top) = object->below;
    object->above = object->below = NULL;
    object->map = NULL;
    object->flags &= (uint8_t)~FB_OBJECT_HELD;
}

void fbi_object_adopt(struct fb_object *holder, struct fb_object *contents)
{
    holder->inventory = contents;
    for (struct fb_object *item = contents; item; item = item->below) {
        item->holder = holder;
        item->flags |= FB_OBJECT_HELD;
    }
}

struct fb_object *fbi_object_new(const struct origin *origin, const struct fb_archetype *archetype)
{
    struct fb_object *object = fb_heap_alloc(origin_heap(origin), origin->group, OBJECT_LAYOUT);
    if (object) {
        object->kind = archetype->kind;
        object->elevation = FB_NO_ELEVATION;
        object->heap = origin->heap;
    }
    return object;
}

struct kind *fbi_kind_new(const struct origin *origin, const struct fb_archetype *archetype,
                          const struct setting *settings, size_t count)
{
    size_t size = fbi_kind_size(settings, count);
    void *memory = size <= INT32_MAX ? origin_alloc(origin, kind_layout(size)) : NULL;
    if (!memory)
        return NULL;
    struct kind *kind = fbi_kind_init(memory, size, archetype, settings, count);
    kind->heap = origin->heap;
    if (UNLIKELY(artifact_line(kind) < count))
        fbi_artifact_attach(kind);
    return kind;
}

struct kind *fbi_kind_copy(const struct origin *origin, const struct fb_archetype *archetype,
                           const struct kind_image *image)
{
    size_t size = sizeof(struct kind) + image->body.length;
    struct kind *kind = origin_alloc(origin, kind_layout(size));
    if (!kind)
        return NULL;
    kind->public = (struct fb_kind){archetype, image->traits};
    kind->size = (uint32_t)size;
    kind->count = image->count;
    kind->artifact = image->artifact;
    kind->heap = origin->heap;
    memcpy(kind->attributes, image->body.text, image->body.length);
    return kind;
}

static inline size_t release_kind(const struct heap_table *table, const struct fb_kind *public)
{
    struct kind *kind = kind_of(public);
    if (kind_is_plain(public) || atomic_fetch_sub(&kind->users, 1) != 1)
        return 0;
    size_t size = kind->size;
    free_uncached(table->heaps[kind->heap], kind, kind_layout(size));
    return size;
}

size_t fbi_kind_release(const struct heap_table *table, const struct fb_kind *kind)
{
    return release_kind(table, kind);
}

static bool give_kind(const struct origin *origin, struct fb_object *object,
                      const struct setting *settings, size_t count)
{
    const struct fb_archetype *archetype = object->kind->archetype;
    struct kind *kind = count > 0 ? fbi_kind_new(origin, archetype, settings, count) : NULL;
    if (count > 0 && !kind)
        return false;
    if (kind)
        kind->users = 1;
    release_kind(origin->table, object->kind);
    object->kind = kind ? &kind->public : archetype->kind;
    return true;
}

bool fbi_object_set(const struct origin *origin, struct fb_object *object,
                    const struct setting *setting)
{
    assert(setting->key != FB_KEY_CUSTOM && setting->key != FB_KEY_ARCH);
    const struct kind *old = kind_of(object->kind);
    size_t old_count = kind_own_count(old);

    /* Few settings are kept on the stack. A load that fills a shop with goods comes here, and calls
     * malloc() nowhere else. */
    struct setting few[8];
    struct setting *settings = old_count < COUNT_OF(few) ? few : calloc(old_count + 1, sizeof *few);
    if (!settings)
        return false;

    /* A name or a type that comes before an `artifact` line chose the artifact, so it stays. */
    bool may_choose = old->artifact && (setting->key == FB_KEY_NAME || setting->key == FB_KEY_TYPE);
    size_t count = 0, kept = may_choose ? artifact_line(old) : 0;
    for (size_t i = 0; i < old_count; i++)
        if (i < kept || old->attributes[i].key != setting->key)
            settings[count++] = fbi_kind_setting(old, &old->attributes[i]);
    settings[count++] = *setting;
    bool ok = give_kind(origin, object, settings, count);
    if (settings != few)
        free(settings);
    return ok;
}

bool fbi_object_set_pieces(const struct origin *origin, struct fb_object *object, int64_t count)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, count);
    struct setting setting = {
        .key = FB_KEY_NROF, .value = {number, strlen(number)}, .number.integer = count};
    return fbi_object_set(origin, object, &setting);
}

static bool has_own_count(const struct fb_object *object)
{
    const struct kind *kind = kind_of(object->kind);
    for (size_t i = 0; i < kind_own_count(kind); i++)
        if (kind->attributes[i].key == FB_KEY_NROF)
            return true;
    return false;
}

bool fbi_object_merge_keys(const struct origin *origin, struct fb_object *object,
                           const struct fb_object *before, const struct fb_object *after)
{
    const struct kind *own = kind_of(object->kind), *other = kind_of(after->kind);
    struct setting *settings =
        calloc(kind_own_count(own) + kind_own_count(other) + 1, sizeof *settings);
    if (!settings)
        return false;
    size_t count = 0;
    bool loses_count = has_own_count(before) && !has_own_count(after);
    for (size_t i = 0; i < kind_own_count(own); i++)
        if (fbi_objects_agree_on(before, after, own, &own->attributes[i]) &&
            !(loses_count && own->attributes[i].key == FB_KEY_NROF))
            settings[count++] = fbi_kind_setting(own, &own->attributes[i]);
    for (size_t i = 0; i < kind_own_count(other); i++)
        if (!fbi_objects_agree_on(before, after, other, &other->attributes[i]))
            settings[count++] = fbi_kind_setting(other, &other->attributes[i]);
    bool ok = give_kind(origin, object, settings, count);
    free(settings);
    return ok;
}

void fbi_free_batch_begin(struct free_batch *batch, const struct heap_table *table)
{
    batch->table = table;
    batch->heap = 0;
    batch->kind_bytes = 0;
    batch->count = 0;
}

void fbi_free_batch_flush(struct free_batch *batch)
{
    if (batch->count > 0)
        fb_heap_free_many(batch->table->heaps[batch->heap], batch->objects, batch->count,
                          OBJECT_LAYOUT);
    batch->count = 0;
}

void fbi_free_batch_add(struct free_batch *batch, struct fb_object *top)
{
    for (struct fb_object *object = top; object; object = object->below) {
        if (fb_object_contents(object))
            fbi_free_batch_add(batch, object->inventory);
        if (!kind_is_plain(object->kind))
            batch->kind_bytes += release_kind(batch->table, object->kind);
        if (batch->count == COUNT_OF(batch->objects) || object->heap != batch->heap)
            fbi_free_batch_flush(batch);
        batch->heap = object->heap;
        batch->objects[batch->count++] = object;
    }
}

size_t fbi_objects_free(const struct heap_table *table, struct fb_object *top)
{
    struct free_batch batch;
    fbi_free_batch_begin(&batch, table);
    fbi_free_batch_add(&batch, top);
    fbi_free_batch_flush(&batch);
    return batch.kind_bytes;
}
