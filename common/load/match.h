/* match.h - which object of one version of a map is which object of another.
 *
 * Objects have no identity in a file, so they are paired by likeness: the most alike first, and
 * those that have stayed in their place before those that have moved. */
#ifndef COMMON_LOAD_MATCH_H
#define COMMON_LOAD_MATCH_H

#include "common/base/array.h"
#include "common/object/object.h"

/* A base is paired with what play made of it, and with the new source. A base that was set aside
 * is paired with the new source too, more strictly. */
enum pairing { WITH_PLAY, WITH_SOURCE, FROM_ASIDE, PAIRINGS };

enum likeness {
    SAME_CONTENTS, /* The same archetype and keys, and so for all that it holds. */
    SAME_KEYS,
    SAME_IDENTITY,  /* The same archetype, name, title and `slaying`. */
    SAME_NAME,      /* The same archetype and name. From here on, both are unique or neither is. */
    SAME_ARCHETYPE, /* And `slaying`, which is the lock that a key fits. */
    SAME_LABEL,     /* The same name and type. */
    SAME_TYPE,      /* Only for containers, and for what is neither an item nor a creature. */
    SAME_USE,    /* A mechanism of one type and `connected`, or one archetype with a `slaying`. */
    SAME_UNIQUE, /* SAME_NAME, but only for unique objects. */
    SAME_LINES,  /* The same keys, which is all that is known of a base whose archetype is gone. */
    LIKENESSES
};

/* One object, and what is known of it. */
struct node {
    struct fb_object *object;
    struct node *holder; /* Or NULL. */
    int x, y;
    uint64_t hashes[LIKENESSES]; /* Alike objects have the same one. 0 is like nothing. */
    struct node *pair[PAIRINGS];

    /* The caller sets these two before it pairs bases. */
    bool may_move;   /* It may be paired with an object in another place. */
    bool is_touched; /* Of several that are alike, those that play has touched are paired first. */

    /* The rest is the merge's own. */
    struct played_square *square;
    int64_t count; /* Its `nrof` before the merge, and at least 1. */
    bool lasts, is_removed;
};

typedef ARRAY(struct node *) node_list;

/* The hash that two lists share if they have the same objects in the same order. The order of an
 * object's keys does not count, and nor does what players put down. */
uint64_t fbi_list_hash(const struct fb_object *top);

/* Adds a node for each object of a square's list, each holder before its contents, but none for
 * what players put down. If memory runs out, `nodes->failed` is set. */
void fbi_nodes_add(node_list *nodes, struct fb_object *top, int x, int y);
void fbi_nodes_free(node_list *nodes);

/* Sets `pair[pairing]` on both sides. Returns false if memory ran out. */
bool fbi_nodes_pair(const node_list *bases, const node_list *others, enum pairing pairing);

#endif
