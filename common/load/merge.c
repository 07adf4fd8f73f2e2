#include "common/load/merge.h"

#include "common/load/bases.h"
#include "common/load/lists.h"
#include "common/load/match.h"
#include "common/load/room.h"

struct merging {
    struct load *load;
    struct map *map;
    struct room_search search;

    /* The nodes of the edited squares. Those of the source include any that may have moved. */
    node_list bases, play, source, aside;
    archetype_set followed;
    archetype_set remembered; /* Of the bases that are set aside. */

    struct fb_object *spent; /* Freed at the end, so that no node is left without its object. */
    size_t counts[FB_FATE_RETURNS + 1];
    bool failed;
};

static bool is_on_map(const struct merging *merging, int x, int y)
{
    return !merging->load->is_gone && fb_map_contains(&merging->map->public, x, y);
}

static void will_change(struct merging *merging, int x, int y)
{
    merging->failed |= !map_will_change(merging->map, x, y);
}

static void spend(struct merging *merging, struct fb_object **top, struct fb_object *object)
{
    fbi_object_unlink(object->flags & FB_OBJECT_HELD ? &object->holder->inventory : top, object);
    object_push(&merging->spent, object);
}

/* What players cannot take, kill or open. */
static bool is_fixture(const struct fb_object *object)
{
    int type = fb_object_traits(object)->type;
    return !object_is_item(object) &&
           !fb_object_is(object, FB_TRAIT_ALIVE | FB_TRAIT_PLACEHOLDER) && type != FB_TYPE_DOOR &&
           type != FB_TYPE_LOCKED_DOOR && type != FB_TYPE_TREASURE;
}

static bool has_floor(const struct fb_object *list)
{
    while (list && !fb_object_is(list, FB_TRAIT_FLOOR | FB_TRAIT_PLACEHOLDER))
        list = list->below;
    return list != NULL;
}

/* Finding what has been edited, and pairing its objects. */

static const struct fb_object *as_left(const struct played_square *square)
{
    return square->state == SQUARE_UNPLAYED ? square->base : square->play;
}

static bool is_edited(const struct merging *merging, const struct played_square *square)
{
    const struct map *map = merging->map;
    int x = square->x, y = square->y;
    if (square->state == SQUARE_BASELESS || square->state == SQUARE_ASIDE ||
        !is_on_map(merging, x, y))
        return true;
    return fbi_list_hash(square->base) != fbi_list_hash(fb_map_top(&map->public, x, y)) ||
           (square->lasting == LASTS_WHOLE) != fbi_list_lasts_whole(map, as_left(square)) ||
           (square->state == SQUARE_PLAYED && !square->was_covered && fbi_is_covered(map, x, y));
}

/* Adds a square's nodes, and says of each whether a reset keeps what play does to it. */
static void add_nodes(node_list *nodes, struct fb_object *top, int x, int y, bool is_whole)
{
    size_t first = nodes->count;
    fbi_nodes_add(nodes, top, x, y);
    for (size_t i = first; i < nodes->count; i++) {
        struct node *node = nodes->items[i];
        node->lasts = fb_object_is(node->object, MAY_BE_UNIQUE) ||
                      (node->holder ? node->holder->lasts : is_whole);
    }
}

static void add_source(struct merging *merging, int x, int y)
{
    struct fb_object *top = fb_map_top(&merging->map->public, x, y);
    add_nodes(&merging->source, top, x, y, fbi_list_lasts_whole(merging->map, top));
}

/* Without a base, what play left stands in for it. No twins were recorded for such a square. */
static void add_bases(struct merging *merging, struct played_square *square)
{
    bool is_baseless = square->state == SQUARE_BASELESS;
    node_list *nodes = square->state == SQUARE_ASIDE ? &merging->aside : &merging->bases;
    size_t first = nodes->count;
    merging->load->has_guessed |= is_baseless;
    add_nodes(nodes, is_baseless ? square->play : square->base, square->x, square->y,
              square->lasting == LASTS_WHOLE);
    for (size_t i = first; i < nodes->count; i++) {
        const struct fb_object *object = nodes->items[i]->object;
        nodes->items[i]->square = square;
        if (square->state != SQUARE_UNPLAYED &&
            kind_is_followed(object->kind, nodes->items[i]->lasts) &&
            (!is_baseless || fb_object_is(object, FB_TRAIT_UNIQUE)))
            fbi_archetype_set_add(&merging->followed, object->kind);
    }
}

