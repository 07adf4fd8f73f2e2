#include "common/load/bases.h"

#include "common/format/format.h"

enum base_state { BASE_NOTED, BASE_WANTED, BASE_STORED };

bool fbi_archetype_set_has(const archetype_set *set, const struct fb_kind *kind)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->items[i] == kind->archetype)
            return true;
    return false;
}

void fbi_archetype_set_add(archetype_set *set, const struct fb_kind *kind)
{
    if (!fbi_archetype_set_has(set, kind))
        array_push(set, kind->archetype);
}

bool fbi_archetype_set_meets(const archetype_set *set, const struct fb_object *list)
{
    while (list && !fbi_archetype_set_has(set, list->kind) &&
           !fbi_archetype_set_meets(set, fb_object_contents(list)))
        list = list->below;
    return list != NULL;
}

static void note_list(struct map *map, struct fb_object *top, struct base_object like)
{
    for (const struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        if (object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT))
            continue;
        struct base_object entry = like;
        entry.kind = object->kind;
        entry.elevation = object->elevation;
        array_push(&map->bases, entry);
        entry.depth++;
        if (object->inventory)
            note_list(map, object->inventory, entry);
    }
}

static bool note_square(struct map *map, int x, int y)
{
    size_t first = map->bases.count;
    struct base_object like = {.x = (int16_t)x, .y = (int16_t)y};
    note_list(map, fb_map_top(&map->public, x, y), like);
    if (map->bases.count == first)
        array_push(&map->bases, like);
    if (map->bases.failed) {
        array_truncate(&map->bases, first);
        return false;
    }
    for (size_t i = first; i < map->bases.count; i++)
        if (map->bases.items[i].kind && !kind_is_plain(map->bases.items[i].kind))
            kind_of(map->bases.items[i].kind)->users++;
    map_mark(map, MARK_BASED, x, y);
    return true;
}

bool fbi_map_note_new_base(struct map *map, int x, int y)
{
    /* After a failure the square changes all the same, so it must not be noted later. */
    map_mark(map, MARK_BASED, x, y);
    return note_square(map, x, y);
}

/* The entries of one square's base. The first entry also has the square's state. */
struct base {
    struct base_object *first, *end;
};

/* Start from all zeroes. */
static bool next_base(const struct map *map, struct base *base)
{
    if (map->bases.count == 0)
        return false;
    struct base_object *last = map->bases.items + map->bases.count;
    base->first = base->end = base->end ? base->end : map->bases.items;
    while (base->end < last && base->end->x == base->first->x && base->end->y == base->first->y)
        base->end++;
    return base->first < last;
}

static bool has_changed(const struct map *map, const struct base_object *entry)
{
    return map_is_marked(map, MARK_CHANGED, entry->x, entry->y);
}

static bool lasts_whole(const struct map *map, struct base base)
{
    bool is_whole = lifetime_is_endless(map->lifetime);
    for (const struct base_object *each = base.first; each < base.end && each->kind; each++)
        is_whole |= each->depth == 0 && kind_may_be_unique_floor(each->kind);
    return is_whole;
}

bool fbi_map_want_twins(struct map *map, const archetype_set *archetypes)
{
    if (archetypes->count == 0 || archetypes->failed)
        return !archetypes->failed;
    for (int x = 0; x < map->public.width; x++)
        for (int y = 0; y < map->public.height; y++)
            if (!map_is_marked(map, MARK_BASED, x, y) &&
                fbi_archetype_set_meets(archetypes, fb_map_top(&map->public, x, y)) &&
                !note_square(map, x, y))
                return false;
    for (struct base base = {0}; next_base(map, &base);)
        for (const struct base_object *each = base.first; each < base.end && each->kind; each++)
            if (base.first->state == BASE_NOTED && fbi_archetype_set_has(archetypes, each->kind))
                base.first->state = BASE_WANTED;
    return true;
}

static void list_followed(const struct map *map, struct base base, archetype_set *followed)
{
    /* All that lies deeper than this is in something unique. */
    int lasting_depth = lasts_whole(map, base) ? -1 : MAX_NESTING;
    for (const struct base_object *each = base.first; each < base.end && each->kind; each++) {
        bool is_unique = each->kind->traits.flags & MAY_BE_UNIQUE;
        if (kind_is_followed(each->kind, is_unique || each->depth > lasting_depth))
            fbi_archetype_set_add(followed, each->kind);
        if (each->depth <= lasting_depth)
            lasting_depth = is_unique ? each->depth : MAX_NESTING;
    }
}

