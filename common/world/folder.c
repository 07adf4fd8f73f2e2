#include "common/world/folder.h"

#include "common/format/format.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Without O_NONBLOCK, opening a FIFO would hang a worker for good. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

struct fb_folder {
    struct fb_archetypes *archetypes;
    int maps_fd;
    char maps[PATH_MAX - FB_MAX_PATH];
};

/* Passes `file` through if it is open on a regular file. Otherwise closes it and returns -1. */
static int regular(int file, const char *name, struct fb_error *error)
{
    struct stat status;
    if (file < 0 || fstat(file, &status) != 0)
        fb_fail_errno(error, name);
    else if (!S_ISREG(status.st_mode))
        fb_fail(error, FB_NOT_FOUND, "%s: %s", name,
                S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
    else if ((size_t)status.st_size > FB_MAX_FILE_SIZE)
        fb_fail(error, FB_MALFORMED, "%s:1: the file is larger than the limit of %zu MiB", name,
                FB_MAX_FILE_SIZE / MIB);
    else
        return file;
    if (file >= 0)
        close(file);
    return -1;
}

static int open_beneath(int folder UNUSED, const char *relative UNUSED)
{
#ifdef __SANITIZE_THREAD__
    /* TSan sees neither this call nor libuv's way of closing, so it would take the file for the
     * socket that last had its number, and report a race. */
    errno = ENOSYS;
    return -1;
#else
    struct open_how how = {.flags = OPEN_FLAGS, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, folder, relative, &how, sizeof how);
#endif
}

/* The slow way to make sure that no symbolic link leads out of the folder. */
static bool is_within(const struct fb_folder *folder, const char *name)
{
    char root[PATH_MAX], target[PATH_MAX];
    if (!realpath(folder->maps, root) || !realpath(name, target))
        return false;
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);
    errno = EXDEV;
    return strncmp(root, target, length) == 0 && (target[length] == '/' || !target[length]);
}

int fbi_folder_open_map(const struct fb_folder *folder, const char *path, char name[PATH_MAX],
                        struct fb_error *error)
{
    stpcpy(stpcpy(name, folder->maps), path);
    int file = open_beneath(folder->maps_fd, path[1] ? path + 1 : ".");

    /* The kernel may be too old for that, and it refuses an absolute link even if it stays within.
     */
    if (file < 0 && errno != ENOENT && is_within(folder, name))
        file = open(name, OPEN_FLAGS);
    if (file < 0 && errno == EXDEV) {
        fb_fail(error, FB_INVALID, "%s: a symbolic link leads out of the world folder", name);
        return -1;
    }
    return regular(file, name, error);
}

bool fb_folder_has(const struct fb_folder *folder, const char *map_path)
{
    char path[FB_MAX_PATH];
    struct stat status;
    return fb_path_resolve("/", map_path, path) &&
           fstatat(folder->maps_fd, path + 1, &status, 0) == 0 && S_ISREG(status.st_mode);
}

static bool read_archetypes(struct fb_folder *folder, const struct fb_warning_sink *warnings,
                            struct fb_error *error)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/archetypes", folder->maps);
    int file = regular(open(name, OPEN_FLAGS), name, error);
    if (file < 0)
        return false;

    struct read_context context = {
        .reader = fbi_reader_create(), .name = name, .warnings = warnings, .error = error};
    if (context.reader)
        folder->archetypes = fbi_read_archetypes(&context, file);
    else
        fb_fail_memory(error);
    fbi_reader_destroy(context.reader);
    close(file);
    return folder->archetypes != NULL;
}

