#include <firebreak/handle.h>

#include "common/base/containers.h"

#include <stdlib.h>

struct fb_handle_entry {
    void *target;
    uint32_t slot;
    struct fb_handle_scope *scope;
    struct fb_handle_entry *prev, *next; /* Within the scope. */
    UT_hash_handle hh;                   /* Keyed by target, so targets need no field for it. */
};

struct slot {
    void *target;
    uint32_t generation; /* From 1, so that a zeroed handle matches nothing. */
    uint32_t next_free;
};

#define NO_SLOT UINT32_MAX

struct fb_handles {
    struct slot *slots;
    uint32_t count, capacity;
    uint32_t first_free;
    struct fb_handle_entry *entries;
};

struct fb_handles *fb_handles_create(void)
{
    struct fb_handles *handles = calloc(1, sizeof *handles);
    if (handles)
        handles->first_free = NO_SLOT;
    return handles;
}

void fb_handles_destroy(struct fb_handles *handles)
{
    if (!handles)
        return;
    HASH_FREE_ALL(handles->entries, free);
    free(handles->slots);
    free(handles);
}

static struct fb_handle_entry *find(const struct fb_handles *handles, const void *target)
{
    struct fb_handle_entry *entry;
    HASH_FIND_PTR(handles->entries, &target, entry);
    return entry;
}

static void set_scope(struct fb_handle_entry *entry, struct fb_handle_scope *scope)
{
    if (entry->scope)
        DL_DELETE(entry->scope->members, entry);
    entry->scope = scope;
    if (scope)
        DL_APPEND(scope->members, entry);
}

static bool have_free_slot(struct fb_handles *handles)
{
    if (handles->first_free != NO_SLOT)
        return true;
    if (handles->count == handles->capacity) {
        if (handles->capacity > UINT32_MAX / 2)
            return false;
        uint32_t capacity = handles->capacity ? 2 * handles->capacity : 64;
        struct slot *slots = reallocarray(handles->slots, capacity, sizeof *slots);
        if (!slots)
            return false;
        handles->slots = slots;
        handles->capacity = capacity;
    }
    handles->slots[handles->count] = (struct slot){.generation = 1, .next_free = NO_SLOT};
    handles->first_free = handles->count++;
    return true;
}

static struct fb_handle_entry *add(struct fb_handles *handles, void *target)
{
    struct fb_handle_entry *entry = have_free_slot(handles) ? calloc(1, sizeof *entry) : NULL;
    if (!entry)
        return NULL;
    entry->target = target;
    HASH_ADD_PTR(handles->entries, target, entry);
    if (!HASH_ADDED(entry)) {
        free(entry);
        return NULL;
    }
    entry->slot = handles->first_free;
    handles->first_free = handles->slots[entry->slot].next_free;
    handles->slots[entry->slot].target = target;
    return entry;
}

struct fb_handle fb_handle_make(struct fb_handles *handles, void *target,
                                struct fb_handle_scope *scope)
{
    struct fb_handle_entry *entry = find(handles, target);
    if (!entry) {
        entry = add(handles, target);
        if (!entry)
            return (struct fb_handle){0};
        set_scope(entry, scope);
    }
    return (struct fb_handle){entry->slot, handles->slots[entry->slot].generation};
}

void *fb_handle_resolve(const struct fb_handles *handles, struct fb_handle handle)
{
    if (handle.slot >= handles->count)
        return NULL;
    const struct slot *slot = &handles->slots[handle.slot];
    return slot->generation == handle.generation ? slot->target : NULL;
}

void fb_handle_move(struct fb_handles *handles, const void *target, struct fb_handle_scope *scope)
{
    struct fb_handle_entry *entry = find(handles, target);
    if (entry)
        set_scope(entry, scope);
}

void fb_handle_revoke(struct fb_handles *handles, const void *target)
{
    struct fb_handle_entry *entry = find(handles, target);
    if (!entry)
        return;

    /* A slot that has run out of generations is never used again. If its counter wrapped round, a
     * revoked handle could resolve again. */
    struct slot *slot = &handles->slots[entry->slot];
    slot->target = NULL;
    if (slot->generation < UINT32_MAX) {
        slot->generation++;
        slot->next_free = handles->first_free;
        handles->first_free = entry->slot;
    }
    set_scope(entry, NULL);
    HASH_DEL(handles->entries, entry);
    free(entry);
}

void fb_handle_revoke_scope(struct fb_handles *handles, struct fb_handle_scope *scope)
{
    while (scope->members)
        fb_handle_revoke(handles, scope->members->target);
}
