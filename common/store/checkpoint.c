#include "common/store/checkpoint.h"

#include <endian.h>
#include <string.h>

void fbi_spell_reference(int64_t piece, char reference[REFERENCE_SIZE])
{
    uint64_t word = htobe64((uint64_t)piece);
    reference[0] = '\0';
    memcpy(reference + 1, &word, sizeof word);
}

size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string)
{
    size_t start = checkpoint->text.length;
    fb_buffer_append(&checkpoint->text, string, strlen(string) + 1);
    return start;
}

struct checkpoint_mark fbi_checkpoint_mark(const struct checkpoint *checkpoint)
{
    return (struct checkpoint_mark){checkpoint->changes.count, checkpoint->text_in_use};
}

void fbi_checkpoint_go_back(struct checkpoint *checkpoint, struct checkpoint_mark mark)
{
    checkpoint->text_in_use = mark.text;
    fb_buffer_truncate(&checkpoint->text, mark.text);
    array_truncate(&checkpoint->changes, mark.changes);
}

/* Keeps the text that was appended if its changes were added, and forgets any failure. */
static bool settle(struct checkpoint *checkpoint, bool added)
{
    if (added)
        checkpoint->text_in_use = checkpoint->text.length;
    fbi_checkpoint_go_back(checkpoint, fbi_checkpoint_mark(checkpoint));
    return added;
}

bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change)
{
    return settle(checkpoint, fb_buffer_reserve(&checkpoint->text, 0) &&
                                  array_push(&checkpoint->changes, *change));
}

bool fbi_checkpoint_add_objects(struct checkpoint *checkpoint, struct change change, size_t start)
{
    change.objects = start;
    change.objects_length = checkpoint->text.length - start;
    return fbi_checkpoint_add(checkpoint, &change);
}

bool fbi_checkpoint_take_all(struct checkpoint *checkpoint, struct checkpoint *other)
{
    if (checkpoint->changes.count == 0) {
        fbi_checkpoint_clear(checkpoint);
        *checkpoint = *other;
        *other = (struct checkpoint){0};
        return true;
    }

    size_t shift = checkpoint->text.length;
    fb_buffer_append(&checkpoint->text, other->text.data, other->text.length);
    bool has_room =
        !checkpoint->text.failed && array_reserve(&checkpoint->changes, other->changes.count);
    for (size_t i = 0; has_room && i < other->changes.count; i++) {
        struct change change = other->changes.items[i];
        change.name += shift;
        change.secret += shift;
        change.map += shift;
        change.level_key += shift;
        change.parameters += shift;
        change.reset_group += shift;
        change.base += shift;
        change.objects += shift;
        array_push(&checkpoint->changes, change);
    }
    if (has_room)
        fbi_checkpoint_clear(other);
    return settle(checkpoint, has_room);
}

void fbi_checkpoint_clear(struct checkpoint *checkpoint)
{
    array_free(&checkpoint->changes);
    fb_buffer_free(&checkpoint->text);
    checkpoint->text_in_use = 0;
}