static bool open_folder(struct fb_folder *folder, const char *path,
                        const struct fb_warning_sink *warnings, struct fb_error *error)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    if (length + sizeof "/maps" > sizeof folder->maps)
        return fb_fail(error, FB_INVALID, "the world folder's path is too long");
    memcpy(folder->maps, path, length);
    if (!read_archetypes(folder, warnings, error))
        return false;

    memcpy(folder->maps + length, "/maps", sizeof "/maps");
    folder->maps_fd = open(folder->maps, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->maps_fd < 0 && (errno == ENOENT || errno == ENOTDIR)) {
        folder->maps[length] = '\0';
        folder->maps_fd = open(folder->maps, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return folder->maps_fd >= 0 || fb_fail_errno(error, folder->maps);
}

struct fb_folder *fb_folder_open(const char *path, const struct fb_warning_sink *warnings,
                                 struct fb_error *error)
{
    struct fb_folder *folder = calloc(1, sizeof *folder);
    if (!folder) {
        fb_fail_memory(error);
        return NULL;
    }
    folder->maps_fd = -1;
    if (open_folder(folder, path, warnings, error))
        return folder;
    fb_folder_close(folder);
    return NULL;
}

void fb_folder_close(struct fb_folder *folder)
{
    if (!folder)
        return;
    if (folder->maps_fd >= 0)
        close(folder->maps_fd);
    fb_archetypes_free(folder->archetypes);
    free(folder);
}

const struct fb_archetypes *fb_folder_archetypes(const struct fb_folder *folder)
{
    return folder->archetypes;
}

const char *fb_folder_maps(const struct fb_folder *folder)
{
    return folder->maps;
}

/* A full disk leaves a map empty, or cut short anywhere. Other files' names mostly have a dot. */
static bool is_stump(int file, const char *path)
{
    static const char opening[] = "arch map";
    char start[sizeof opening - 1];
    ssize_t count = pread(file, start, sizeof start, 0);
    return count >= 0 && (size_t)count < sizeof start &&
           memcmp(start, opening, (size_t)count) == 0 && !strchr(strrchr(path, '/'), '.');
}

/* A file that cannot be read may well be a map, and listing it is how anyone gets to hear of it. */
static bool may_be_map(const struct fb_folder *folder, struct reader *reader, const char *path)
{
    char name[PATH_MAX];
    struct fb_error error;
    int file = fbi_folder_open_map(folder, path, name, &error);
    if (file < 0)
        return error.status == FB_IO || error.status == FB_MALFORMED;
    bool is_map = fbi_read_is_map(reader, file) || is_stump(file, path);
    close(file);
    return is_map;
}

static bool collect(const struct fb_folder *folder, FTS *tree, struct reader *reader,
                    struct fb_buffer *paths, struct fb_error *error)
{
    for (FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
            errno = entry->fts_errno;
            return fb_fail_errno(error, entry->fts_path);
        }
        const char *path = entry->fts_path + strlen(folder->maps);
        if ((entry->fts_info != FTS_F && entry->fts_info != FTS_SL) ||
            strlen(path) >= FB_MAX_PATH || !may_be_map(folder, reader, path))
            continue;

        char *copy = fb_buffer_reserve(paths, sizeof copy) ? strdup(path) : NULL;
        if (!copy)
            return fb_fail_memory(error);
        fb_buffer_append(paths, &copy, sizeof copy);
    }
    return errno == 0 || fb_fail_errno(error, folder->maps);
}

static int by_path(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

bool fb_folder_list(const struct fb_folder *folder, struct fb_map_list *list,
                    struct fb_error *error)
{
    struct fb_buffer paths = {0};
    struct reader *reader = fbi_reader_create();

    /* glibc's fts_close() can leak a tree that was never read, so none is opened in vain. */
    char *roots[] = {(char *)folder->maps, NULL};
    FTS *tree = reader ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
    bool ok = tree ? collect(folder, tree, reader, &paths, error) : fb_fail_memory(error);
    if (tree)
        fts_close(tree);
    fbi_reader_destroy(reader);

    *list = (struct fb_map_list){(void *)paths.data, paths.length / sizeof(char *)};
    if (!ok)
        fb_map_list_free(list);
    else if (list->count > 0)
        qsort(list->paths, list->count, sizeof list->paths[0], by_path);
    return ok;
}

void fb_map_list_free(struct fb_map_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->paths[i]);
    free(list->paths);
    *list = (struct fb_map_list){0};
}
