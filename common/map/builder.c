/* The parts of the builder that are not called for every object. builder.h has the rest, inline. */
#include "common/map/builder.h"

void fbi_builder_begin(struct builder *builder, const struct origin *origin,
                       struct fb_load_profile *profile)
{
    builder->map = NULL;
    builder->origin = *origin;
    builder->profile = profile;
    builder->allocated = 0;
    builder->spares_used = BUILDER_SPARES;
    builder->taken = NULL;
}

static void drop_held(file_order *taken, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!(taken->items[i]->flags & FB_OBJECT_HELD))
            taken->items[kept++] = taken->items[i];
    array_truncate(taken, kept);
}

void fbi_builder_end(struct builder *builder)
{
    size_t unused = BUILDER_SPARES - builder->spares_used;
    fb_heap_free_many(origin_heap(&builder->origin), builder->spares + builder->spares_used, unused,
                      OBJECT_LAYOUT);
    if (builder->taken)
        drop_held(builder->taken, builder->allocated - unused);
    if (builder->map)
        builder->map->public.objects = builder->allocated - unused;
}

bool fbi_builder_make_map(struct builder *builder, const struct fb_map *like, const char *header)
{
    profile_enter(builder->profile, FB_PHASE_ALLOCATE);
    builder->map = fbi_map_create(&builder->origin, like, header);
    profile_enter(builder->profile, FB_PHASE_PARSE);
    if (!builder->map)
        return false;
    builder->origin = builder->map->origin;
    return true;
}

bool fbi_builder_refill(struct builder *builder)
{
    profile_enter(builder->profile, FB_PHASE_ALLOCATE);
    file_order *taken = builder->taken;
    if ((taken && !array_make_room(taken, BUILDER_SPARES)) ||
        !fb_heap_alloc_many(origin_heap(&builder->origin), builder->origin.group, OBJECT_LAYOUT,
                            builder->spares, BUILDER_SPARES))
        return false;
    profile_enter(builder->profile, FB_PHASE_PARSE);
    if (taken) {
        memcpy(taken->items + taken->count, builder->spares, sizeof builder->spares);
        taken->count += BUILDER_SPARES;
    }
    builder->spares_used = 0;
    builder->allocated += BUILDER_SPARES;
    return true;
}

static const struct fb_kind *count_kind(struct builder *builder, const struct kind *kind)
{
    if (!kind)
        return NULL;
    if (builder->map)
        builder->map->kind_bytes += kind->size;
    return &kind->public;
}

const struct fb_kind *fbi_builder_make_kind(struct builder *builder,
                                            const struct fb_archetype *archetype,
                                            const struct setting *settings, size_t count)
{
    return count_kind(builder, fbi_kind_new(&builder->origin, archetype, settings, count));
}

const struct fb_kind *fbi_builder_copy_kind(struct builder *builder,
                                            const struct fb_archetype *archetype,
                                            const struct kind_image *image)
{
    return count_kind(builder, fbi_kind_copy(&builder->origin, archetype, image));
}

bool fbi_builder_set(struct builder *builder, struct fb_object *object,
                     const struct setting *setting)
{
    size_t replaced = kind_is_plain(object->kind) ? 0 : kind_of(object->kind)->size;
    if (!fbi_object_set(&builder->origin, object, setting))
        return false;
    builder->map->kind_bytes += kind_of(object->kind)->size - replaced;
    if (!(object->flags & FB_OBJECT_HELD))
        map_mark_for(builder->map, object->kind, object->x, object->y);
    return true;
}