static void add_square(struct merging *merging, struct played_square *square)
{
    struct map *map = merging->map;
    int x = square->x, y = square->y;
    square->is_edited = is_edited(merging, square);
    square->was_walled = square->state != SQUARE_ASIDE &&
                         (square->was_covered || fbi_list_is_walled(as_left(square)));

    /* A square that has lost its floor has become part of the void around the map's rooms. */
    square->needs_floor = square->is_edited && has_floor(as_left(square));
    bool has_place = square->state != SQUARE_ASIDE && is_on_map(merging, x, y);
    if (has_place)
        merging->failed |= !map_note_base(map, x, y);
    if (has_place && square->state != SQUARE_UNPLAYED) {
        will_change(merging, x, y);
        if (square->lasting != LASTS_NOT)
            map_mark(map, MARK_LASTING, x, y);
    }
    if (!square->is_edited)
        return;
    add_bases(merging, square);
    if (square->state != SQUARE_ASIDE)
        fbi_nodes_add(&merging->play, square->play, x, y);
    if (has_place)
        add_source(merging, x, y);
}

/* Every twin of a followed object has its base, so one on any other square has come there. A
 * mechanism may have come with another archetype. */
static void add_arrivals(struct merging *merging)
{
    const struct map *map = merging->map;
    for (int x = 0; x < map->public.width && merging->followed.count > 0; x++)
        for (int y = 0; y < map->public.height; y++)
            if (is_on_map(merging, x, y) && !map_is_marked(map, MARK_BASED, x, y) &&
                (fb_map_has_mechanism(&map->public, x, y) ||
                 fbi_archetype_set_meets(&merging->followed, fb_map_top(&map->public, x, y))))
                add_source(merging, x, y);
}

/* What play made of a base's object, or NULL if play removed it. */
static struct fb_object *played(const struct node *base)
{
    if (base->square->state == SQUARE_ASIDE)
        return base->square->changed;
    return base->pair[WITH_PLAY] ? base->pair[WITH_PLAY]->object : NULL;
}

/* What the new source has for it, or NULL. */
static struct node *published(const struct node *base)
{
    return base->pair[base->square->state == SQUARE_ASIDE ? FROM_ASIDE : WITH_SOURCE];
}

static bool has_new_keys(const struct node *base, const struct fb_object *play)
{
    return !fb_object_is_like(base->object, play) || object_pieces(play) != base->count;
}

static bool pair_bases(struct merging *merging, const node_list *bases, const node_list *source,
                       enum pairing pairing)
{
    for (size_t i = 0; i < bases->count; i++) {
        struct node *base = bases->items[i];
        base->may_move = fbi_archetype_set_has(&merging->followed, base->object->kind);
        const struct fb_object *play = played(base);
        base->is_touched = base->square->state != SQUARE_UNPLAYED &&
                           (!play || play->inventory || has_new_keys(base, play));
    }
    return fbi_nodes_pair(bases, source, pairing);
}

/* A base that was set aside comes back only to an object that lasts and did not until now, or to a
 * container that was walled in. */
static bool pair_aside(struct merging *merging)
{
    node_list fresh = {0};
    for (size_t i = 0; i < merging->source.count; i++) {
        struct node *node = merging->source.items[i];
        const struct node *base = node->pair[WITH_SOURCE];
        if (node->lasts && (!base || !base->lasts ||
                            (base->square->was_walled && kind_is_container(node->object->kind))))
            array_push(&fresh, node);
    }
    bool ok = !fresh.failed && pair_bases(merging, &merging->aside, &fresh, FROM_ASIDE);
    array_free(&fresh);
    return ok;
}

static bool pair_all(struct merging *merging, played_squares *squares)
{
    for (size_t i = 0; i < squares->count; i++)
        add_square(merging, &squares->items[i]);
    add_arrivals(merging);
    return !merging->failed && !merging->bases.failed && !merging->play.failed &&
           !merging->source.failed && !merging->aside.failed && !merging->followed.failed &&
           fbi_nodes_pair(&merging->bases, &merging->play, WITH_PLAY) &&
           pair_bases(merging, &merging->bases, &merging->source, WITH_SOURCE) &&
           pair_aside(merging);
}

/* Carrying over what play did to the source's own objects. */

/* Returns false if players took more of a stack than the new source has. */
static bool carry_keys(struct merging *merging, const struct node *base,
                       const struct fb_object *play, struct node *node)
{
    struct fb_object *object = node->object;
    int64_t before = object_pieces(object), left = node->count + object_pieces(play) - base->count;
    if (left < 1)
        return false;

    /* One stack can be changed both by its square and by a record that was set aside. */
    if (before != node->count)
        left = MIN(left, before);
    const struct origin *origin = &merging->map->origin;
    will_change(merging, node->x, node->y);
    merging->failed |=
        !fbi_object_merge_keys(origin, object, base->object, play) ||
        (left != object_pieces(object) && !fbi_object_set_pieces(origin, object, left));
    map_mark_for(merging->map, object->kind, node->x, node->y);
    return true;
}

