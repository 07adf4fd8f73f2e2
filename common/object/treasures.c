#include "common/object/treasures.h"

#include <firebreak/object.h>

#include "common/base/containers.h"

#include <stdlib.h>
#include <string.h>

struct named_list {
    struct treasure_list list;
    const char *file; /* Points just past the name, in the same allocation. */
    UT_hash_handle hh;
    char name[];
};

struct treasures {
    struct named_list *lists;
};

struct treasures *fbi_treasures_create(void)
{
    return calloc(1, sizeof(struct treasures));
}

void fbi_treasure_list_free(struct treasure_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->names[i].archetype);
        free(list->names[i].list);
        for (int change = 0; change < TREASURE_CHANGES; change++)
            free(list->names[i].changes[change]);
    }
    free(list->names);
    free(list->entries);
}

static void free_named(struct named_list *named)
{
    fbi_treasure_list_free(&named->list);
    free(named);
}

void fbi_treasures_free(struct treasures *treasures)
{
    if (!treasures)
        return;
    HASH_FREE_ALL(treasures->lists, free_named);
    free(treasures);
}

static struct named_list *find_named(const struct treasures *treasures, const char *name)
{
    struct named_list *named;
    HASH_FIND_STR(treasures->lists, name, named);
    return named;
}

const struct treasure_list *fbi_treasures_find(const struct treasures *treasures, const char *name)
{
    const struct named_list *named = find_named(treasures, name);
    return named ? &named->list : NULL;
}

bool fbi_treasures_add(struct treasures *treasures, const char *name, const char *file,
                       struct treasure_list *list)
{
    size_t name_size = strlen(name) + 1, file_size = strlen(file) + 1;
    struct named_list *named = calloc(1, sizeof *named + name_size + file_size);
    if (!named) {
        fbi_treasure_list_free(list);
        return false;
    }
    named->list = *list;
    memcpy(named->name, name, name_size);
    named->file = memcpy(named->name + name_size, file, file_size);

    struct named_list *earlier = find_named(treasures, name);
    if (earlier) {
        HASH_DEL(treasures->lists, earlier);
        free_named(earlier);
    }
    HASH_ADD_STR(treasures->lists, name, named);
    if (HASH_ADDED(named))
        return true;
    free_named(named);
    return false;
}

/* Copies what a draw needs to know into the entry, so that it need not read the archetype's
 * attributes. */
static void learn_of_archetype(struct treasure_entry *entry)
{
    const struct fb_object plain = {.kind = entry->archetype->kind};
    int64_t count = fb_object_int(&plain, FB_KEY_NROF);
    entry->is_cursed = fb_object_int(&plain, FB_KEY_CURSED) || fb_object_int(&plain, FB_KEY_DAMNED);
    entry->is_single = count == 1;
    if (count > 1)
        entry->nrof = 0;
}

void fbi_treasures_link(struct treasures *treasures, const struct fb_archetypes *archetypes,
                        const struct fb_warning_sink *warnings)
{
    for (struct named_list *named = treasures->lists; named; named = named->hh.next) {
        for (size_t i = 0; i < named->list.count; i++) {
            struct treasure_entry *entry = &named->list.entries[i];
            const struct treasure_names *names = &named->list.names[i];
            if (names->archetype) {
                entry->archetype = fb_archetype_find(archetypes, names->archetype);
                if (entry->archetype)
                    learn_of_archetype(entry);
                else
                    fb_warn(warnings, "unknown-archetype", named->file, names->line,
                            "unknown archetype `%.80s` in the treasure list `%.80s`; the entry "
                            "gives nothing",
                            names->archetype, named->name);
            } else if (names->list && strcmp(names->list, "NONE") != 0) {
                entry->list = fbi_treasures_find(treasures, names->list);
                if (!entry->list)
                    fb_warn(warnings, "unknown-treasure", named->file, names->line,
                            "unknown list `%.80s` in the treasure list `%.80s`; the entry gives "
                            "nothing",
                            names->list, named->name);
            }
        }
    }
}

static bool is_too_hard(const struct draw *draw, const struct treasure_entry *entry)
{
    return entry->list && draw->difficulty < entry->magic;
}

static bool give_entry(struct draw *draw, const struct treasure_list *list, size_t index)
{
    const struct treasure_entry *entry = &list->entries[index];
    if (entry->list)
        return is_too_hard(draw, entry) || fbi_treasure_draw(draw, entry->list);
    if (!entry->archetype)
        return true;
    uint32_t count = entry->nrof ? 1 + dice_below(&draw->dice, entry->nrof) : 0;
    return draw->give(draw, &(struct product){
                                .archetype = entry->archetype,
                                .count = count == 1 && entry->is_single ? 0 : count,
                                .changes = entry->has_changes ? list->names[index].changes : NULL,
                                .is_cursed = entry->is_cursed,
                            });
}

static bool take_step(struct draw *draw)
{
    if (!draw_has_steps(draw))
        return false;
    draw->steps++;
    return true;
}

static bool draw_each(struct draw *draw, const struct treasure_list *list, size_t index)
{
    do {
        if (!take_step(draw))
            break;
        const struct treasure_entry *entry = &list->entries[index];
        bool succeeds = entry->chance >= 100 || 1 + dice_below(&draw->dice, 100) < entry->chance;
        size_t branch = succeeds ? entry->yes : entry->no;
        if ((succeeds && !give_entry(draw, list, index)) ||
            (branch && !draw_each(draw, list, branch)))
            return false;
        index = entry->next;
    } while (index);
    return true;
}

static bool draw_one(struct draw *draw, const struct treasure_list *list)
{
    const struct treasure_entry *entries = list->entries;
    uint32_t total = entries[list->count - 1].chance;
    while (total > 0 && take_step(draw)) {
        uint32_t point = dice_below(&draw->dice, total);
        size_t index = 0;
        for (size_t left = list->count; left > 1; left -= left / 2)
            index += entries[index + left / 2 - 1].chance <= point ? left / 2 : 0;
        if (!entries[index].nrof || !is_too_hard(draw, &entries[index]))
            return give_entry(draw, list, index);
    }
    return true;
}

bool fbi_treasure_draw(struct draw *draw, const struct treasure_list *list)
{
    if (!take_step(draw) || draw->depth == DEEPEST_DRAW)
        return true;
    draw->depth++;
    bool goes_on = list->draws_one ? draw_one(draw, list) : draw_each(draw, list, 0);
    draw->depth--;
    return goes_on;
}
