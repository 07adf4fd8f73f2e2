#include "common/object/archetype.h"

#include <firebreak/buffer.h>
#include <firebreak/object.h>

#include "common/base/hash.h"
#include "common/base/util.h"
#include "common/object/kind.h"

#include <stdlib.h>
#include <string.h>

/* An archetype, its name, its kind and its inventory share one allocation, in that order. */
struct entry {
    struct fb_archetype public;
    const struct fb_archetypes *set;
    const struct fb_archetype *earlier;

    /* Where it was defined. `file_at` is an offset into the set's `files`. */
    uint32_t file_at, line;
    char name[];
};

enum { BYTES_PER_PLACE = sizeof(uint16_t) + sizeof(uint8_t) };

/* None of this is in the processor's cache when a load begins. So the hash table is small enough to
 * be prefetched whole, and it leads to slots that have all that the parser needs. The slots lie in
 * file order, where the archetypes that one map uses, such as the pieces of a wall, tend to be
 * neighbours. */
struct fb_archetypes {
    uint16_t *table; /* Archetypes' indices, with open addressing. Index 0 marks an empty place. */
    size_t capacity; /* Of the table: a power of two, and a third more than the count at least. */
    struct archetype_slot *slots;
    size_t count;
    size_t head;            /* The index of the last archetype that was not a tail. */
    struct fb_buffer files; /* The names of the files that were read, each with its NUL. */
    size_t last_file_at;
    struct fb_archetypes *artifacts; /* Or NULL. */
};

static bool has_name(const struct archetype_slot *slot, struct span name)
{
    const char *own =
        name.length < sizeof slot->short_name ? slot->short_name : slot->archetype->name;
    return strncmp(own, name.text, name.length) == 0 && own[name.length] == '\0';
}

/* Where `name` is in the table, or would go. One byte of each hash is kept after the table, so that
 * the slots of other names are rarely read. */
static size_t place_for(const struct fb_archetypes *archetypes, struct span name, uint8_t *tag)
{
    uint64_t hash = XXH3_64bits(name.text, name.length);
    const uint8_t *tags = (const uint8_t *)(archetypes->table + archetypes->capacity);
    *tag = (uint8_t)(hash >> 56);
    for (;; hash++) {
        size_t place = hash & (archetypes->capacity - 1), index = archetypes->table[place];
        if (index == 0 || (tags[place] == *tag && has_name(&archetypes->slots[index], name)))
            return place;
    }
}

static void index_slot(struct fb_archetypes *archetypes, size_t index)
{
    const char *name = archetypes->slots[index].archetype->name;
    uint8_t tag;
    size_t place = place_for(archetypes, (struct span){name, strlen(name)}, &tag);
    archetypes->table[place] = (uint16_t)index;
    ((uint8_t *)(archetypes->table + archetypes->capacity))[place] = tag;
}

static bool make_room(struct fb_archetypes *archetypes)
{
    if (archetypes->count < archetypes->capacity / 4 * 3)
        return true;
    size_t capacity = MAX(2 * archetypes->capacity, 256);
    uint16_t *table = calloc(capacity, BYTES_PER_PLACE);
    struct archetype_slot *slots = aligned_alloc(sizeof *slots, capacity / 4 * 3 * sizeof *slots);
    if (!table || !slots) {
        free(table);
        free(slots);
        return false;
    }
    if (archetypes->count > 0)
        memcpy(slots, archetypes->slots, archetypes->count * sizeof *slots);
    free(archetypes->table);
    free(archetypes->slots);
    archetypes->table = table;
    archetypes->slots = slots;
    archetypes->capacity = capacity;
    for (size_t i = 1; i < archetypes->count; i++)
        index_slot(archetypes, i);
    return true;
}

static int16_t offset_of(const struct kind *kind, enum fb_key key)
{
    const struct attribute *attribute = fbi_kind_find(&kind, key, NULL);
    return (int16_t)(attribute ? attribute->number.integer : 0);
}

static bool note_file(struct fb_archetypes *archetypes, const char *file)
{
    struct fb_buffer *files = &archetypes->files;
    if (files->length == 0 || strcmp(files->data + archetypes->last_file_at, file) != 0) {
        archetypes->last_file_at = files->length;
        fb_buffer_append(files, file, strlen(file) + 1);
    }
    return !files->failed;
}

