#include "common/load/placing.h"

#include "common/load/lists.h"

/* Tells the load's watcher of one thing, and frees it if the watcher takes it. */
static void report_one(struct merging *merging, struct fb_displaced displaced,
                       struct fb_object **list, struct fb_object *thing)
{
    const struct merge_watcher *watcher = &merging->load->watcher;
    displaced.map = merging->load->path;
    displaced.thing = thing;
    merging->counts[displaced.fate]++;
    if (watcher->take && watcher->take(watcher->context, &displaced)) {
        fbi_object_unlink(list, thing);
        fbi_list_free(merging->map, thing);
    }
}

enum outcome { KEEPS_HOLDER, LEAVES_HOLDER, HAS_NO_PLACE };

static void report(struct merging *merging, const struct played_square *from, enum outcome outcome,
                   int x, int y, struct fb_object **things)
{
    bool was_aside = from->state == SQUARE_ASIDE;
    if (!*things || (outcome == KEEPS_HOLDER && !was_aside && x == from->x && y == from->y))
        return;
    enum fb_fate fate = outcome == LEAVES_HOLDER ? FB_FATE_SPILLS : FB_FATE_MOVES;
    if (outcome == HAS_NO_PLACE)
        fate = was_aside ? FB_FATE_STAYS_ASIDE : FB_FATE_GOES_ASIDE;
    else if (was_aside)
        fate = FB_FATE_RETURNS;
    for (struct fb_object *each = fb_object_bottom(*things), *next; each; each = next) {
        next = each->above;
        report_one(
            merging,
            (struct fb_displaced){.fate = fate, .x = from->x, .y = from->y, .to_x = x, .to_y = y},
            things, each);
    }
}

static void lay(struct merging *merging, const struct played_square *from, enum outcome outcome,
                int x, int y, struct fb_object **things)
{
    report(merging, from, outcome, x, y, things);
    will_change(merging, x, y);
    fbi_list_lay_down(merging->map, *things, x, y);
    *things = NULL;
}

/* Lays things on or near their square, and leaves in the list those that have no place. */
static void place(struct merging *merging, const struct played_square *from, bool lasted,
                  enum outcome outcome, struct fb_object **things)
{
    const struct map *map = merging->map;
    int x = from->x, y = from->y;
    if (!*things)
        return;
    bool is_on_map = fb_map_contains(&map->public, x, y);
    const struct fb_object *there = is_on_map ? fb_map_top(&map->public, x, y) : NULL;
    bool may_stay = is_on_map && (!from->needs_floor || has_floor(there)) &&
                    ((outcome == KEEPS_HOLDER && from->was_walled) ||
                     !fbi_room_is_walled(&merging->room, x, y));
    bool will_last = fbi_list_lasts_whole(map, *things, false) ||
                     fbi_list_lasts_whole(
                         map, there, from->lasting == LASTS_WHOLE && from->state != SQUARE_ASIDE);
    if ((may_stay && (!lasted || will_last)) ||
        (lasted && fbi_room_find_lasting(&merging->room, &x, &y))) {
        lay(merging, from, outcome, x, y, things);
        return;
    }

    /* A unique object lasts wherever it lies. */
    struct fb_object *movable = NULL;
    for (struct fb_object *object = fb_object_bottom(*things), *next; object; object = next) {
        next = object->above;
        if (!lasted || fb_object_is(object, FB_TRAIT_UNIQUE)) {
            fbi_object_unlink(things, object);
            object_push(&movable, object);
        }
    }
    if (movable && !may_stay)
        fbi_room_find(&merging->room, &x, &y);
    if (movable)
        lay(merging, from, outcome, x, y, &movable);
}

static struct change row_for(struct merging *merging, enum change_type type,
                             const struct played_square *square)
{
    return (struct change){
        .type = type,
        .lasting = square->lasting,
        .x = square->x,
        .y = square->y,
        .is_stale = square->is_stale,
        .is_covered = square->was_covered,
        .has_moved = square->has_moved,
        .name = fbi_checkpoint_string(&merging->load->changes, merging->load->path),
    };
}

static void store_list(struct merging *merging, enum change_type type,
                       const struct played_square *square, struct fb_object *list)
{
    struct checkpoint *out = &merging->load->changes;
    struct change change = row_for(merging, type, square);
    size_t start = out->text.length;
    fbi_write_objects(&out->text, list);
    merging->failed |= !fbi_checkpoint_add_objects(out, change, start);
}

/* `base` and `play` are written without their contents, and `things` go inside `play`. */
static void set_aside(struct merging *merging, const struct played_square *from,
                      const struct fb_object *base, const struct fb_object *play,
                      struct fb_object *things)
{
    struct checkpoint *out = &merging->load->changes;
    struct change change = row_for(merging, CHANGE_ASIDE, from);
    for (const struct fb_object *each = things; each; each = each->below)
        change.count++;
    change.base = out->text.length;
    if (base) {
        fbi_write_object_start(&out->text, base);
        fbi_write_object_end(&out->text);
        fbi_archetype_set_add(&merging->remembered, base->kind);
    }
    fb_buffer_append(&out->text, "", 1);

