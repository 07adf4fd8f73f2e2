/* Any bytes are either refused or make archetypes that can all be found, and created with their
 * inventories. */
#include "test/fuzz/fuzz.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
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
