/* A world's folder: opening and closing it, keeping it away from the store, and listing its
 * maps. */
#include "common/source/source.h"

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/source/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * The store files that a folder must never open. */

/* `state` may be NULL. Returns NULL if memory ran out. */
static struct exclusions *create_exclusions(const char *state)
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

static void destroy_exclusions(struct exclusions *list)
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

    /* This process does not hold the named store open, so its files may have been deleted and their
     * inode numbers reused for maps. So a match is checked against the files as they are now. */
    struct store_files current = fbi_store_files_in(list->state);
    return fbi_store_files_include(&current, file);
}

/* -------------------------------------------------------------------------------------------------
 * Opening and closing a folder. */

static bool open_folder(struct fb_folder *folder, const char *path, const char *archetypes,
                        const struct fb_warning_sink *warnings, struct fb_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length + sizeof "/maps" > sizeof folder->files.folder)
        return fb_fail(error, FB_INVALID, "the world folder's path is too long");
    memcpy(folder->files.folder, path, length);
    if (!fbi_folder_read_archetypes(folder, path, archetypes, warnings, error))
        return false;

    memcpy(folder->files.folder + length, "/maps", sizeof "/maps");
    folder->files.folder_fd = open(folder->files.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->files.folder_fd < 0 && (errno == ENOENT || errno == ENOTDIR)) {
        folder->files.folder[length] = '\0';
        folder->files.folder_fd = open(folder->files.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return folder->files.folder_fd >= 0 || fb_fail_errno(error, folder->files.folder);
}

struct fb_folder *fb_folder_open(const char *path, const struct fb_warning_sink *warnings,
                                 struct fb_error *error)
{
    return fb_folder_open_excluding(path, NULL, warnings, error);
}

struct fb_folder *fb_folder_open_excluding(const char *path, const char *state,
                                           const struct fb_warning_sink *warnings,
                                           struct fb_error *error)
{
    return fb_folder_open_with_archetypes(path, NULL, state, warnings, error);
}

struct fb_folder *fb_folder_open_with_archetypes(const char *path, const char *archetypes,
                                                 const char *state,
                                                 const struct fb_warning_sink *warnings,
                                                 struct fb_error *error)
{
    struct fb_folder *folder = calloc(1, sizeof *folder);
    if (!folder) {
        fb_fail_memory(error);
        return NULL;
    }
    fbi_files_init(&folder->files);
    folder->files.exclusions = create_exclusions(state);
    if (folder->files.exclusions ? open_folder(folder, path, archetypes, warnings, error)
                                 : fb_fail_memory(error))
        return folder;
    fb_folder_close(folder);
    return NULL;
}

void fb_folder_close(struct fb_folder *folder)
{
    if (!folder)
        return;
    if (folder->files.folder_fd >= 0)
        close(folder->files.folder_fd);
    struct host_source *source, *next;
    LL_FOREACH_SAFE (folder->added, source, next)
        free(source);
    fbi_cache_free(folder->files.cache);
    destroy_exclusions(folder->files.exclusions);
    fbi_treasures_free(folder->treasures);
    fb_archetypes_free(folder->archetypes);
    free(folder);
}

const struct fb_archetypes *fb_folder_archetypes(const struct fb_folder *folder)
{
    return folder->archetypes;
}

const char *fb_folder_maps(const struct fb_folder *folder)
{
    return folder->files.folder;
}

/* -------------------------------------------------------------------------------------------------
 * Listing the map files. */

typedef ARRAY(char *) path_array;

/* Whether the file begins as nearly every map does, which spares reading more of it. So does a map
 * that a full disk left empty, or cut short within its first line. For those a name with a dot does
 * not count, because most files that are not maps have one. */
static bool begins_as_map(int file, const char *path)
{
    static const char opening[] = "arch map\n";
    char start[sizeof opening - 1];
    ssize_t count = pread(file, start, sizeof start, 0);
    return count >= 0 && memcmp(start, opening, (size_t)count) == 0 &&
           ((size_t)count == sizeof start || !strchr(strrchr(path, '/'), '.'));
}

/* A file that cannot be read may be a map. It is listed, so that loading it reports the error. */
static bool may_be_map(const struct fb_folder *folder, struct reader *reader, const char *path)
{
    char name[PATH_MAX];
    struct fb_error error;
    int file = fbi_files_open_map(&folder->files, path, name, &error);
    if (file < 0)
        return error.status == FB_IO || error.status == FB_MALFORMED;
    bool is_map = begins_as_map(file, path) || fbi_read_is_map(reader, file);
    close(file);
    return is_map;
}

static bool collect_maps(const struct fb_folder *folder, const char *root, FTS *tree,
                         struct reader *reader, path_array *paths, struct fb_error *error)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        /* Hidden folders are skipped, because version control keeps empty files and copies of maps
         * there. */
        if (entry->fts_info == FTS_D && entry->fts_level > FTS_ROOTLEVEL &&
            entry->fts_name[0] == '.')
            fts_set(tree, entry, FTS_SKIP);
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            return fb_fail_errno(error, entry->fts_path);
        }
        const char *path = entry->fts_path + strlen(root);
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_SL) ||
            strlen(path) >= FB_MAX_PATH || !may_be_map(folder, reader, path))
            continue;

        char *copy = strdup(path);
        if (!copy || !array_push(paths, copy)) {
            free(copy);
            return fb_fail_memory(error);
        }
    }
    return errno == 0 || fb_fail_errno(error, root);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool fb_folder_list(const struct fb_folder *folder, struct fb_map_list *list,
                    struct fb_error *error)
{
    char moved[PATH_MAX];
    const char *root = fbi_files_find_folder(&folder->files, moved);
    if (!root) {
        *list = (struct fb_map_list){0};
        return fb_fail(error, FB_NOT_FOUND, "the folder that %s led to at the start is gone",
                       folder->files.folder);
    }
    path_array paths = {0};
    struct reader *reader = fbi_reader_create();

    /* The tree is opened only if it will be read, because glibc's fts_close() can leak one that was
     * not. */
    char *roots[] = {(char *)root, NULL};
    FTS *tree = reader ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    bool ok =
        tree ? collect_maps(folder, root, tree, reader, &paths, error) : fb_fail_memory(error);
    if (tree)
        fts_close(tree);
    fbi_reader_destroy(reader);

    array_sort(&paths, by_path);
    *list = (struct fb_map_list){paths.items, paths.count};
    if (!ok)
        fb_map_list_free(list);
    return ok;
}

void fb_map_list_free(struct fb_map_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct fb_map_list){0};
}
