/* The three-way merge: what play did to a map is brought over to a new version of its source. */
#include "common/load/merge.h"

#include "common/base/hash.h"
#include "common/base/util.h"

#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Pairing the objects of two versions of a map. */

static uint64_t with_text(uint64_t hash, const char *text)
{
    return XXH3_64bits_withSeed(text ? text : "", text ? strlen(text) : 0, hash + 1);
}

static uint64_t with_number(uint64_t hash, uint64_t number)
{
    return XXH3_64bits_withSeed(&number, sizeof number, hash);
}

static uint64_t hash_of_lines(const struct fb_object *object)
{
    /* A sum does not depend on the order. Of a key that comes twice, only the last counts. */
    const struct kind *kind = kind_of(object->kind);
    uint64_t sum = (uint16_t)object->elevation;
    for (size_t i = 0; i < kind_own_count(kind); i++) {
        const struct attribute *attribute = &kind->attributes[i];
        const char *name = attribute_name(kind, attribute);
        if (attribute->key != FB_KEY_ARCH &&
            fbi_kind_find(&(const struct kind *){kind}, attribute->key, name) == attribute)
            sum += with_text(with_text(0, name), attribute_text(kind, attribute));
    }
    return with_number(0, sum);
}

static uint64_t hash_of_keys(const struct fb_object *object)
{
    return with_text(hash_of_lines(object), fb_object_archetype_name(object));
}

uint64_t fbi_list_hash(const struct fb_object *top)
{
    uint64_t hash = 0;
    for (const struct fb_object *object = top; object; object = object->below)
        if (!(object->flags & FB_OBJECT_PLACED))
            hash = with_number(with_number(hash, hash_of_keys(object)),
                               fbi_list_hash(object->inventory));
    return hash;
}

static void describe(const struct fb_object *object, uint64_t hashes[LIKENESSES])
{
    uint8_t type = fb_object_traits(object)->type;
    bool is_known_by_type =
        kind_is_container(object->kind) ||
        (!object_is_item(object) && !fb_object_is(object, FB_TRAIT_MONSTER | FB_TRAIT_GENERATOR));
    hashes[SAME_KEYS] = hash_of_keys(object);
    hashes[SAME_CONTENTS] = with_number(hashes[SAME_KEYS], fbi_list_hash(object->inventory));
    const char *archetype = fb_object_archetype_name(object), *name = fb_object_name(object);
    const char *slaying = fb_object_text(object, FB_KEY_SLAYING);
    hashes[SAME_IDENTITY] = with_text(
        with_text(with_text(with_text(0, archetype), name), fb_object_text(object, FB_KEY_TITLE)),
        slaying);

    /* The looser likenesses never pair a unique object with an ordinary one, or a reset would
     * remove the unique one. */
    uint64_t start = fb_object_is(object, FB_TRAIT_UNIQUE);
    hashes[SAME_NAME] = with_text(with_text(start, archetype), name);
    hashes[SAME_ARCHETYPE] = with_text(with_text(start, archetype), slaying);
    hashes[SAME_LABEL] = with_text(with_number(start, type), name);
    hashes[SAME_TYPE] = is_known_by_type && type ? with_number(start, type) : 0;
    uint64_t wire = (uint64_t)fb_object_int(object, FB_KEY_CONNECTED);
    hashes[SAME_USE] = wire && fb_kind_is_mechanism(object->kind) ? with_number(type, wire)
                       : slaying                                  ? hashes[SAME_ARCHETYPE]
                                                                  : 0;
    hashes[SAME_UNIQUE] = start ? hashes[SAME_NAME] : 0;
    hashes[SAME_LINES] = hash_of_lines(object);
}

/* Adds a node for each object of a list, each holder before its contents, but none for what players
 * put down. If memory runs out, `nodes->failed` is set. */
static void add_list(node_list *nodes, struct fb_object *top, struct node *holder, int x, int y)
{
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        if (object->flags & FB_OBJECT_PLACED)
            continue;
        struct node *node = array_make_room(nodes, 1) ? malloc(sizeof *node) : NULL;
        if (!node) {
            nodes->failed = true;
            return;
        }
        *node = (struct node){
            .object = object, .holder = holder, .x = x, .y = y, .count = object_pieces(object)};
        describe(object, node->hashes);
        nodes->items[nodes->count++] = node;
        add_list(nodes, object->inventory, node, x, y);
    }
}

