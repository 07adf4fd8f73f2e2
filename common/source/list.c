/* Listing the map files in a folder. */
#include "common/base/array.h"
#include "common/source/folder.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

typedef ARRAY(char *) path_array;

/* A full disk can leave a map empty, or cut short within its first line. Files that are not maps
 * mostly have a dot in their names. */
static bool is_truncated_map(int file, const char *path)
{
    static const char opening[] = "arch map";
    char start[sizeof opening - 1];
    ssize_t count = pread(file, start, sizeof start, 0);
    return count >= 0 && (size_t)count < sizeof start &&
           memcmp(start, opening, (size_t)count) == 0 && !strchr(strrchr(path, '/'), '.');
}

/* A file that cannot be read may be a map. It is listed, so that loading it reports the error. */
static bool may_be_map(const struct fb_folder *folder, struct reader *reader, const char *path)
{
    char name[PATH_MAX];
    struct fb_error error;
    int file = fbi_files_open_map(&folder->files, path, name, &error);
    if (file < 0)
        return error.status == FB_IO || error.status == FB_MALFORMED;
    bool is_map = fbi_read_is_map(reader, file) || is_truncated_map(file, path);
    close(file);
    return is_map;
}

static bool collect(const struct fb_folder *folder, const char *root, FTS *tree,
                    struct reader *reader, path_array *paths, struct fb_error *error)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        /* Version control keeps empty files and copies of maps in such a folder. */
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

    /* glibc's fts_close() can leak a tree that was never read, so none is opened in vain. */
    char *roots[] = {(char *)root, NULL};
    FTS *tree = reader ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    bool ok = tree ? collect(folder, root, tree, reader, &paths, error) : fb_fail_memory(error);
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