/* With no base to say who changed what, play's version stands. Only scenery that the new source
 * lacks goes, and of lasting scenery only floors and walls. */
static void guess(struct merging *merging, struct node *base)
{
    struct fb_object *play = base->object;
    struct node *node = published(base);
    bool is_scenery =
        !base->holder && !play->inventory && is_fixture(play) &&
        (!base->lasts || fb_object_is(play, FB_TRAIT_FLOOR) || kind_is_wall(play->kind));
    if (!node && !is_scenery) {
        base->pair[WITH_PLAY] = NULL;
        return;
    }
    if (node && node->object->kind->archetype == play->kind->archetype) {
        const struct fb_kind *kind = node->object->kind;
        will_change(merging, node->x, node->y);
        node->object->kind = play->kind;
        play->kind = kind;
        map_mark_for(merging->map, node->object->kind, node->x, node->y);
    }
    spend(merging, &base->square->play, play);
}

/* Afterwards the square's play has only what play added, as has each object that it lost. */
static void carry_over(struct merging *merging, struct node *base)
{
    struct played_square *square = base->square;
    struct fb_object *play = played(base);
    struct node *node = published(base);
    if (square->state == SQUARE_UNPLAYED)
        return;
    if (square->state == SQUARE_BASELESS) {
        guess(merging, base);
        return;
    }

    /* What is left of such a stack then counts as added, so no later edit can change it. */
    if (play && node && has_new_keys(base, play) && !carry_keys(merging, base, play, node)) {
        play->flags |= FB_OBJECT_PLACED;
        base->pair[WITH_PLAY] = NULL;
        square->changed = play = NULL;
    }
    if (play)
        spend(merging, &square->play, play);
    else if (node)
        node->is_removed = true;
}

/* On a square with no base, what play lacks and could have taken counts as taken. */
static void guess_taken(struct merging *merging, const played_squares *squares)
{
    size_t next = 0;
    for (size_t i = 0; i < squares->count; i++) {
        const struct played_square *square = &squares->items[i];
        if (square->state == SQUARE_ASIDE || !square->is_edited)
            continue;
        for (struct node *node; next < merging->source.count; next++) {
            node = merging->source.items[next];
            if (node->x != square->x || node->y != square->y)
                break;
            node->is_removed |= square->state == SQUARE_BASELESS && !node->pair[WITH_SOURCE] &&
                                !is_fixture(node->object) &&
                                (!node->holder || node->holder->pair[WITH_SOURCE]);
        }
    }
}

/* Whether the map maker has put it into something that players had already taken. */
static bool must_fall_out(const struct node *node)
{
    const struct node *holder = node->holder, *base = node->pair[WITH_SOURCE];
    while (holder && !holder->is_removed && holder->object->flags & FB_OBJECT_HELD)
        holder = holder->holder;
    return holder && holder->is_removed &&
           (base ? base->square->state == SQUARE_UNPLAYED || played(base)
                 : fb_object_is(node->object, FB_TRAIT_UNIQUE));
}

static void remove_taken(struct merging *merging)
{
    struct map *map = merging->map;
    for (size_t i = 0; i < merging->source.count; i++) {
        const struct node *node = merging->source.items[i];
        struct fb_object *object = node->object;
        if (!node->is_removed && !must_fall_out(node))
            continue;
        will_change(merging, node->x, node->y);
        if (node->lasts || fbi_object_has_unique(object))
            map_mark(map, MARK_LASTING, node->x, node->y);
        if (node->is_removed) {
            spend(merging, &map->public.columns[node->x][node->y], object);
        } else {
            fbi_object_unlink(&object->holder->inventory, object);
            fbi_map_push(map, object, node->x, node->y);
        }
    }
}

/* Finding a place for what play added. */

/* What becomes of a list of things. The watcher may take some out of it. */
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
    for (const struct fb_object *each = *things; each; each = each->below)
        merging->counts[fate]++;
    const struct load *load = merging->load;
    struct fb_displaced displaced = {fate, load->path, from->x, from->y, x, y, *things};
    if (load->watcher.visit)
        load->watcher.visit(load->watcher.context, &displaced, things);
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
    if (!*things || merging->load->is_gone)
        return;
    bool was_walled = outcome == KEEPS_HOLDER && from->was_walled;
    bool may_stay = is_on_map(merging, x, y) && (was_walled || !fbi_is_walled(map, x, y)) &&
                    (!from->needs_floor || has_floor(fb_map_top(&map->public, x, y)));
    if (may_stay && (!lasted || fbi_list_lasts_whole(map, *things) ||
                     fbi_list_lasts_whole(map, fb_map_top(&map->public, x, y)))) {
        lay(merging, from, outcome, x, y, things);
        return;
    }
    if (lasted && fbi_find_lasting_room(&merging->search, map, &x, &y)) {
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
        fbi_find_room(&merging->search, map, &x, &y);
    if (movable)
        lay(merging, from, outcome, x, y, &movable);
}