static void nodes_free(node_list *nodes)
{
    for (size_t i = 0; i < nodes->count; i++)
        free(nodes->items[i]);
    array_free(nodes);
}

enum reach {
    SAME_PLACE,  /* On the same square, or in holders that are paired. */
    OTHER_PLACE, /* Anywhere but in a holder that may yet be paired, and bring its contents. */
    ANY_PLACE,
};

#define ONLY(pairing) (1U << (pairing))
#define ALL (ONLY(PAIRINGS) - 1)

/* The passes, from the most alike to the least. Play renames nothing, so the looser ones are only
 * for the new source. */
static const struct pass {
    enum reach reach;
    enum likeness likeness;
    unsigned pairings;
} passes[] = {
    {SAME_PLACE, SAME_CONTENTS, ALL},
    {SAME_PLACE, SAME_KEYS, ALL},
    {SAME_PLACE, SAME_IDENTITY, ALL},
    {OTHER_PLACE, SAME_CONTENTS, ALL},
    {OTHER_PLACE, SAME_KEYS, ALL},
    {OTHER_PLACE, SAME_IDENTITY, ALL},
    {SAME_PLACE, SAME_NAME, ALL},
    {ANY_PLACE, SAME_KEYS, ALL - ONLY(WITH_PLAY)},
    {ANY_PLACE, SAME_IDENTITY, ALL - ONLY(WITH_PLAY)},
    {SAME_PLACE, SAME_USE, ONLY(WITH_SOURCE)},
    {OTHER_PLACE, SAME_USE, ONLY(WITH_SOURCE)},
    {ANY_PLACE, SAME_UNIQUE, ONLY(WITH_SOURCE)},
    {SAME_PLACE, SAME_ARCHETYPE, ONLY(WITH_SOURCE)},
    {SAME_PLACE, SAME_LABEL, ONLY(WITH_SOURCE)},
    {SAME_PLACE, SAME_TYPE, ONLY(WITH_SOURCE)},
    {SAME_PLACE, SAME_LINES, ONLY(WITH_SOURCE)},
};

/* Sorting brings those that may be paired together, with the bases first. */
struct candidate {
    uint64_t hash;
    bool is_base;
    uint64_t order; /* By position, so that a row of twins which has shifted keeps its order. */
    struct node *node;
};

typedef ARRAY(struct candidate) candidate_list;

static int by_hash(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash > b->hash ? 1 : -1;
    return a->is_base != b->is_base ? b->is_base - a->is_base
                                    : (a->order > b->order) - (a->order < b->order);
}

static void add_candidates(candidate_list *candidates, const node_list *nodes, bool are_bases,
                           const struct pass *pass, enum pairing pairing)
{
    for (size_t i = 0; i < nodes->count; i++) {
        struct node *node = nodes->items[i];
        const struct node *holder = node->holder;
        uint64_t hash = node->hashes[pass->likeness];
        if (node->pair[pairing] || hash == 0 ||
            (pass->reach != ANY_PLACE && holder && !holder->pair[pairing]) ||
            (pass->reach != SAME_PLACE && are_bases && !node->may_move) ||
            (pass->likeness == SAME_LINES && are_bases &&
             !fb_object_is(node->object, FB_TRAIT_PLACEHOLDER)))
            continue;
        uint64_t position = (uint64_t)(node->x & INT16_MAX) << 15 | (uint64_t)(node->y & INT16_MAX);
        if (pass->reach == SAME_PLACE && holder)
            hash = with_number(hash + 1, (uintptr_t)(are_bases ? holder->pair[pairing] : holder));
        else if (pass->reach == SAME_PLACE)
            hash = with_number(hash, position);
        array_push(candidates, (struct candidate){hash, are_bases, position << 32 | i, node});
    }
}

/* Pairs the bases among `count` alike candidates with the others, in their order. Returns whether
 * any that it paired has contents. */
static bool pair_alike(const struct candidate *alike, size_t count, enum pairing pairing)
{
    size_t bases = 0;
    while (bases < count && alike[bases].is_base)
        bases++;
    bool has_contents = false;
    size_t other = bases, spare = bases - MIN(bases, count - bases);
    for (size_t i = 0; i < bases && other < count; i++) {
        struct node *base = alike[i].node;
        if (spare > 0 && !base->is_touched) {
            spare--;
            continue;
        }
        base->pair[pairing] = alike[other].node;
        alike[other++].node->pair[pairing] = base;
        has_contents |= base->object->inventory != NULL;
    }
    return has_contents;
}

