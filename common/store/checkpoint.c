#include "common/store/checkpoint.h"

size_t fbi_checkpoint_end_string(struct checkpoint *checkpoint, size_t start)
{
    fb_buffer_append(&checkpoint->text, "", 1);
    return start;
}

size_t fbi_checkpoint_string(struct checkpoint *checkpoint, const char *string)
{
    size_t start = checkpoint->text.length;
    fb_buffer_puts(&checkpoint->text, string);
    return fbi_checkpoint_end_string(checkpoint, start);
}

bool fbi_checkpoint_add(struct checkpoint *checkpoint, const struct change *change)
{
    bool added = !checkpoint->text.failed && array_push(&checkpoint->changes, *change);
    if (added)
        checkpoint->text_in_use = checkpoint->text.length;
    fb_buffer_truncate(&checkpoint->text, checkpoint->text_in_use);
    array_truncate(&checkpoint->changes, checkpoint->changes.count);
    return added;
}

void fbi_checkpoint_clear(struct checkpoint *checkpoint)
{
    array_free(&checkpoint->changes);
    fb_buffer_free(&checkpoint->text);
    checkpoint->text_in_use = 0;
}
