/* pieces.h - which objects in memory the store has as pieces. Loop thread only.
 * common/store/pieces.h says what a piece is, and common/world/cutting.h makes them.
 *
 * A piece covers neighbours in one list, with all that they hold. Each of them is flagged
 * FB_OBJECT_SAVED, and the record is found by the top one. Before any of them changes, the piece is
 * *retired*: its objects are loose again, and a later checkpoint unpins it. Tails and transient
 * objects are never in a piece, though on a square one may come to lie between two that are. */
#ifndef COMMON_SITE_PIECES_H
#define COMMON_SITE_PIECES_H

#include "common/site/records.h"

/* What is known of some objects without visiting them. */
struct list_summary {
    size_t objects; /* At any depth. Right only without `must_be_walked`. */
    bool has_unique, has_unique_floor;
    bool must_be_walked; /* Moving them to another map must move a handle or an inner piece. */
};

struct piece {
    int64_t number;
    struct fb_object *top, *bottom;
    size_t weight; /* See common/world/cutting.c. */
    struct list_summary summary;

    struct fb_site *site;      /* Whose map the objects are on, or NULL. */
    struct piece *prev, *next; /* In the site's list, or among the retired. */
    struct piece *next_up;     /* Scratch, for whoever is writing its list. */
    UT_hash_handle hh;
};

static inline bool object_is_stored(const struct fb_object *object)
{
    return !(object->flags & (FB_OBJECT_TAIL | FB_OBJECT_TRANSIENT));
}

struct piece *fbi_piece_find(const struct fb_world *world, const struct fb_object *top);

/* The piece whose top is `object`, or NULL. */
static inline struct piece *piece_from(const struct fb_world *world, const struct fb_object *object)
{
    return object->flags & FB_OBJECT_INDEXED && object_is_stored(object)
               ? fbi_piece_find(world, object)
               : NULL;
}

/* Records a copy of `like`, over loose objects. Returns false if memory ran out. */
bool fbi_piece_add(struct fb_world *world, const struct piece *like);

void fbi_piece_retire(struct fb_world *world, struct piece *piece);
void fbi_piece_move(struct piece *piece, struct fb_site *to);

/* Retires each piece that covers `object`, and clears FB_OBJECT_SAVED on its holders. */
void fbi_pieces_note_change(struct fb_world *world, struct fb_object *object);

/* Call the first after an object has been put on a square, where it may have landed within a piece.
 * Call the second when an object gets its handle. */
void fbi_pieces_note_insertion(struct fb_world *world, const struct fb_object *object);
void fbi_pieces_note_handle(struct fb_world *world, const struct fb_object *object);

/* Retires the pieces of a map that is about to be freed, without touching its objects. */
void fbi_site_retire_pieces(struct fb_site *site);

/* For closing the world. */
void fbi_pieces_free(struct fb_world *world);

#endif
