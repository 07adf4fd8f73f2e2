#include "common/compiled/compiled.h"

#include "common/compiled/layout.h"
#include "common/object/archetype.h"

static uint64_t mix(uint64_t hash, const void *bytes, size_t size)
{
    uint64_t both[] = {XXH3_64bits(bytes, size), hash};
    return XXH3_64bits(both, sizeof both);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return mix(hash, text, strlen(text));
}

/* The numbers are hashed as they lie in memory, so this covers the byte order too. */
static uint64_t hash_program(void)
{
    const uint64_t numbers[] = {COMPILED_FORMAT, sizeof(struct kind), sizeof(struct attribute),
                                sizeof(struct compiled_header), sizeof(struct compiled_kind)};
    uint64_t hash = mix_text(mix(0, numbers, sizeof numbers), PACKAGE_VERSION);
    for (enum fb_key key = FB_KEY_ARCH; key < FB_KEY_COUNT; key++)
        hash = mix_text(hash + fbi_key_type(key), fb_key_name(key));
    return hash;
}

/* This hashes the archetypes as they were parsed, so a collected file and a tree with the same
 * contents give the same hash. */
static uint64_t mix_set(uint64_t hash, const struct fb_archetypes *archetypes)
{
    for (size_t i = 0; i < fb_archetypes_count(archetypes); i++) {
        const struct fb_archetype *archetype = fb_archetype_at(archetypes, i);
        struct kind_image image = kind_image_of(archetype->kind);
        hash = mix_text(hash + (archetype->next_part != NULL), archetype->name);
        hash = mix(hash, &image.traits.flags, sizeof image.traits.flags);
        hash = mix(hash, image.body.text, image.body.length);
    }
    return hash;
}

uint64_t fbi_compiled_fingerprint(const struct fb_archetypes *archetypes)
{
    const struct fb_archetypes *artifacts = fbi_archetype_artifacts(fb_archetype_at(archetypes, 0));
    uint64_t hash = mix_set(hash_program(), archetypes);
    return artifacts ? mix_set(hash, artifacts) : hash;
}
