/* draft.h - a copy of a store that has no name until it is whole, so that a copy which fails or is
 * killed leaves nothing behind. Any thread; every call waits for the disk. */
#ifndef COMMON_STORE_DRAFT_H
#define COMMON_STORE_DRAFT_H

#include "common/store/store.h"

#include <limits.h>

/* Offsets in SQLite's file header, and the values of its two version bytes. */
enum { HEADER_SIZE = 100, LOG_VERSION_AT = 18, APPLICATION_AT = 68, NO_LOG = 1, WITH_LOG = 2 };

struct draft {
    const char *file; /* What it is to become. Borrowed. */
    int descriptor;
    char name[PATH_MAX]; /* Empty, unless the file system has no files without names. */
    bool is_in_place;
};

/* Copies what `store` holds, as of one commit, into a draft of mode 0600 that needs no log. The
 * draft must be closed even after a failure. */
bool fbi_draft_write(struct draft *draft, struct store *store, const char *file,
                     struct fb_error *error);

/* Puts the draft in the place of whatever is at its `file`, in one step, and syncs the folder. If
 * only the sync fails, `is_in_place` is set, but a power cut may bring back what was there. */
bool fbi_draft_publish(struct draft *draft, struct fb_error *error);

/* Do this before SQLite opens the published file, or its locks are lost. */
void fbi_draft_close(struct draft *draft);

#endif
