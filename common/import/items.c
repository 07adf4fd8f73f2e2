#include "common/import/items.h"

#include "common/load/lists.h"

#include <string.h>

/* An object of unknown archetype might be anything, so it is kept as an item would be. */
static bool is_item(const struct fb_object *object)
{
    return fb_object_is(object, FB_TRAIT_PLACEHOLDER) ||
           (object_is_item(object) && !fb_object_is(object, FB_TRAIT_INVISIBLE));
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
    for (struct fb_object *left; kind_is_container(match->kind) && (left = match->inventory);) {
        fbi_object_unlink(&match->inventory, left);
        object_push(taken, left);
    }
    if (object_pieces(saved) == object_pieces(match)) {
        fbi_objects_free(origin->table, match);
        return true;
    }
    object_push(published, match);
    return fbi_object_set_pieces(origin, match, object_pieces(match) - object_pieces(saved));
}

bool fbi_items_compare(const struct origin *origin, struct fb_object *saved,
                       struct fb_object **published)
{
    struct fb_object *taken = NULL;
    bool ok = true;
    for (struct fb_object *object = saved; ok && object; object = object->below) {
        struct fb_object *match = *published, *nothing = NULL;
        while (match && !(is_alike(object, match) && object_pieces(object) <= object_pieces(match)))
            match = match->below;
        if (!match && is_item(object))
            object->flags |= FB_OBJECT_PLACED;
        else if (kind_is_container(object->kind))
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
        if (kind_is_container(object->kind) && !(object->flags & FB_OBJECT_PLACED) &&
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
        if (object_pieces(object) <= object_pieces(taken)) {
            fbi_object_unlink(object->flags & FB_OBJECT_HELD ? &object->holder->inventory : top,
                              object);
            fbi_list_discard(map, object);
        } else if (!fbi_object_set_pieces(&map->origin, object,
                                          object_pieces(object) - object_pieces(taken))) {
            return false;
        }
    }
    return true;
}
