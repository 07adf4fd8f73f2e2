#include "common/object/archetype.h"

#include "common/base/containers.h"

#include <stdlib.h>
#include <string.h>

/* The strings follow the frames, in the same allocation. */
struct entry {
    struct fb_animation public;
    UT_hash_handle hh;
    const char *frames[];
};

struct fb_animations {
    struct entry *by_name;
};

struct fb_animations *fbi_animations_create(void)
{
    return calloc(1, sizeof(struct fb_animations));
}

static struct entry *find(const struct fb_animations *animations, const char *name)
{
    struct entry *entry;
    HASH_FIND_STR(animations->by_name, name, entry);
    return entry;
}

bool fbi_animations_add(struct fb_animations *animations, struct span strings, size_t count,
                        size_t facings, struct fb_file_line origin)
{
    size_t file_size = strlen(origin.file) + 1;
    struct entry *entry =
        malloc(sizeof *entry + count * sizeof *entry->frames + strings.length + file_size);
    if (!entry)
        return false;
    char *name = memcpy(entry->frames + count, strings.text, strings.length);
    origin.file = memcpy(name + strings.length, origin.file, file_size);
    entry->public = (struct fb_animation){name, entry->frames, count, facings, origin};
    const char *string = name;
    for (size_t i = 0; i < count; i++)
        entry->frames[i] = string += strlen(string) + 1;

    struct entry *earlier = find(animations, name);
    if (earlier)
        HASH_DEL(animations->by_name, earlier);
    free(earlier);
    HASH_ADD_KEYPTR(hh, animations->by_name, name, strlen(name), entry);
    if (HASH_ADDED(entry))
        return true;
    free(entry);
    return false;
}

void fb_animations_free(struct fb_animations *animations)
{
    if (!animations)
        return;
    HASH_FREE_ALL(animations->by_name, free);
    free(animations);
}

const struct fb_animation *fb_animation_find(const struct fb_animations *animations,
                                             const char *name)
{
    return (const struct fb_animation *)find(animations, name);
}

const struct fb_animation *fb_animation_next(const struct fb_animations *animations,
                                             const struct fb_animation *current)
{
    return current ? ((const struct entry *)current)->hh.next : animations->by_name;
}