/* `base` and `play` are written without their contents, and `things` go inside `play`. */
static void set_aside(struct merging *merging, const struct played_square *from,
                      const struct fb_object *base, const struct fb_object *play,
                      struct fb_object *things)
{
    struct checkpoint *out = &merging->load->changes;
    struct change change = {.type = CHANGE_ASIDE, .x = from->x, .y = from->y};
    for (const struct fb_object *each = things; each; each = each->below)
        change.count++;
    change.name = fbi_checkpoint_string(out, merging->load->path);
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
        (!from->was_walled && fbi_is_walled(merging->map, node->x, node->y))) {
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

static void place_contents(struct merging *merging, const struct node *base)
{
    struct fb_object *play = played(base);
    const struct node *node = published(base);
    const struct played_square *from = base->square;
    if (from->state == SQUARE_UNPLAYED || (from->state == SQUARE_BASELESS && !play))
        return;
    if (play && play->inventory)
        refill(merging, base, play);
    if (play)
        report(merging, from, HAS_NO_PLACE, from->x, from->y, &play->inventory);

    /* A taken object that has been renamed is remembered too, in case its old name comes back. */
    bool is_carried =
        node && node->lasts && (play || node->hashes[SAME_IDENTITY] == base->hashes[SAME_IDENTITY]);
    if ((play && play->inventory) ||
        (base->lasts && !is_carried && (!play || has_new_keys(base, play))))
        set_aside(merging, from, base->object, play, play ? play->inventory : NULL);
}

static void place_additions(struct merging *merging, struct played_square *square)
{
    place(merging, square, square->lasting == LASTS_WHOLE, KEEPS_HOLDER, &square->play);
    report(merging, square, HAS_NO_PLACE, square->x, square->y, &square->play);
    if (square->play)
        set_aside(merging, square, NULL, NULL, square->play);
}

static void keep_as_played(struct map *map, struct played_square *square)
{
    struct fb_object **top = &map->public.columns[square->x][square->y];
    fbi_list_free(map, *top);
    *top = NULL;
    fbi_list_lay_down(map, square->play, square->x, square->y);
    square->play = NULL;
}

static void apply(struct merging *merging, played_squares *squares)
{
    const node_list *both[] = {&merging->bases, &merging->aside};
    for (size_t i = 0; i < squares->count; i++)
        if (!squares->items[i].is_edited && squares->items[i].state == SQUARE_PLAYED)
            keep_as_played(merging->map, &squares->items[i]);
    for (size_t list = 0; list < COUNT_OF(both); list++)
        for (size_t i = 0; i < both[list]->count; i++)
            carry_over(merging, both[list]->items[i]);
    guess_taken(merging, squares);
    remove_taken(merging);

    for (size_t list = 0; list < COUNT_OF(both); list++)
        for (size_t i = 0; i < both[list]->count; i++)
            place_contents(merging, both[list]->items[i]);
    for (size_t i = 0; i < squares->count; i++)
        place_additions(merging, &squares->items[i]);
    merging->failed |= !fbi_map_want_twins(merging->map, &merging->remembered);
}

static void warn(const struct merging *merging)
{
    const size_t *counts = merging->counts;
    const struct load *load = merging->load;
    size_t moved = counts[FB_FATE_MOVES] + counts[FB_FATE_SPILLS];
    if (moved + counts[FB_FATE_GOES_ASIDE] + counts[FB_FATE_RETURNS] > 0)
        fb_warn(load->context.warnings, "file-edited", load->path, 0,
                "the map has been edited; things left there: %zu moved, %zu set aside for want of "
                "a place that lasts, %zu returned",
                moved, counts[FB_FATE_GOES_ASIDE], counts[FB_FATE_RETURNS]);
}

bool fbi_merge(struct load *load, played_squares *squares)
{
    struct merging merging = {.load = load, .map = load->map};
    struct change clear = {.type = CHANGE_CLEAR,
                           .name = fbi_checkpoint_string(&load->changes, load->path)};
    bool ok = fbi_checkpoint_add(&load->changes, &clear) && pair_all(&merging, squares);
    if (ok)
        apply(&merging, squares);
    ok = ok && !merging.failed;
    if (ok)
        warn(&merging);

    fbi_list_free(load->map, merging.spent);
    fbi_nodes_free(&merging.bases);
    fbi_nodes_free(&merging.play);
    fbi_nodes_free(&merging.source);
    fbi_nodes_free(&merging.aside);
    array_free(&merging.followed);
    array_free(&merging.remembered);
    return ok;
}
