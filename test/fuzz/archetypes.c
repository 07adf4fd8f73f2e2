/* Any bytes are either refused or make archetypes that can all be found, and created with their
 * inventories. The same bytes go to both readers of animations, and to that of artifacts. */
#include "test/fuzz/fuzz.h"

#include "common/base/util.h"
#include "common/format/format.h"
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

/* Each artifact is tried on an object that is made to have its type. */
static void try_artifacts(int file)
{
    struct read_context context = fuzz_context();
    struct fb_archetypes *archetypes = fbi_archetypes_create();
    REQUIRE(archetypes);
    bool is_read = fbi_read_artifacts(&context, file, archetypes);
    const struct fb_archetype *blank = fb_archetype_at(archetypes, 0);
    const struct fb_archetypes *artifacts = fbi_archetype_artifacts(blank);
    for (size_t i = 1; is_read && i < fb_archetypes_count(artifacts); i++) {
        const struct fb_archetype *entry = fb_archetype_at(artifacts, i);
        struct setting settings[] = {
            {.key = FB_KEY_TYPE, .number.integer = entry->kind->traits.type},
            {.key = FB_KEY_WEIGHT, .number.integer = INT32_MAX},
            {.key = FB_KEY_ARTIFACT, .value = {entry->name, strlen(entry->name)}},
        };
        struct kind *kind = fbi_kind_new(&context.origin, blank, settings, COUNT_OF(settings));
        REQUIRE(kind);
        kind->users = 1;
        const struct fb_object object = {.kind = &kind->public};
        REQUIRE(fb_object_int(&object, FB_KEY_WEIGHT) > 0);
        REQUIRE(!kind->artifact == !fb_object_text(&object, FB_KEY_TITLE));
        fbi_kind_release(context.origin.table, object.kind);
    }
    fuzz_require_clean(&context, is_read);
    fb_archetypes_free(archetypes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try_animations(fuzz_file(data, size), fbi_read_animations);
    try_animations(fuzz_file(data, size), fbi_read_archetype_animations);
    try_artifacts(fuzz_file(data, size));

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
