#include "common/object/archetype.h"

#include "common/base/hash.h"
#include "common/base/util.h"
#include "common/object/kind.h"

#include <stdlib.h>
#include <string.h>

/* An archetype, its name, its kind and its inventory share one allocation, in that order. */
struct entry {
    struct fb_archetype public;
    char name[];
};

/* A map load meets this table cold, so it is open-addressed: a name costs one cache miss here and
 * one at the archetype, where a chained table would add one for each link. */
struct fb_archetypes {
    struct entry **table;
    size_t capacity; /* A power of two, and at least twice the count. */
    struct entry **entries;
    size_t count;
    struct entry *head; /* Of the thing that was added last. */
};

static struct entry **slot_for(const struct fb_archetypes *archetypes, struct span name)
{
    for (size_t i = XXH3_64bits(name.text, name.length);; i++) {
        struct entry **slot = &archetypes->table[i & (archetypes->capacity - 1)];
        if (!*slot || (strncmp((*slot)->name, name.text, name.length) == 0 &&
                       (*slot)->name[name.length] == '\0'))
            return slot;
    }
}

static void index_entry(struct fb_archetypes *archetypes, struct entry *entry)
{
    if (entry->public.index > 0)
        *slot_for(archetypes, (struct span){entry->name, strlen(entry->name)}) = entry;
}

static bool make_room(struct fb_archetypes *archetypes)
{
    if (2 * archetypes->count < archetypes->capacity)
        return true;
    size_t capacity = MAX(2 * archetypes->capacity, 256);
    struct entry **entries = reallocarray(archetypes->entries, capacity / 2, sizeof(void *));
    if (!entries)
        return false;
    archetypes->entries = entries;
    struct entry **table = calloc(capacity, sizeof(void *));
    if (!table)
        return false;

    free(archetypes->table);
    archetypes->table = table;
    archetypes->capacity = capacity;
    for (size_t i = 0; i < archetypes->count; i++)
        index_entry(archetypes, entries[i]);
    return true;
}

static int16_t offset_of(const struct kind *kind, enum fb_key key)
{
    const struct attribute *attribute = fbi_kind_find(&kind, key, NULL);
    return (int16_t)(attribute ? attribute->number.integer : 0);
}

bool fbi_archetypes_add(struct fb_archetypes *archetypes, const struct definition *definition)
{
    size_t kind_at = round_up(sizeof(struct entry) + definition->name.length + 1, sizeof(void *));
    size_t kind_size = fbi_kind_size(definition->settings, definition->count);
    size_t size = kind_at + kind_size + definition->inventory.length + 1;
    struct entry *entry = make_room(archetypes) ? calloc(1, size) : NULL;
    if (!entry)
        return false;

    struct fb_archetype *archetype = &entry->public;
    archetype->name = memcpy(entry->name, definition->name.text, definition->name.length);
    archetype->index = (uint32_t)archetypes->count;
    struct kind *kind = fbi_kind_init((char *)entry + kind_at, kind_size, archetype,
                                      definition->settings, definition->count);
    archetype->kind = &kind->public;
    archetype->x = offset_of(kind, FB_KEY_X);
    archetype->y = offset_of(kind, FB_KEY_Y);
    if (definition->inventory.length > 0)
        archetype->inventory = memcpy((char *)kind + kind_size, definition->inventory.text,
                                      definition->inventory.length);

    if (definition->is_tail) {
        archetypes->entries[archetypes->count - 1]->public.next_part = archetype;
        kind_of(archetypes->head->public.kind)->public.traits.flags |= FB_TRAIT_HAS_PARTS;
    } else {
        archetypes->head = entry;
    }
    archetypes->entries[archetypes->count++] = entry;
    index_entry(archetypes, entry);
    return true;
}

struct fb_archetypes *fbi_archetypes_create(void)
{
    struct fb_archetypes *archetypes = calloc(1, sizeof *archetypes);
    if (archetypes && !fbi_archetypes_add(archetypes, &(struct definition){.name = {"blank", 5}})) {
        fb_archetypes_free(archetypes);
        return NULL;
    }
    return archetypes;
}

void fb_archetypes_free(struct fb_archetypes *archetypes)
{
    if (!archetypes)
        return;
    for (size_t i = 0; i < archetypes->count; i++)
        free(archetypes->entries[i]);
    free(archetypes->entries);
    free(archetypes->table);
    free(archetypes);
}

const struct fb_archetype *fbi_archetype_find(const struct fb_archetypes *archetypes,
                                              struct span name)
{
    struct entry *entry = *slot_for(archetypes, name);
    return entry ? &entry->public : NULL;
}

const struct fb_archetype *fb_archetype_find(const struct fb_archetypes *archetypes,
                                             const char *name)
{
    return fbi_archetype_find(archetypes, (struct span){name, strlen(name)});
}

size_t fb_archetypes_count(const struct fb_archetypes *archetypes)
{
    return archetypes->count;
}

const struct fb_archetype *fb_archetype_at(const struct fb_archetypes *archetypes, size_t index)
{
    return &archetypes->entries[index]->public;
}
