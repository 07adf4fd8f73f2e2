/* Changing an object where it is. */
#include "common/edit/change.h"

#include <firebreak/edit.h>

#include "common/load/bases.h"
#include "common/site/pieces.h"
#include "common/site/site.h"

#include <assert.h>
#include <string.h>

void fbi_object_note_change(struct fb_world *world, struct fb_object *object)
{
    fbi_pieces_note_change(world, object);
    const struct fb_object *root = fb_object_root(object);
    if (!root->map)
        return;
    struct map *map = map_of(root->map);
    map_forget_note(map, root->x, root->y);
    if (root->flags & FB_OBJECT_TRANSIENT)
        return;
    map_will_change(map, root->x, root->y);
    fbi_site_note_unsaved(map->owner, UNSAVED_SQUARES);
    if (fbi_object_has_unique(object))
        map_mark(map, MARK_LASTING, root->x, root->y);
}

static bool set(struct fb_world *world, struct fb_object *object, enum fb_key key,
                const char *value)
{
    assert(key != FB_KEY_X && key != FB_KEY_Y && fbi_key_type(key) != VALUE_TEXT);
    assert(*value && !strchr(value, '\n'));
    struct setting setting = {.key = key, .value = {value, strlen(value)}};
    fbi_setting_parse(&setting);
    struct origin origin = world_origin(world);
    if (!fbi_object_set(&origin, object, &setting))
        return false;
    if (!(object->flags & FB_OBJECT_HELD) && object->map)
        fbi_map_note_new_kind(object);
    return true;
}

bool fb_object_set(struct fb_world *world, struct fb_object *object, enum fb_key key,
                   const char *value)
{
    fbi_object_note_change(world, object);
    return set(world, object, key, value);
}

bool fb_object_set_unsaved(struct fb_world *world, struct fb_object *object, enum fb_key key,
                           const char *value)
{
    assert(!(object->flags & FB_OBJECT_HELD) && object->map);
    map_note_base(map_of(object->map), object->x, object->y);
    map_forget_note(map_of(object->map), object->x, object->y);
    return set(world, object, key, value);
}