/* Sets `pair[pairing]` on both sides. Returns false if memory ran out. */
static bool nodes_pair(const node_list *bases, const node_list *others, enum pairing pairing)
{
    candidate_list candidates = {0};
    for (size_t next = 0; next < COUNT_OF(passes) && !candidates.failed;) {
        const struct pass *pass = &passes[next++];
        if (!(pass->pairings & ONLY(pairing)))
            continue;
        array_truncate(&candidates, 0);
        add_candidates(&candidates, bases, true, pass, pairing);
        add_candidates(&candidates, others, false, pass, pairing);
        array_sort(&candidates, by_hash);
        for (size_t first = 0, end = 0; first < candidates.count; first = end) {
            while (end < candidates.count &&
                   candidates.items[end].hash == candidates.items[first].hash)
                end++;

            /* Contents get their turn at the strictest passes once their holders are paired. */
            if (pair_alike(candidates.items + first, end - first, pairing))
                next = 0;
        }
    }
    bool ok = !candidates.failed;
    array_free(&candidates);
    return ok;
}

/* -------------------------------------------------------------------------------------------------
 * Finding which squares have been edited, and pairing their objects. */

static bool is_on_map(const struct merging *merging, const struct played_square *square)
{
    return fb_map_contains(&merging->map->public, square->x, square->y);
}

static bool is_outside(const struct merging *merging, const struct played_square *square)
{
    return square->state == SQUARE_BASELESS && !is_on_map(merging, square);
}

