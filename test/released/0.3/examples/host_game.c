#include "host_game.h"

#include <stdlib.h>

struct key_value {
    struct key_value *next;
    size_t users; /* In the first of a list, how many objects have the list. */
    char text[];  /* The key and then the value, each with its NUL. */
};

struct map {
    struct map *next;
    struct object *actors; /* The arrows, and then the monsters. */
    struct object *scenery;
};

static struct reference refer_to(struct object *object)
{
    return (struct reference){object, object ? object->count : 0};
}

struct object *host_enemy(const struct host *host, struct reference enemy)
{
    return host->raw_enemies ? host_read_raw(enemy) : host_get(host, enemy);
}

static struct object *push_new(struct host *host, struct object **list)
{
    struct object *object = host_new(host);
    if (object) {
        object->next = *list;
        *list = object;
        host->objects++;
    }
    return object;
}

/* Nothing that points to the object is told. */
static void free_first(struct host *host, struct object **list)
{
    struct object *object = *list;
    *list = object->next;
    while (object->inventory)
        free_first(host, &object->inventory);
    if (object->keys && --object->keys->users == 0) {
        for (struct key_value *pair = object->keys, *next; pair; pair = next) {
            next = pair->next;
            free(pair);
        }
    }
    host_free(host, object);
    host->objects--;
}

struct builder {
    struct object *object;
    bool ok;
};

/* The loader's strings go with its map, so they are copied. */
static void keep_difference(void *context, const struct fb_attribute *attribute)
{
    struct builder *builder = context;
    bool is_elevation = attribute->key == FB_KEY_CUSTOM && attribute->type == FB_VALUE_INTEGER;
    if (attribute->key == FB_KEY_HP || attribute->key == FB_KEY_DAM || is_elevation)
        return;
    size_t name_size = strlen(attribute->name) + 1, text_size = strlen(attribute->text) + 1;
    struct key_value *pair = malloc(sizeof *pair + name_size + text_size);
    if (!pair) {
        builder->ok = false;
        return;
    }
    memcpy(pair->text, attribute->name, name_size);
    memcpy(pair->text + name_size, attribute->text, text_size);
    pair->users = 1;
    pair->next = builder->object->keys;
    builder->object->keys = pair;
}

static bool read_attributes(struct object *object, const struct fb_object *source)
{
    object->archetype = source->kind->archetype;
    object->hp = (int32_t)fb_object_int(source, FB_KEY_HP);
    object->dam = (int32_t)fb_object_int(source, FB_KEY_DAM);
    struct builder builder = {object, true};
    fb_object_each_difference(source, keep_difference, &builder);
    return builder.ok;
}

static void copy_attributes(struct object *object, const struct object *model)
{
    object->archetype = model->archetype;
    object->hp = model->hp;
    object->dam = model->dam;
    if ((object->keys = model->keys))
        object->keys->users++;
}

static struct map *push_map(struct host *host)
{
    struct map *map = malloc(sizeof *map);
    if (map) {
        *map = (struct map){.next = host->maps};
        host->maps = map;
    }
    return map;
}

static struct object **list_for(struct map *map, const struct fb_object *source)
{
    return fb_object_is(source, FB_TRAIT_MONSTER) ? &map->actors : &map->scenery;
}

static void hunt_in(struct host *host, const struct map *map)
{
    if (map->actors)
        host->quarry = refer_to(map->actors);
}

/* The first object of each kind is the model for the others. */
static bool build_row(struct host *host, struct object **list, const struct fb_rows *rows,
                      const struct fb_row *row)
{
    struct object *object = push_new(host, list);
    if (!object)
        return false;
    object->x = row->x;
    object->y = row->y;
    object->elevation = row->elevation;
    if (rows->models[row->kind])
        copy_attributes(object, rows->models[row->kind]);
    else if (read_attributes(object, &rows->kinds[row->kind].sample))
        rows->models[row->kind] = object;
    else
        return false;

    for (const struct fb_row *in = row + 1; in <= row + row->contents; in += 1 + in->contents)
        if (!build_row(host, &object->inventory, rows, in))
            return false;
    return true;
}

bool host_add_rows(struct host *host, struct fb_rows *rows)
{
    struct map *map = push_map(host);
    if (!map)
        return false;
    const struct fb_row *row;
    for (size_t count; (count = fb_rows_next(rows, &row)) > 0;)
        for (const struct fb_row *end = row + count; row < end; row += 1 + row->contents)
            if (!build_row(host, list_for(map, &rows->kinds[row->kind].sample), rows, row))
                return false;
    hunt_in(host, map);
    return true;
}

static bool build_object(struct host *host, struct object **list, const struct fb_object *source)
{
    struct object *object = push_new(host, list);
    if (!object)
        return false;
    object->x = source->x;
    object->y = source->y;
    object->elevation = source->elevation;
    bool ok = read_attributes(object, source);
    for (source = fb_object_bottom(source->inventory); ok && source; source = source->above)
        ok = build_object(host, &object->inventory, source);
    return ok;
}

bool host_add_map(struct host *host, const struct fb_map *source)
{
    struct map *map = push_map(host);
    if (!map)
        return false;
    for (int x = 0; x < source->width; x++)
        for (int y = 0; y < source->height; y++)
            for (const struct fb_object *at = fb_map_top(source, x, y); at; at = at->below)
                if (!(at->flags & FB_OBJECT_TAIL) && !build_object(host, list_for(map, at), at))
                    return false;
    hunt_in(host, map);
    return true;
}

void host_swap_out(struct host *host)
{
    for (struct map *map; (map = host->maps); free(map)) {
        host->maps = map->next;
        while (map->actors)
            free_first(host, &map->actors);
        while (map->scenery)
            free_first(host, &map->scenery);
    }
}

/* A monster learns that its enemy has died only here, a tick or more after it was freed. */
static void shoot(struct host *host, struct map *map, struct object *monster)
{
    if (!host_enemy(host, monster->enemy)) {
        host->enemies_lost += monster->enemy.object != NULL;
        monster->enemy = refer_to(monster->next);
    }
    struct object *arrow = monster->enemy.object ? push_new(host, &map->actors) : NULL;
    if (!arrow)
        return;
    arrow->flags |= FLAG_ARROW;
    arrow->hp = 1;
    arrow->dam = monster->dam > 0 ? monster->dam : 1;
    arrow->enemy = monster->enemy;
    arrow->owner = refer_to(monster);
}

static void land(struct host *host, struct object *arrow)
{
    arrow->hp = 0;
    struct object *target = host_enemy(host, arrow->enemy);
    if (!target || target->hp <= 0)
        return;
    host->hits++;
    target->hp -= arrow->dam;
    if (target->hp > 0)
        return;
    host->kills++;
    struct object *owner = host_get(host, arrow->owner);
    if (owner)
        owner->dam++;
}

void host_take_turns(struct host *host)
{
    for (struct map *map = host->maps; map; map = map->next) {
        for (struct object *actor = map->actors; actor; actor = actor->next)
            if (actor->flags & FLAG_ARROW)
                land(host, actor);
            else
                shoot(host, map, actor);
        for (struct object **link = &map->actors; *link;)
            if ((*link)->hp <= 0)
                free_first(host, link);
            else
                link = &(*link)->next;
    }
}
