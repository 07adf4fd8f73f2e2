#include "common/site/pieces.h"

#include <assert.h>
#include <stdlib.h>

struct piece *fbi_piece_find(const struct fb_world *world, const struct fb_object *top)
{
    struct piece *piece;
    HASH_FIND_PTR(world->pieces.by_top, &top, piece);
    assert(piece);
    return piece;
}

void fbi_piece_move(struct piece *piece, struct fb_site *to)
{
    if (piece->site)
        DL_DELETE(piece->site->pieces, piece);
    if (to)
        DL_APPEND(to->pieces, piece);
    piece->site = to;
}

bool fbi_piece_add(struct fb_world *world, const struct piece *like)
{
    struct piece *piece = malloc(sizeof *piece);
    if (!piece)
        return false;
    *piece = *like;
    HASH_ADD_PTR(world->pieces.by_top, top, piece);
    if (!HASH_ADDED(piece)) {
        free(piece);
        return false;
    }
    const struct fb_map *map = fb_object_root(piece->top)->map;
    fbi_piece_move(piece, map ? map_of(map)->owner : NULL);
    for (struct fb_object *each = piece->top; each != piece->bottom->below; each = each->below)
        each->flags |= FB_OBJECT_SAVED;
    piece->top->flags |= FB_OBJECT_INDEXED;
    return true;
}

static void retire_record(struct fb_world *world, struct piece *piece)
{
    assert(world->pieces.by_top);
    HASH_DEL(world->pieces.by_top, piece);
    fbi_piece_move(piece, NULL);
    LL_PREPEND(world->pieces.retired, piece);
}

void fbi_piece_retire(struct fb_world *world, struct piece *piece)
{
    for (struct fb_object *each = piece->top; each != piece->bottom->below; each = each->below)
        if (object_is_stored(each))
            each->flags &= (uint8_t) ~(FB_OBJECT_SAVED | FB_OBJECT_INDEXED);
    retire_record(world, piece);
}

/* The piece that has `object` itself in its list, or NULL. */
static struct piece *piece_with(const struct fb_world *world, const struct fb_object *object)
{
    if (!(object->flags & FB_OBJECT_SAVED) || !object_is_stored(object))
        return NULL;
    struct piece *piece;
    while (!(piece = piece_from(world, object)))
        object = object->above;
    return piece;
}

static struct fb_object *holder_of(const struct fb_object *object)
{
    return object->flags & FB_OBJECT_HELD ? object->holder : NULL;
}

void fbi_pieces_note_change(struct fb_world *world, struct fb_object *object)
{
    for (struct fb_object *each = object; each; each = holder_of(each)) {
        struct piece *piece = piece_with(world, each);
        if (piece)
            fbi_piece_retire(world, piece);
        else if (each != object)
            each->flags &= (uint8_t)~FB_OBJECT_SAVED;
    }
}

void fbi_pieces_note_insertion(struct fb_world *world, const struct fb_object *object)
{
    const struct fb_object *above = object_is_stored(object) ? object->above : NULL;
    while (above && !object_is_stored(above))
        above = above->above;
    struct piece *piece = above ? piece_with(world, above) : NULL;
    if (piece)
        fbi_piece_retire(world, piece);
}

void fbi_pieces_note_handle(struct fb_world *world, const struct fb_object *object)
{
    for (; object; object = holder_of(object)) {
        struct piece *piece = piece_with(world, object);
        if (piece)
            piece->summary.must_be_walked = true;
    }
}

void fbi_site_retire_pieces(struct fb_site *site)
{
    while (site->pieces)
        retire_record(site->world, site->pieces);
}

void fbi_pieces_free(struct fb_world *world)
{
    HASH_FREE_ALL(world->pieces.by_top, free);
    for (struct piece *piece; (piece = world->pieces.retired); free(piece))
        world->pieces.retired = piece->next;
    array_free(&world->pieces.holders);
}
