/* exclusions.h - the store files that a world's folder must never open. Any thread.
 * common/base/store_files.h says why. */
#ifndef COMMON_SOURCE_EXCLUSIONS_H
#define COMMON_SOURCE_EXCLUSIONS_H

#include "common/base/store_files.h"

#include <pthread.h>

/* The files of a store that this process has open. They change only under the list's lock. */
struct exclusion {
    struct store_files files;
    struct exclusion *next;
};

struct exclusions {
    pthread_mutex_t lock;
    struct exclusion *open_stores;

    /* A store that the host named as it opened the folder, and its files as they were then. */
    char state[PATH_MAX];
    struct store_files named;
};

/* `state` may be NULL. Returns NULL if memory ran out. */
struct exclusions *fbi_exclusions_create(const char *state);
void fbi_exclusions_destroy(struct exclusions *list);

/* The list borrows `exclusion` until it is removed. */
void fbi_exclusions_add(struct exclusions *list, struct exclusion *exclusion);
void fbi_exclusions_remove(struct exclusions *list, struct exclusion *exclusion);

bool fbi_exclusions_include(struct exclusions *list, const struct stat *file);

#endif
