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

/* A map load meets this table cold, so it is open-addressed, and a slot has all that the reader
 * needs of a name: one cache miss for each, where following a pointer would make it two. */
struct fb_archetypes {
    struct archetype_slot *table;
    size_t capacity; /* A power of two, and at least twice the count. */
    struct entry **entries;
    size_t count;
    struct entry *head; /* Of the thing that was added last. */
};

static bool has_name(const struct archetype_slot *slot, struct span name)
{
    const char *own =
        name.length < sizeof slot->short_name ? slot->short_name : slot->archetype->name;
    return strncmp(own, name.text, name.length) == 0 && own[name.length] == '\0';
}

static struct archetype_slot *slot_for(const struct fb_archetypes *archetypes, struct span name)
{
    for (size_t i = XXH3_64bits(name.text, name.length);; i++) {
        struct archetype_slot *slot = &archetypes->table[i & (archetypes->capacity - 1)];
        if (!slot->archetype || has_name(slot, name))
            return slot;
    }
}

static void index_entry(struct fb_archetypes *archetypes, const struct entry *entry)
{
    const struct fb_archetype *archetype = &entry->public;
    struct span name = {entry->name, strlen(entry->name)};
    struct archetype_slot *slot = slot_for(archetypes, name);
    if (archetype->index == 0 || (slot->archetype && slot->archetype->index > archetype->index))
        return;
    *slot = (struct archetype_slot){
        .archetype = archetype,
        .kind = archetype->kind,
        .is_part = archetype->next_part || archetype->x || archetype->y,
    };
    if (name.length < sizeof slot->short_name)
        memcpy(slot->short_name, name.text, name.length);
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
    struct archetype_slot *table = aligned_alloc(sizeof *table, capacity * sizeof *table);
    if (!table)
        return false;
    memset(table, 0, capacity * sizeof *table);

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
        index_entry(archetypes, archetypes->head);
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

const struct archetype_slot *fbi_archetype_find(const struct fb_archetypes *archetypes,
                                                struct span name)
{
    const struct archetype_slot *slot = slot_for(archetypes, name);
    return slot->archetype ? slot : NULL;
}

const struct fb_archetype *fb_archetype_find(const struct fb_archetypes *archetypes,
                                             const char *name)
{
    return slot_for(archetypes, (struct span){name, strlen(name)})->archetype;
}

size_t fb_archetypes_count(const struct fb_archetypes *archetypes)
{
    return archetypes->count;
}

const struct fb_archetype *fb_archetype_at(const struct fb_archetypes *archetypes, size_t index)
{
    return &archetypes->entries[index]->public;
}