    size_t start = out->text.length;
    if (play)
        fbi_write_object_start(&out->text, play);
    fbi_write_objects(&out->text, things);
    if (play)
        fbi_write_object_end(&out->text);
    merging->failed |= !fbi_checkpoint_add_objects(out, change, start);
}

static bool may_be_container(const struct fb_object *object)
{
    return kind_is_container(object->kind) || fb_object_is(object, FB_TRAIT_PLACEHOLDER);
}

/* Nobody could get things out of a container that has become something else. */
static bool can_hold(const struct node *node, const struct node *base)
{
    return may_be_container(node->object) || !may_be_container(base->object);
}

static void refill(struct merging *merging, const struct node *base, struct fb_object *play)
{
    const struct node *node = published(base);
    const struct played_square *from = base->square;
    if (!node || node->is_removed || !can_hold(node, base) || (base->lasts && !node->lasts) ||
        (!from->was_walled && fbi_room_is_walled(&merging->room, node->x, node->y))) {
        place(merging, from, base->lasts, LEAVES_HOLDER, &play->inventory);
        return;
    }
    report(merging, from, KEEPS_HOLDER, node->x, node->y, &play->inventory);
    will_change(merging, node->x, node->y);
    for (struct fb_object *item = fb_object_bottom(play->inventory), *next; item; item = next) {
        next = item->above;
        object_hold(node->object, item);
    }
    play->inventory = NULL;
}

void fbi_place_contents(struct merging *merging, const struct node *base)
{
    struct fb_object *play = played(base);
    const struct node *node = published(base);
    const struct played_square *from = base->square;
    if (from->state == SQUARE_UNPLAYED || (from->state == SQUARE_BASELESS && !play))
        return;
    if (play && play->inventory) {
        refill(merging, base, play);
        report(merging, from, HAS_NO_PLACE, from->x, from->y, &play->inventory);
    }

    /* A taken object that has been renamed is remembered too, in case its old name comes back. */
    bool is_carried =
        node && node->lasts && (play || node->hashes[SAME_IDENTITY] == base->hashes[SAME_IDENTITY]);
    bool is_remembered = base->lasts && !is_carried && (!play || has_new_keys(base, play));
    if (!is_remembered && !(play && play->inventory))
        return;

    /* If the object has moved to where a reset renews it, the record goes along, and undoes that.
     */
    struct played_square record = {.x = from->x, .y = from->y};
    if (is_remembered && node && !node->lasts &&
        (from->has_moved || node->x != from->x || node->y != from->y))
        record = (struct played_square){.x = node->x, .y = node->y, .has_moved = true};
    set_aside(merging, &record, base->object, play, play ? play->inventory : NULL);
}

static void place_or_set_aside(struct merging *merging, const struct played_square *from,
                               struct fb_object **things)
{
    place(merging, from, from->lasting == LASTS_WHOLE, KEEPS_HOLDER, things);
    report(merging, from, HAS_NO_PLACE, from->x, from->y, things);
    if (*things)
        set_aside(merging, &(struct played_square){.x = from->x, .y = from->y}, NULL, NULL,
                  *things);
}

void fbi_place_additions(struct merging *merging, struct played_square *square)
{
    place_or_set_aside(merging, square, &square->play);
}

void fbi_place_from_outside(struct merging *merging, struct played_square *square)
{
    struct fb_object *placed = NULL;
    fbi_list_take_placed(&square->play, &placed);
    place_or_set_aside(merging, square, &placed);
    fbi_list_free(merging->map, placed);
    store_list(merging, CHANGE_SQUARE, square, square->play);
}

static void report_placed(struct merging *merging, const struct played_square *square,
                          struct fb_object **list)
{
    struct fb_displaced displaced = {.fate = FB_FATE_GOES_ASIDE, .x = square->x, .y = square->y};
    for (struct fb_object *each = fb_object_bottom(*list), *next; each; each = next) {
        next = each->above;
        if (each->flags & FB_OBJECT_PLACED)
            report_one(merging, displaced, list, each);
        else
            report_placed(merging, square, &each->inventory);
    }
}

bool fbi_merge_with_nothing(struct load *load, played_squares *squares)
{
    struct merging merging = {.load = load, .map = load->map};
    for (size_t i = 0; i < squares->count; i++) {
        struct played_square *square = &squares->items[i];
        if (square->state == SQUARE_PLAYED || square->state == SQUARE_UNPLAYED)
            store_list(&merging, CHANGE_BASE, square, square->base);
        if (square->state == SQUARE_PLAYED || square->state == SQUARE_BASELESS) {
            report_placed(&merging, square, &square->play);
            store_list(&merging, CHANGE_SQUARE, square, square->play);
        } else if (square->state == SQUARE_ASIDE) {
            struct fb_object **things =
                square->changed ? &square->changed->inventory : &square->play;
            report(&merging, square, HAS_NO_PLACE, square->x, square->y, things);
            if (square->base || *things)
                set_aside(&merging, square, square->base, square->changed, *things);
        }
    }
    array_free(&merging.remembered);
    return !merging.failed;
}
