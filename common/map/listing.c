#include "common/map/listing.h"

#include "common/base/util.h"

/* Room for 128 kinds, which is enough for most published maps. */
enum { FIRST_SLOTS = 512 };

/* The slot that has the kind, or else the one that it belongs in. This is done for every object
 * while a player waits, which is why the table is not uthash's. */
static inline struct kind_slot *find_slot(const struct listing *listing, const struct fb_kind *kind)
{
    for (size_t at = (size_t)((uintptr_t)kind * UINT64_C(0x9E3779B97F4A7C15) >> 32);; at++) {
        struct kind_slot *slot = &listing->slots[at & (listing->slot_count - 1)];
        if (LIKELY(slot->kind == kind) || !slot->kind)
            return slot;
    }
}

static bool grow_slots(struct listing *listing)
{
    listing->slot_count = MAX(4 * listing->slot_count, (size_t)FIRST_SLOTS);
    free(listing->slots);
    if (!(listing->slots = calloc(listing->slot_count, sizeof *listing->slots)))
        return false;
    for (uint32_t i = 0; i < listing->kinds.count; i++) {
        const struct fb_kind *kind = listing->kinds.items[i].kind;
        *find_slot(listing, kind) = (struct kind_slot){kind, i};
    }
    return true;
}

static struct kind_slot *add_kind(struct listing *listing, const struct fb_kind *kind)
{
    uint32_t number = (uint32_t)listing->kinds.count;
    if ((number >= listing->slot_count / 4 && !grow_slots(listing)) ||
        !array_push(&listing->kinds, (struct listed_kind){kind, 0}))
        return NULL;
    struct kind_slot *slot = find_slot(listing, kind);
    *slot = (struct kind_slot){kind, number};
    return slot;
}

static inline struct fb_row row_of(const struct fb_object *object, uint32_t kind, unsigned depth)
{
    return (struct fb_row){kind, 0, object->x, object->y, object->elevation, (uint16_t)depth};
}

static NEVER_INLINE bool add_object(struct listing *listing, const struct fb_object *object,
                                    unsigned depth)
{
    size_t at = listing->rows.count;
    struct kind_slot *slot = find_slot(listing, object->kind);
    if ((!slot->kind && !(slot = add_kind(listing, object->kind))) ||
        !array_push(&listing->rows, row_of(object, slot->number, depth)))
        return false;
    listing->kinds.items[slot->number].rows++;
    for (const struct fb_object *item = fb_object_bottom(object->inventory); item;
         item = item->above)
        if (!add_object(listing, item, depth + 1))
            return false;
    listing->rows.items[at].contents = (uint32_t)(listing->rows.count - at - 1);
    return true;
}

/* A quicker add_object(), for as long as the objects hold nothing and their kinds are known. There
 * must be room for their rows. Returns how many it added. */
static size_t add_simple(struct listing *listing, struct fb_object *const *objects, size_t count)
{
    const struct listing tables = *listing; /* No store can change a local copy. */
    struct fb_row *rows = tables.rows.items + tables.rows.count;
    size_t added = 0;
    for (; added < count; added++) {
        const struct fb_object *object = objects[added];
        const struct kind_slot *slot = find_slot(&tables, object->kind);
        if (UNLIKELY(!slot->kind || object->inventory))
            break;
        tables.kinds.items[slot->number].rows++;
        rows[added] = row_of(object, slot->number, 0);
    }
    listing->rows.count += added;
    return added;
}

bool fbi_listing_add(struct listing *listing, struct fb_object *const *objects, size_t count)
{
    if (!listing->slots && !grow_slots(listing))
        return false;
    for (size_t done = 0; done < count;) {
        if (!array_make_room(&listing->rows, count - done))
            return false;
        done += add_simple(listing, objects + done, count - done);
        if (done < count && !add_object(listing, objects[done++], 0))
            return false;
    }
    return true;
}

void fbi_listing_free(struct listing *listing)
{
    array_free(&listing->rows);
    array_free(&listing->kinds);
    free(listing->slots);
    *listing = (struct listing){0};
}
