#include "host_game.h"

#include <stdlib.h>

struct key_value {
    struct key_value *next;
    char text[]; /* The key and then the value, each with its NUL. */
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
    for (struct key_value *pair = object->keys, *next; pair; pair = next) {
        next = pair->next;
        free(pair);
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
    if (attribute->key == FB_KEY_HP || attribute->key == FB_KEY_DAM)
        return;
    size_t name_size = strlen(attribute->name) + 1, text_size = strlen(attribute->text) + 1;
    struct key_value *pair = malloc(sizeof *pair + name_size + text_size);
    if (!pair) {
        builder->ok = false;
        return;
    }
    memcpy(pair->text, attribute->name, name_size);
    memcpy(pair->text + name_size, attribute->text, text_size);
    pair->next = builder->object->keys;
    builder->object->keys = pair;
}

static bool build(struct host *host, struct object **list, const struct fb_object *source)
{
    struct object *object = push_new(host, list);
    if (!object)
        return false;
    object->archetype = source->kind->archetype;
    object->x = source->x;
    object->y = source->y;
    object->hp = (int32_t)fb_object_int(source, FB_KEY_HP);
    object->dam = (int32_t)fb_object_int(source, FB_KEY_DAM);

    struct builder builder = {object, true};
    fb_object_each_difference(source, keep_difference, &builder);
    for (source = fb_object_contents(source); builder.ok && source; source = source->below)
        builder.ok = build(host, &object->inventory, source);
    return builder.ok;
}

bool host_add_map(struct host *host, const struct fb_map *source)
{
    struct map *map = malloc(sizeof *map);
    if (!map)
        return false;
    *map = (struct map){.next = host->maps};
    host->maps = map;
    for (int x = 0; x < source->width; x++)
        for (int y = 0; y < source->height; y++)
            for (const struct fb_object *at = fb_map_top(source, x, y); at; at = at->below) {
                bool fights = fb_object_is_actor(at) && fb_object_is(at, FB_TRAIT_MONSTER);
                if (!build(host, fights ? &map->actors : &map->scenery, at))
                    return false;
            }
    if (map->actors)
        host->quarry = refer_to(map->actors);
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
