#include "common/source/exclusions.h"

#include "common/base/containers.h"

#include <stdio.h>
#include <stdlib.h>

struct exclusions *fbi_exclusions_create(const char *state)
{
    struct exclusions *list = calloc(1, sizeof *list);
    if (!list)
        return NULL;
    pthread_mutex_init(&list->lock, NULL);
    if (state) {
        snprintf(list->state, sizeof list->state, "%s", state);
        list->named = fbi_store_files_in(state);
    }
    return list;
}

void fbi_exclusions_destroy(struct exclusions *list)
{
    if (list)
        pthread_mutex_destroy(&list->lock);
    free(list);
}

void fbi_exclusions_add(struct exclusions *list, struct exclusion *exclusion)
{
    pthread_mutex_lock(&list->lock);
    LL_PREPEND(list->open_stores, exclusion);
    pthread_mutex_unlock(&list->lock);
}

void fbi_exclusions_remove(struct exclusions *list, struct exclusion *exclusion)
{
    pthread_mutex_lock(&list->lock);
    LL_DELETE(list->open_stores, exclusion);
    pthread_mutex_unlock(&list->lock);
}

bool fbi_exclusions_include(struct exclusions *list, const struct stat *file)
{
    bool is_open = false;
    pthread_mutex_lock(&list->lock);
    for (const struct exclusion *each = list->open_stores; each && !is_open; each = each->next)
        is_open = fbi_store_files_include(&each->files, file);
    pthread_mutex_unlock(&list->lock);
    if (is_open || !fbi_store_files_include(&list->named, file))
        return is_open;

    /* Nothing keeps the named store's files in being, so a map may have been given the number of
     * one since. */
    struct store_files current = fbi_store_files_in(list->state);
    return fbi_store_files_include(&current, file);
}
