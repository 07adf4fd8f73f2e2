/* The source of published maps, which is the files in one folder; and the choice of a source for
 * each path. */
#include "common/source/source.h"

#include "common/base/array.h"
#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/format/reader.h"
#include "common/map/map.h"
#include "common/source/folder.h"

#include <endian.h>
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

/* -------------------------------------------------------------------------------------------------
 * The store files that a world's folder must never open. */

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

/* -------------------------------------------------------------------------------------------------
 * The source of published maps: the files in one folder. */

/* Without O_NONBLOCK, opening a FIFO would hang a worker for good. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static bool is_excluded(const struct file_source *files, int folder, const char *relative)
{
    struct stat status;
    return fstatat(folder, relative, &status, 0) == 0 &&
           fbi_exclusions_include(files->exclusions, &status);
}

/* Passes `file` through if it is open on a regular file. Otherwise closes it and returns -1. */
static int regular(const struct file_source *files, int file, const char *name,
                   struct fb_error *error)
{
    struct stat status;
    bool is_open = file >= 0 && fstat(file, &status) == 0;

    /* The name came to lead to the store just before it was opened. It is closing that would do the
     * harm, so the descriptor is given up. */
    if (is_open && fbi_exclusions_include(files->exclusions, &status)) {
        fbi_fail_store_file(error, name);
        return -1;
    }

    if (!is_open)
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

static int open_beneath(int folder, const char *relative, uint64_t flags)
{
    struct open_how how = {.flags = flags, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, folder, relative, &how, sizeof how);
}

static bool leads_to_folder(const struct file_source *files, const char *path)
{
    struct stat held, named;
    return fstat(files->folder_fd, &held) == 0 && stat(path, &named) == 0 &&
           is_same_file(&held, &named);
}

/* A path that leads to the folder now: its name if that still does, and else `moved`. Returns NULL,
 * with errno set, if it has been deleted or cannot be found. */
static const char *files_find_folder(const struct file_source *files, char moved[PATH_MAX])
{
    if (leads_to_folder(files, files->folder))
        return files->folder;
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", files->folder_fd);
    if (realpath(self, moved) && leads_to_folder(files, moved))
        return moved;
    errno = ENOENT;
    return NULL;
}

/* The slow way to make sure that no symbolic link leads out of the folder. */
static NEVER_INLINE int open_within(const struct file_source *files, const char *path)
{
    char name[PATH_MAX + FB_MAX_PATH], root[PATH_MAX], target[PATH_MAX];
    const char *folder = files_find_folder(files, target);
    if (!folder || !realpath(folder, root))
        return -1;
    stpcpy(stpcpy(name, root), path);
    if (!realpath(name, target))
        return -1;
    errno = EXDEV;
    if (!fbi_path_is_under(target, root))
        return -1;

    /* By now `root` could be another folder's name. */
    const char *relative = target + strlen(root);
    relative += *relative == '/';
    return openat(files->folder_fd, *relative ? relative : ".", OPEN_FLAGS);
}

/* A message that begins with the folder's name blames the wrong file if that leads elsewhere. */
static NEVER_INLINE void name_real_file(const struct file_source *files, struct fb_error *error)
{
    char moved[PATH_MAX];
    size_t length = strlen(files->folder);
    const char *folder = files_find_folder(files, moved);
    if (folder == files->folder || strncmp(error->message, files->folder, length) != 0 ||
        error->message[length] != '/')
        return;
    struct fb_error cause = *error;
    if (folder)
        fb_fail(error, cause.status,
                "%s%s (%s led to this folder at the start, and following it needs a restart)",
                folder, cause.message + length, files->folder);
    else
        fb_fail(error, cause.status,
                "the folder that %s led to at the start is gone, and following it needs a restart",
                files->folder);
}

void fbi_files_name_map(const struct file_source *files, const char *path, char name[PATH_MAX])
{
    stpcpy(stpcpy(name, files->folder), path);
}

static int open_map(const struct file_source *files, const char *path, const char *name,
                    struct fb_error *error)
{
    const char *relative = path[1] ? path + 1 : ".";
    if (is_excluded(files, files->folder_fd, relative)) {
        fbi_fail_store_file(error, name);
        return -1;
    }
    int file = open_beneath(files->folder_fd, relative, OPEN_FLAGS);

