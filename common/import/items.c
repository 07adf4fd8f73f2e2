#include "common/import/items.h"

#include "common/load/lists.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* An object of unknown archetype might be anything, so it is kept as an item would be. */
static bool is_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_HAS_WEIGHT | FB_TRAIT_PLACEHOLDER) &&
           !fb_object_is(object, FB_TRAIT_NO_PICK | FB_TRAIT_FLOOR | FB_TRAIT_ALIVE |
                                     FB_TRAIT_INVISIBLE | FB_TRAIT_HAS_PARTS);
}

static bool is_container(const struct fb_object *object)
{
    uint8_t type = fb_object_traits(object)->type;
    return type == FB_TYPE_CONTAINER || type == FB_TYPE_TREASURE;
}

static int64_t count_of(const struct fb_object *object)
{
    int64_t count = fb_object_int(object, FB_KEY_NROF);
    return MAX(count, 1);
}

static bool set_count(const struct origin *origin, struct fb_object *object, int64_t count)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, count);
    struct setting setting = {
        .key = FB_KEY_NROF, .value = {number, strlen(number)}, .number.integer = count};
    return fbi_object_set(origin, object, &setting);
}

/* Crossfire adds keys of its own to what it saves, so only these few can be compared. */
static bool is_alike(const struct fb_object *a, const struct fb_object *b)
{
    if (a->kind->archetype != b->kind->archetype ||
        strcmp(fb_object_name(a), fb_object_name(b)) != 0)
        return false;
    const char *title_a = fb_object_text(a, FB_KEY_TITLE),
               *title_b = fb_object_text(b, FB_KEY_TITLE);
    return strcmp(title_a ? title_a : "", title_b ? title_b : "") == 0 &&
           fb_object_int(a, FB_KEY_MAGIC) == fb_object_int(b, FB_KEY_MAGIC);
}

/* Whatever is left in a container that is still there was taken, so it moves to `*taken`. */
static bool pair_off(const struct origin *origin, const struct fb_object *saved,
                     struct fb_object *match, struct fb_object **published,
                     struct fb_object **taken)
{
    fbi_object_unlink(published, match);
    for (struct fb_object *left; is_container(match) && (left = match->inventory);) {
        fbi_object_unlink(&match->inventory, left);
        object_push(taken, left);
    }
    if (count_of(saved) == count_of(match)) {
        fbi_objects_free(origin->table, match);
        return true;
    }
    object_push(published, match);
    return set_count(origin, match, count_of(match) - count_of(saved));
}

bool fbi_items_compare(const struct origin *origin, struct fb_object *saved,
                       struct fb_object **published)
{
    struct fb_object *taken = NULL;
    bool ok = true;
    for (struct fb_object *object = saved; ok && object; object = object->below) {
        struct fb_object *match = *published, *nothing = NULL;
        while (match && !(is_alike(object, match) && count_of(object) <= count_of(match)))
            match = match->below;
        if (!match && is_item(object))
            object->flags |= FB_OBJECT_PLACED;
        else if (is_container(object))
            ok = fbi_items_compare(origin, object->inventory, match ? &match->inventory : &nothing);
        ok = ok && (!match || pair_off(origin, object, match, published, &taken));
    }
    for (struct fb_object *next; taken; taken = next) {
        next = taken->below;
        object_push(published, taken);
    }
    return ok;
}

static bool has_placed(const struct fb_object *root)
{
    for (const struct fb_object *each = root; each; each = fb_object_walk(root, each))
        if (each->flags & FB_OBJECT_PLACED)
            return true;
    return false;
}

static struct fb_object *find_published(struct fb_object *list, const struct fb_object *like)
{
    for (struct fb_object *object = list, *inside; object; object = object->below) {
        if (is_alike(object, like) && !has_placed(object))
            return object;
        if (is_container(object) && !(object->flags & FB_OBJECT_PLACED) &&
            (inside = find_published(object->inventory, like)))
            return inside;
    }
    return NULL;
}

bool fbi_items_remove(struct map *map, int x, int y, struct fb_object *taken)
{
    struct fb_object **top = &map->public.columns[x][y];
    for (; taken; taken = taken->below) {
        struct fb_object *object = is_item(taken) ? find_published(*top, taken) : NULL;
        if (!object)
            continue;
        map_mark(map, MARK_CHANGED, x, y);
        if (count_of(object) <= count_of(taken)) {
            fbi_object_unlink(object->flags & FB_OBJECT_HELD ? &object->holder->inventory : top,
                              object);
            fbi_list_discard(map, object);
        } else if (!set_count(&map->origin, object, count_of(object) - count_of(taken))) {
            return false;
        }
    }
    return true;
}