static bool is_under_wall_tail(const struct map *map, int x, int y)
{
    const struct fb_object *object = fb_map_top(&map->public, x, y);
    while (object && !(object->flags & FB_OBJECT_TAIL && kind_is_wall(object->kind)))
        object = fb_map_skip_items(object);
    return object != NULL;
}

static bool save_base(const struct map *map, struct base base, struct checkpoint *out, size_t name)
{
    size_t start = out->text.length;
    for (const struct base_object *each = base.first; each < base.end && each->kind; each++) {
        fbi_write_object_start(
            &out->text, &(struct fb_object){.kind = each->kind, .elevation = each->elevation});
        for (int open = each->depth; open >= (each + 1 < base.end ? each[1].depth : 0); open--)
            fbi_write_object_end(&out->text);
    }
    struct change change = {
        .type = CHANGE_BASE,
        .lasting = lasts_whole(map, base) ? LASTS_WHOLE : LASTS_NOT,
        .is_covered = is_under_wall_tail(map, base.first->x, base.first->y),
        .x = base.first->x,
        .y = base.first->y,
        .name = name,
    };
    return fbi_checkpoint_add_objects(out, change, start);
}

/* Frees the entries of each square that `is_done` chooses. */
static void forget(struct map *map, bool (*is_done)(struct map *map, struct base base))
{
    size_t kept = 0;
    for (struct base base = {0}; next_base(map, &base);) {
        bool goes = is_done(map, base);
        for (const struct base_object *each = base.first; each < base.end; each++) {
            if (!goes)
                map->bases.items[kept++] = *each;
            else if (each->kind)
                fbi_kind_release(map->origin.table, each->kind);
        }
    }
    array_truncate(&map->bases, kept);
    if (kept == 0)
        array_free(&map->bases);
}

/* Whether the entries before `*entry`, and not before `first`, end with the list. It steps `*entry`
 * back over them. */
static bool is_as_noted(const struct fb_object *top, int depth, const struct base_object **entry,
                        const struct base_object *first)
{
    for (const struct fb_object *object = top; object; object = object->below) {
        if (object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT))
            continue;
        if (object->flags & FB_OBJECT_PLACED ||
            !is_as_noted(object->inventory, depth + 1, entry, first) || *entry == first)
            return false;
        --*entry;
        if ((*entry)->kind != object->kind || (*entry)->depth != depth ||
            (*entry)->elevation != object->elevation)
            return false;
    }
    return true;
}

static bool unmark_if_undone(struct map *map, struct base base)
{
    int x = base.first->x, y = base.first->y;
    const struct base_object *entry = base.first->kind ? base.end : base.first;
    if (!has_changed(map, base.first) ||
        !is_as_noted(fb_map_top(&map->public, x, y), 0, &entry, base.first) || entry != base.first)
        return false;
    map_unmark(map, MARK_CHANGED, x, y);
    if (base.first->state != BASE_NOTED)
        return false;
    map_unmark(map, MARK_BASED, x, y);
    return true;
}

void fbi_map_forget_undone(struct map *map)
{
    forget(map, unmark_if_undone);
}

/* A base that was stored only as a twin's is kept in memory. If its square changes later, the twins
 * of its other objects must be found too. */
static bool is_saved_with_square(struct map *map, struct base base)
{
    return has_changed(map, base.first);
}

bool fbi_map_save_bases(struct map *map, struct checkpoint *out, size_t name)
{
    archetype_set followed = {0};
    for (struct base base = {0}; next_base(map, &base);)
        if (has_changed(map, base.first))
            list_followed(map, base, &followed);
    bool ok = fbi_map_want_twins(map, &followed);
    array_free(&followed);

    for (struct base base = {0}; ok && next_base(map, &base);) {
        uint8_t *state = &base.first->state;
        if (*state == BASE_STORED || (*state == BASE_NOTED && !has_changed(map, base.first)))
            continue;
        ok = save_base(map, base, out, name);
        *state = ok ? BASE_STORED : *state;
    }
    if (ok)
        forget(map, is_saved_with_square);
    return ok;
}