    /* An old kernel lacks openat2(), which also refuses an absolute link that stays within the
     * folder. */
    if (file < 0 && errno != ENOENT)
        file = open_within(files, path);
    if (file < 0 && errno == EXDEV) {
        fb_fail(error, FB_INVALID, "%s: a symbolic link leads out of the world folder", name);
        return -1;
    }
    return regular(files, file, name, error);
}

int fbi_files_open_map(const struct file_source *files, const char *path, char name[PATH_MAX],
                       struct fb_error *error)
{
    fbi_files_name_map(files, path, name);
    int file = open_map(files, path, name, error);
    if (file < 0)
        name_real_file(files, error);
    return file;
}

static NEVER_INLINE int open_quietly(const struct file_source *files, const char *path)
{
    char name[PATH_MAX];
    return fbi_files_open_map(files, path, name, &(struct fb_error){0});
}

/* Closing a descriptor that has O_PATH drops no lock, so even a store's file may be opened so. */
bool fbi_files_stat_map(const struct file_source *files, const char *path, struct stat *status)
{
    int file = open_beneath(files->folder_fd, path + 1, O_PATH | O_CLOEXEC);
    if (file < 0 && (file = open_quietly(files, path)) < 0)
        return false;
    bool ok = fstat(file, status) == 0 && S_ISREG(status->st_mode);
    close(file);
    return ok;
}

int fbi_files_open(const struct file_source *files, const char *name, struct fb_error *error)
{
    if (!is_excluded(files, AT_FDCWD, name))
        return regular(files, open(name, OPEN_FLAGS), name, error);
    fbi_fail_store_file(error, name);
    return -1;
}

static bool has_file(const struct source *source, const char *path)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    struct stat status;
    return fstatat(files->folder_fd, path + 1, &status, 0) == 0 && S_ISREG(status.st_mode);
}

struct map *fbi_files_read_map(const struct source *source, const struct map_request *request,
                               char name[PATH_MAX], const struct read_context *context)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    int file = fbi_files_open_map(files, request->original, name, context->error);
    if (file < 0)
        return NULL;
    profile_enter(context->profile, FB_PHASE_PARSE);
    struct map *map = fbi_read_map(context, request->path, file);
    profile_enter(context->profile, FB_PHASE_OPEN);
    close(file);
    if (!map)
        name_real_file(files, context->error);
    return map;
}

struct map *fbi_files_read_header(const struct file_source *files, const char *path,
                                  const struct read_context *context)
{
    char name[PATH_MAX];
    int file = fbi_files_open_map(files, path, name, context->error);
    if (file < 0)
        return NULL;
    struct read_context named = *context;
    named.name = name;
    struct builder builder;
    fbi_builder_begin(&builder, &context->origin, NULL);
    fbi_lines_from_file(&context->reader->lines, name, file, context->error);
    bool ok = fbi_read_header(&named, path, &builder);
    fbi_reader_finish(context->reader);
    fbi_builder_end(&builder);
    close(file);
    if (ok)
        return builder.map;
    name_real_file(files, context->error);
    fbi_map_free(builder.map);
    return NULL;
}

void fbi_files_init(struct file_source *files)
{
    *files = (struct file_source){.source = {has_file, fbi_files_read_map}, .folder_fd = -1};
}

/* -------------------------------------------------------------------------------------------------
 * Listing the map files in a folder. */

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
    const char *root = files_find_folder(&folder->files, moved);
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

/* -------------------------------------------------------------------------------------------------
 * A map's first state, whichever kind of map it is. */

uint64_t fbi_map_seed(uint64_t store_seed, const char *path, int64_t resets)
{
    uint64_t count = htole64((uint64_t)resets);
    return XXH3_64bits_withSeed(&count, sizeof count,
                                XXH3_64bits_withSeed(path, strlen(path), store_seed));
}

static struct map *make_level(const struct fb_folder *folder, const struct map_request *request,
                              char name[PATH_MAX], const struct read_context *context)
{
    const struct source *source = fbi_folder_source(folder, request->path);
    if (source != &folder->files.source)
        return source->make(source, request, name, context);
    stpcpy(name, request->path);
    return fbi_dungeon_make(&folder->files, request->path, request->seed, request->parameters,
                            context);
}

/* The path of the map that `path` is a private copy of, or NULL if it is none. */
static const char *original_of(const struct fb_folder *folder, const char *path)
{
    const char *original = fb_path_split_private(path, NULL);
    const struct source *source = original ? fbi_folder_source(folder, path) : NULL;
    return source && !source->has(source, path) ? original : NULL;
}

/* Nothing asks who may cross a tile edge, so only an owner's own copies may link to each other. */
static void cut_links_to_others(const struct fb_folder *folder, struct fb_map *map)
{
    for (int edge = 0; edge < FB_EDGES; edge++) {
        const char *link = map->tiles[edge], *original = link ? original_of(folder, link) : NULL;
        if (original && strncmp(map->path, link, (size_t)(original - link) + 1) != 0)
            map->tiles[edge] = NULL;
    }
}

struct map *fbi_make_map(const struct fb_folder *folder, struct map_request request,
                         char name[PATH_MAX], const struct read_context *context)
{
    const char *original = request.parameters ? NULL : original_of(folder, request.path);
    request.original = original ? original : request.path;
    const struct source *source = fbi_folder_source(folder, request.original);
    struct map *map = request.parameters ? make_level(folder, &request, name, context)
                                         : source->make(source, &request, name, context);
    if (!map)
        return NULL;
    if (request.parameters || original) {
        map->lifetime = original ? FB_LIFETIME_PRIVATE : FB_LIFETIME_LEVEL;
        map->reset_group = (struct span){0};
    }
    cut_links_to_others(folder, &map->public);
    return map;
}