/* `top` is the list that the object is in, unless something holds it. */
static void spend(struct merging *merging, struct fb_object **top, struct fb_object *object)
{
    object_unlink_nested(top, object);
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

static const struct fb_object *as_left(const struct played_square *square)
{
    return square->state == SQUARE_UNPLAYED ? square->base : square->play;
}

static bool is_edited(const struct merging *merging, const struct played_square *square)
{
    const struct map *map = merging->map;
    int x = square->x, y = square->y;
    if (square->state == SQUARE_BASELESS || square->state == SQUARE_ASIDE ||
        square->has_moved_record || merging->load->was_merged || !is_on_map(merging, square))
        return true;
    bool did_last = square->lasting == LASTS_WHOLE;
    return fbi_list_hash(square->base) != fbi_list_hash(fb_map_top(&map->public, x, y)) ||
           did_last != fbi_list_lasts_whole(map, as_left(square), did_last) ||
           (square->state == SQUARE_PLAYED && !square->was_covered &&
            fbi_room_is_covered(&merging->room, x, y));
}

static bool has_monster(const struct fb_object *list)
{
    while (list && !fb_object_is(list, FB_TRAIT_MONSTER))
        list = list->below;
    return list != NULL;
}

static void find_edits(const struct merging *merging, played_squares *squares)
{
    struct played_square *first = squares->items, *end = first + squares->count;
    for (const struct played_square *record = first; record < end; record++)
        for (struct played_square *each = first; record->has_moved && each < end; each++)
            each->has_moved_record |= each->x == record->x && each->y == record->y;

    /* A monster whose square has been edited may be standing on any other. */
    bool edits_monster = false;
    for (struct played_square *each = first; each < end; each++) {
        each->is_edited = is_edited(merging, each);
        edits_monster |= each->is_edited && each->state == SQUARE_PLAYED && has_monster(each->base);
    }
    for (struct played_square *each = first; edits_monster && each < end; each++)
        each->is_edited |=
            each->state == SQUARE_PLAYED && (has_monster(each->base) || has_monster(each->play));
}

/* Adds a list's nodes, and says of each whether a reset keeps what play does to it. `square` is
 * NULL for a square of the source that the store has nothing for. */
static void add_nodes(node_list *nodes, struct fb_object *top, struct played_square *square, int x,
                      int y, bool is_whole)
{
    size_t first = nodes->count;
    add_list(nodes, top, NULL, x, y);
    for (size_t i = first; i < nodes->count; i++) {
        struct node *node = nodes->items[i];
        node->square = square;
        node->lasts = fb_object_is(node->object, MAY_BE_UNIQUE) ||
                      (node->holder ? node->holder->lasts : is_whole);
    }
}

static void add_source(struct merging *merging, struct played_square *square, int x, int y)
{
    struct fb_object *top = fb_map_top(&merging->map->public, x, y);
    bool did_last = square && square->state != SQUARE_UNPLAYED && square->lasting == LASTS_WHOLE;
    add_nodes(&merging->source, top, square, x, y,
              fbi_list_lasts_whole(merging->map, top, did_last));
}

/* A square that has no base uses what play left instead. No twins were recorded for it, so only its
 * unique objects are followed. */
static void add_bases(struct merging *merging, struct played_square *square)
{
    bool is_baseless = square->state == SQUARE_BASELESS;
    node_list *nodes = square->state == SQUARE_ASIDE ? &merging->aside : &merging->bases;
    size_t first = nodes->count;
    merging->load->has_guessed |= is_baseless;
    add_nodes(nodes, is_baseless ? square->play : square->base, square, square->x, square->y,
              square->lasting == LASTS_WHOLE);
    for (size_t i = first; i < nodes->count; i++) {
        const struct fb_object *object = nodes->items[i]->object;
        if (square->state != SQUARE_UNPLAYED &&
            kind_is_followed(object->kind, nodes->items[i]->lasts) &&
            (!is_baseless || fb_object_is(object, FB_TRAIT_UNIQUE)))
            fbi_archetype_set_add(&merging->followed, object->kind);
    }
}

static void add_square(struct merging *merging, struct played_square *square)
{
    int x = square->x, y = square->y;
    bool is_aside = square->state == SQUARE_ASIDE;
    bool has_place = !is_aside && is_on_map(merging, square);
    if (has_place)
        merging->failed |= !map_note_base(merging->map, x, y);
    if (has_place && square->state != SQUARE_UNPLAYED)
        will_change(merging, x, y);
    if (!square->is_edited || is_outside(merging, square))
        return;

    /* A square that has lost its floor has become part of the void around the map's rooms. */
    square->needs_floor = !is_aside && has_floor(as_left(square));
    square->was_walled = !is_aside && (square->was_covered || fbi_list_is_walled(as_left(square)));
    add_bases(merging, square);
    if (!is_aside)
        add_nodes(&merging->play, square->play, square, x, y, false);
    if (has_place)
        add_source(merging, square, x, y);
}

/* Adds the squares to which the new source may have moved a followed object. Every twin has a
 * stored base, so an object of that archetype on a square with no base is new there. A mechanism
 * may also have been given another archetype. */
static void add_arrivals(struct merging *merging)
{
    const struct map *map = merging->map;
    for (int x = 0; x < map->public.width && merging->followed.count > 0; x++)
        for (int y = 0; y < map->public.height; y++)
            if (!map_is_marked(map, MARK_BASED, x, y) &&
                (fb_map_has_mechanism(&map->public, x, y) ||
                 fbi_archetype_set_meets(&merging->followed, fb_map_top(&map->public, x, y))))
                add_source(merging, NULL, x, y);
}

/* Only monsters are followed to another square. Any other object that play has moved counts as
 * taken from one square and added to another. */
static bool pair_with_play(struct merging *merging)
{
    for (size_t i = 0; i < merging->bases.count; i++) {
        struct node *base = merging->bases.items[i];
        base->may_move = base->square->state == SQUARE_PLAYED && !base->holder &&
                         fb_object_is(base->object, FB_TRAIT_MONSTER);
    }
    return nodes_pair(&merging->bases, &merging->play, WITH_PLAY);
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
    return nodes_pair(bases, source, pairing);
}

/* Whether a record that was set aside may be about this object of the new source. That is so if the
 * object is new, has come to last, is no longer walled in, or is where such a record has moved to.
 * Any other object is a twin, which was there all along. */
static bool may_have_record(const struct node *node)
{
    const struct node *base = node->pair[WITH_SOURCE];
    return !base || (node->lasts && !base->lasts) || base->square->has_moved_record ||
           (base->square->was_walled && kind_is_container(node->object->kind));
}

static bool pair_aside(struct merging *merging)
{
    node_list candidates = {0};
    for (size_t i = 0; i < merging->source.count; i++)
        if (may_have_record(merging->source.items[i]))
            array_push(&candidates, merging->source.items[i]);
    bool ok = !candidates.failed && pair_bases(merging, &merging->aside, &candidates, FROM_ASIDE);
    array_free(&candidates);
    return ok;
}

static bool pair_all(struct merging *merging, played_squares *squares)
{
    find_edits(merging, squares);
    for (size_t i = 0; i < squares->count; i++)
        add_square(merging, &squares->items[i]);
    add_arrivals(merging);
    return !merging->failed && !merging->bases.failed && !merging->play.failed &&
           !merging->source.failed && !merging->aside.failed && !merging->followed.failed &&
           pair_with_play(merging) &&
           pair_bases(merging, &merging->bases, &merging->source, WITH_SOURCE) &&
           pair_aside(merging);
}

/* -------------------------------------------------------------------------------------------------
 * Carrying over what play did to the source's own objects. */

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

/* Makes play's changes to one object in the new source, and takes play's version of it out of the
 * stored square. In the end only play's additions are left in those squares and in their
 * containers. */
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

    /* If players took more of a stack than the new source has, what they left counts as put down by
     * them. Then restoring the old map file cannot change it. */
    if (play && node && has_new_keys(base, play) && !carry_keys(merging, base, play, node)) {
        play->flags |= FB_OBJECT_PLACED;
        base->pair[WITH_PLAY] = NULL;
        square->changed = play = NULL;
    }
    struct played_square *where = base->pair[WITH_PLAY] ? base->pair[WITH_PLAY]->square : square;
    if (play)
        spend(merging, &where->play, play);
    else if (node)
        node->is_removed = true;
}