bool fbi_archetypes_add(struct fb_archetypes *archetypes, const struct definition *definition)
{
    size_t kind_at = round_up(sizeof(struct entry) + definition->name.length + 1, sizeof(void *));
    size_t kind_size = fbi_kind_size(definition->settings, definition->count);
    size_t size = kind_at + kind_size + definition->inventory.length + 1;
    struct entry *entry = make_room(archetypes) && note_file(archetypes, definition->origin.file)
                              ? calloc(1, size)
                              : NULL;
    if (!entry)
        return false;

    const struct archetype_slot *earlier = fbi_archetype_find(archetypes, definition->name);
    entry->earlier = earlier ? earlier->archetype : NULL;
    entry->set = archetypes;
    entry->file_at = (uint32_t)archetypes->last_file_at;
    entry->line = definition->origin.line;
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

    struct archetype_slot *slot = &archetypes->slots[archetypes->count];
    *slot = (struct archetype_slot){archetype,
                                    archetype->kind,
                                    "",
                                    archetype->x || archetype->y || fb_kind_acts(archetype->kind),
                                    kind_needs_mark(archetype->kind),
                                    false};
    if (definition->name.length < sizeof slot->short_name)
        memcpy(slot->short_name, definition->name.text, definition->name.length);
    if (definition->is_tail) {
        struct archetype_slot *head = &archetypes->slots[archetypes->head];
        ((struct fb_archetype *)slot[-1].archetype)->next_part = archetype;
        slot[-1].has_next_part = true;
        kind_of(head->kind)->public.traits.flags |= FB_TRAIT_HAS_PARTS;
        head->is_special = true;
    } else {
        archetypes->head = archetypes->count;
    }
    if (archetypes->count > 0)
        index_slot(archetypes, archetypes->count);
    archetypes->count++;
    return true;
}

struct fb_archetypes *fbi_archetypes_create(void)
{
    struct fb_archetypes *archetypes = calloc(1, sizeof *archetypes);
    if (archetypes && !fbi_archetypes_add(archetypes, &(struct definition){.name = {"blank", 5},
                                                                           .origin = {"", 0}})) {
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
        free((void *)archetypes->slots[i].archetype);
    fb_archetypes_free(archetypes->artifacts);
    free(archetypes->slots);
    free(archetypes->table);
    fb_buffer_free(&archetypes->files);
    free(archetypes);
}

struct fb_archetypes *fbi_archetypes_make_artifacts(struct fb_archetypes *archetypes)
{
    if (!archetypes->artifacts)
        archetypes->artifacts = fbi_archetypes_create();
    return archetypes->artifacts;
}

const struct fb_archetypes *fbi_archetype_artifacts(const struct fb_archetype *archetype)
{
    return ((const struct entry *)archetype)->set->artifacts;
}

const struct fb_archetype *fbi_archetype_earlier(const struct fb_archetype *archetype)
{
    return ((const struct entry *)archetype)->earlier;
}

void fbi_archetypes_prefetch(const struct fb_archetypes *archetypes)
{
    prefetch_all(archetypes->table, archetypes->capacity * BYTES_PER_PLACE);
}

const struct archetype_slot *fbi_archetype_slots(const struct fb_archetypes *archetypes)
{
    return archetypes->slots;
}

const struct archetype_slot *fbi_archetype_find(const struct fb_archetypes *archetypes,
                                                struct span name)
{
    size_t index = archetypes->table[place_for(archetypes, name, &(uint8_t){0})];
    return index > 0 ? &archetypes->slots[index] : NULL;
}

const struct fb_archetype *fb_archetype_find(const struct fb_archetypes *archetypes,
                                             const char *name)
{
    const struct archetype_slot *slot =
        fbi_archetype_find(archetypes, (struct span){name, strlen(name)});
    return slot ? slot->archetype : NULL;
}

size_t fb_archetypes_count(const struct fb_archetypes *archetypes)
{
    return archetypes->count;
}

const struct fb_archetype *fb_archetype_at(const struct fb_archetypes *archetypes, size_t index)
{
    return archetypes->slots[index].archetype;
}

struct fb_file_line fb_archetype_origin(const struct fb_archetypes *archetypes,
                                        const struct fb_archetype *archetype)
{
    const struct entry *entry = (const struct entry *)archetype;
    return (struct fb_file_line){archetypes->files.data + entry->file_at, entry->line};
}
