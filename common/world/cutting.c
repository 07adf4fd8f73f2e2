#include "common/world/cutting.h"

#include <firebreak/edit.h>

/* A weight stands for the work of writing: 1 for an object or a reference, and 1 more for about
 * this many bytes of attributes. */
enum { BYTES_PER_WEIGHT = 256 };

/* Writing a full piece again takes about 50 microseconds, and a million objects need 2,000
 * references. Less than the smallest is cheaper to write with its row than to keep track of. */
enum { SMALLEST_PIECE = 32, FULL_PIECE = 512 };

static void add_summary(struct list_summary *sum, struct list_summary part)
{
    sum->objects += part.objects;
    sum->has_unique |= part.has_unique;
    sum->has_unique_floor |= part.has_unique_floor;
    sum->must_be_walked |= part.must_be_walked;
}

static struct list_summary write_object(const struct fb_world *world, struct fb_buffer *out,
                                        const struct fb_object *object)
{
    fbi_write_object_start(out, object);
    struct list_summary summary = fbi_write_with_pieces(world, out, object->inventory);
    fbi_write_object_end(out);

    summary.objects++;
    summary.has_unique |= fb_object_is(object, MAY_BE_UNIQUE);
    summary.has_unique_floor =
        fb_object_is(object, FB_TRAIT_UNIQUE) && fb_object_is(object, FB_TRAIT_FLOOR);
    summary.must_be_walked |= (object->flags & FB_OBJECT_HAS_HANDLE) != 0;
    return summary;
}

/* Writes `top` and what lies below it, down to but without `end`. */
static struct list_summary write_range(const struct fb_world *world, struct fb_buffer *out,
                                       struct fb_object *top, const struct fb_object *end)
{
    /* The text starts at the bottom, but a piece is found from its top. So the way down links the
     * pieces for the way up. */
    struct piece *next_piece = NULL;
    struct fb_object *object = NULL;
    for (struct fb_object *each = top; each != end; each = object->below) {
        struct piece *piece = piece_from(world, each);
        object = piece ? piece->bottom : each;
        if (piece)
            LL_PREPEND2(next_piece, piece, next_up);
    }

    struct list_summary summary = {0};
    for (; object; object = object == top ? NULL : object->above) {
        if (next_piece && object == next_piece->bottom) {
            char reference[REFERENCE_SIZE];
            fbi_spell_reference(next_piece->number, reference);
            fb_buffer_append(out, reference, sizeof reference);
            add_summary(&summary, next_piece->summary);
            summary.must_be_walked = true;
            object = next_piece->top;
            next_piece = next_piece->next_up;
        } else if (object_is_stored(object)) {
            add_summary(&summary, write_object(world, out, object));
        } else {
            summary.must_be_walked = true;
        }
    }
    return summary;
}

struct list_summary fbi_write_with_pieces(const struct fb_world *world, struct fb_buffer *out,
                                          struct fb_object *top)
{
    return write_range(world, out, top, NULL);
}

struct cutting {
    struct fb_world *world;
    struct checkpoint *out;
    size_t budget;
    enum cut_result result; /* CUT_DONE until something stops the work. */
};

static bool make_piece(struct cutting *cutting, struct piece *piece)
{
    struct checkpoint *out = cutting->out;
    struct checkpoint_mark mark = fbi_checkpoint_mark(out);
    piece->number = ++cutting->world->pieces.last_number;
    piece->summary = write_range(cutting->world, &out->text, piece->top, piece->bottom->below);
    struct change change = {.type = CHANGE_PIECE, .piece = piece->number};
    if (fbi_checkpoint_add_objects(out, change, mark.text) && fbi_piece_add(cutting->world, piece))
        return true;
    fbi_checkpoint_go_back(out, mark);
    return false;
}

/* Makes a piece of the loose objects in `draft` if they are enough, and empties it. Returns the
 * weight that they leave in their list. */
static size_t end_draft(struct cutting *cutting, struct piece *draft)
{
    size_t weight = draft->weight;
    if (weight >= SMALLEST_PIECE && cutting->result == CUT_DONE) {
        if (cutting->budget == 0)
            cutting->result = CUT_PAUSED;
        else if (!make_piece(cutting, draft))
            cutting->result = CUT_NO_MEMORY;
        cutting->budget -= MIN(cutting->budget, weight);
        weight = 1;
    }
    draft->weight = 0;
    return weight;
}

static size_t own_weight(const struct fb_object *object)
{
    return 1 + (kind_is_plain(object->kind) ? 0 : kind_of(object->kind)->size / BYTES_PER_WEIGHT);
}

/* Returns the weight of what is left to write of the list. */
static size_t cut_list(struct cutting *cutting, struct fb_object *top)
{
    if (!top)
        return 0;
    size_t left = 0;
    struct piece draft = {0};
    for (struct fb_object *each = top; each && cutting->result == CUT_DONE; each = each->below) {
        struct piece *piece = piece_from(cutting->world, each);

        /* Without this, a pile that grew slowly would be all of the smallest pieces. */
        if (piece && draft.weight >= SMALLEST_PIECE && draft.weight + piece->weight <= FULL_PIECE) {
            fbi_piece_retire(cutting->world, piece);
            piece = NULL;
        }
        if (piece) {
            left += end_draft(cutting, &draft) + 1;
            each = piece->bottom;
        } else if (!object_is_stored(each)) {
            left += end_draft(cutting, &draft);
        } else {
            draft.top = draft.weight > 0 ? draft.top : each;
            draft.bottom = each;
            draft.weight += own_weight(each) + cut_list(cutting, each->inventory);
            if (draft.weight >= FULL_PIECE)
                left += end_draft(cutting, &draft);
        }
    }
    return left + end_draft(cutting, &draft);
}

static void cut_squares(struct cutting *cutting, const struct map *map)
{
    for (struct mark_cursor at = {0};
         cutting->result == CUT_DONE && fbi_map_next_marked(map, MARK_CHANGED, &at);)
        cut_list(cutting, fb_map_top(&map->public, at.x, at.y));
}

static void cut_holders(struct cutting *cutting)
{
    struct pieces *pieces = &cutting->world->pieces;
    for (size_t count; (count = pieces->holders.count) > 0;) {
        struct fb_object *holder =
            fb_object_resolve(cutting->world, pieces->holders.items[count - 1]);
        if (holder)
            cut_list(cutting, holder->inventory);
        if (cutting->result != CUT_DONE)
            return;
        if (holder)
            holder->flags &= (uint8_t)~FB_OBJECT_INDEXED;
        array_truncate(&pieces->holders, count - 1);
    }
}

enum cut_result fbi_cut_changes(struct fb_world *world, struct checkpoint *out, size_t budget)
{
    struct cutting cutting = {world, out, budget, CUT_DONE};
    cut_holders(&cutting);
    for (const struct fb_site *site = world->saving.unsaved; site && cutting.result == CUT_DONE;
         site = site->next_unsaved)
        if (site->unsaved & UNSAVED_SQUARES)
            cut_squares(&cutting, site->map);
    return cutting.result;
}

void fbi_cut_holder_later(struct fb_world *world, struct fb_object *holder)
{
    if (holder->flags & FB_OBJECT_INDEXED)
        return;
    struct fb_handle handle = fb_object_handle(world, holder);
    if (handle.generation != 0 && array_push(&world->pieces.holders, handle))
        holder->flags |= FB_OBJECT_INDEXED;
    array_truncate(&world->pieces.holders, world->pieces.holders.count);
}
