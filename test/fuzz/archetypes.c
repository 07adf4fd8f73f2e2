/* Any bytes are either refused or make archetypes that can all be found, and created with their
 * inventories. The same bytes go to both readers of animations. */
#include "test/fuzz/fuzz.h"

#include "common/format/read_animations.h"
#include "common/object/archetype.h"

#include <string.h>

static void try_out(struct read_context *context, const struct fb_archetype *archetype)
{
    const struct fb_archetype *found = fb_archetype_find(context->archetypes, archetype->name);
    REQUIRE(found && found->index >= archetype->index);
    REQUIRE(*fb_object_name(&(struct fb_object){.kind = archetype->kind}));
    if (!archetype->inventory)
        return;
    struct fb_object *top;
    REQUIRE(fbi_read_objects(
        context, (struct span){archetype->inventory, strlen(archetype->inventory)}, &top));
    fbi_objects_free(context->origin.table, top);
}

static void try_animations(int file, __typeof__(fbi_read_animations) *read)
{
    struct read_context context = fuzz_context();
    struct fb_animations *animations = fbi_animations_create();
    REQUIRE(animations);
    fuzz_require_clean(&context, read(&context, file, animations));
    for (const struct fb_animation *each = NULL; (each = fb_animation_next(animations, each));)
        REQUIRE(fb_animation_find(animations, each->name) == each &&
                each->count % each->facings == 0 && *each->frames[each->count - 1]);
    fb_animations_free(animations);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_animations(fuzz_file(data, size), fbi_read_animations);
    try_animations(fuzz_file(data, size), fbi_read_archetype_animations);

    struct read_context context = fuzz_context();
    struct fb_archetypes *archetypes = fbi_archetypes_create();
    REQUIRE(archetypes);
    bool is_read = fbi_read_archetypes(&context, fuzz_file(data, size), archetypes, false);
    context.archetypes = archetypes;
    for (size_t i = 1; is_read && i < fb_archetypes_count(archetypes); i++)
        try_out(&context, fb_archetype_at(archetypes, i));
    fuzz_require_clean(&context, is_read);
    fb_archetypes_free(archetypes);
    return 0;
}
