#include "common/load/match.h"

#include "common/base/hash.h"
#include "common/base/util.h"

#include <string.h>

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

    /* A mere likeness to something that a reset renews must not cost a unique object its life. */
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

static void add_list(node_list *nodes, struct fb_object *top, struct node *holder, int x, int y)
{
    for (struct fb_object *object = fb_object_bottom(top); object; object = object->above) {
        if (object->flags & FB_OBJECT_PLACED)
            continue;
        struct node *node = array_reserve(nodes, 1) ? malloc(sizeof *node) : NULL;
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

void fbi_nodes_add(node_list *nodes, struct fb_object *top, int x, int y)
{
    add_list(nodes, top, NULL, x, y);
}

void fbi_nodes_free(node_list *nodes)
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

/* Play renames nothing. */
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

bool fbi_nodes_pair(const node_list *bases, const node_list *others, enum pairing pairing)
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