/* On a square with no base, what play lacks and could have taken counts as taken. */
static bool seems_taken(const struct node *node)
{
    return node->square && node->square->state == SQUARE_BASELESS && !node->pair[WITH_SOURCE] &&
           !is_fixture(node->object) && (!node->holder || node->holder->pair[WITH_SOURCE]);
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
        struct node *node = merging->source.items[i];
        struct fb_object *object = node->object, *falling = NULL;
        struct fb_object **top = &map->public.columns[node->x][node->y];
        node->is_removed |= seems_taken(node);
        if (!node->is_removed && !must_fall_out(node))
            continue;
        will_change(merging, node->x, node->y);
        if (node->lasts || fbi_object_has_unique(object))
            map_mark(map, MARK_LASTING, node->x, node->y);
        object_unlink_nested(top, object);
        object_push(node->is_removed ? &merging->spent : &falling, object);

        /* Only an earlier merge into this map can have put players' things in it. */
        if (node->is_removed)
            fbi_list_take_placed(&object->inventory, &falling);
        fbi_list_lay_down(map, falling, node->x, node->y);
    }
}

/* Moves a monster of the new source, which has both sides' changes by now, to where it had
 * wandered. */
static void send_after_play(struct merging *merging, const struct node *base)
{
    const struct node *play = base->pair[WITH_PLAY], *node = published(base);
    if (!play || play->square == base->square || base->holder || !node || node->is_removed)
        return;
    will_change(merging, node->x, node->y);
    if (fbi_object_has_unique(node->object))
        map_mark(merging->map, MARK_LASTING, node->x, node->y);
    object_unlink_nested(&merging->map->public.columns[node->x][node->y], node->object);
    object_push(&play->square->play, node->object);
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
    remove_taken(merging);

    for (size_t list = 0; list < COUNT_OF(both); list++)
        for (size_t i = 0; i < both[list]->count; i++)
            fbi_place_contents(merging, both[list]->items[i]);
    for (size_t i = 0; i < merging->bases.count; i++)
        send_after_play(merging, merging->bases.items[i]);
    for (size_t i = 0; i < squares->count; i++) {
        struct played_square *square = &squares->items[i];
        if (is_outside(merging, square))
            fbi_place_from_outside(merging, square);
        else
            fbi_place_additions(merging, square);
        if ((square->state == SQUARE_PLAYED || square->state == SQUARE_BASELESS) &&
            is_on_map(merging, square))
            fbi_map_note_lasting(merging->map, square->x, square->y, square->lasting);
    }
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
    bool ok = fbi_room_open(&merging.room, load->map) && pair_all(&merging, squares);
    if (ok)
        apply(&merging, squares);
    ok = ok && !merging.failed;
    if (ok)
        warn(&merging);

    fbi_room_close(&merging.room);
    fbi_list_free(load->map, merging.spent);
    nodes_free(&merging.bases);
    nodes_free(&merging.play);
    nodes_free(&merging.source);
    nodes_free(&merging.aside);
    array_free(&merging.followed);
    array_free(&merging.remembered);
    return ok;
}
