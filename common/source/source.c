/* Making a map's first state. fbi_make_map(), at the end, picks the source by the map's path and
 * calls its `make`. For a published map that is fbi_files_read_map(), which parses the file. If the
 * folder has a cache it is cache.c's function, which tries a compiled copy first. */
#include "common/source/source.h"

#include "common/base/containers.h"
#include "common/base/file.h"
#include "common/base/hash.h"
#include "common/format/reader.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* -------------------------------------------------------------------------------------------------
 * Opening a file safely: never a store's file, and for a map never one outside the folder. */

/* Without O_NONBLOCK, opening a FIFO would hang a worker for good. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

static bool is_excluded(const struct file_source *files, int folder, const char *relative)
{
    struct stat status;
    return fstatat(folder, relative, &status, 0) == 0 &&
           fbi_exclusions_include(files->exclusions, &status);
}

/* Passes `file` through if it is open on a regular file. Otherwise closes it and returns -1. */
static int keep_if_regular(const struct file_source *files, int file, const char *name,
                           struct fb_error *error)
{
    struct stat status;
    bool is_open = file >= 0 && fstat(file, &status) == 0;

    /* The name was changed to lead to a store's file after is_excluded() checked it. Closing the
     * descriptor would drop the store's locks, so it is leaked on purpose. */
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

/* Opens a path one name at a time. It follows no symbolic link and no "..", so it cannot leave the
 * folder. If `flags` has O_PATH and the last name is a link, it opens the link itself. */
static NEVER_INLINE int open_without_links(int folder, const char *relative, int flags)
{
    char names[PATH_MAX], *rest = names;
    stpcpy(names, relative);
    int file = folder;
    while (rest && file >= 0) {
        const char *name = strsep(&rest, "/");
        int parent = file;
        errno = EXDEV;
        file = strcmp(name, "..") == 0
                   ? -1
                   : openat(parent, name,
                            O_NOFOLLOW | (rest ? O_PATH | O_DIRECTORY | O_CLOEXEC : flags));
        if (parent != folder)
            close(parent);
    }
    return file;
}

/* Old kernels lack openat2(), and the seccomp filters of containers and of systemd's DynamicUser
 * refuse it. */
static int open_beneath(int folder, const char *relative, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_BENEATH};
    int file = (int)syscall(SYS_openat2, folder, relative, &how, sizeof how);
    if (file < 0 && (errno == ENOSYS || errno == EPERM))
        return open_without_links(folder, relative, flags);
    return file;
}

static bool leads_to_folder(const struct file_source *files, const char *path)
{
    struct stat held;
    return fstat(files->folder_fd, &held) == 0 && leads_to_file(path, &held);
}

const char *fbi_files_find_folder(const struct file_source *files, char moved[PATH_MAX])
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

/* Opens a map's file by resolving its symbolic links here, which is slow. Fails with EXDEV if one
 * leads out of the folder. */
static NEVER_INLINE int open_within(const struct file_source *files, const char *path)
{
    char name[PATH_MAX + FB_MAX_PATH], root[PATH_MAX], target[PATH_MAX];
    const char *folder = fbi_files_find_folder(files, target);
    if (!folder || !realpath(folder, root))
        return -1;
    stpcpy(stpcpy(name, root), path);
    if (!realpath(name, target))
        return -1;
    errno = EXDEV;
    if (!fbi_path_is_under(target, root))
        return -1;

    /* The file is opened through the folder's descriptor, because `root` may have been renamed
     * since. */
    const char *relative = target + strlen(root);
    relative += *relative == '/';
    return open_without_links(files->folder_fd, *relative ? relative : ".", OPEN_FLAGS);
}

/* Corrects an error that names a file by the folder's original name, if that name now leads
 * elsewhere. The message would otherwise blame the wrong file. */
static NEVER_INLINE void name_real_file(const struct file_source *files, struct fb_error *error)
{
    char moved[PATH_MAX];
    size_t length = strlen(files->folder);
    const char *folder = fbi_files_find_folder(files, moved);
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

    /* open_beneath() may refuse a link that stays within the folder. So any failure but a missing
     * file is tried again the slow way. */
    if (file < 0 && errno != ENOENT)
        file = open_within(files, path);
    if (file < 0 && errno == EXDEV) {
        fb_fail(error, FB_INVALID, "%s: a symbolic link leads out of the world folder", name);
        return -1;
    }
    return keep_if_regular(files, file, name, error);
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

/* Closes `file`, which may be -1, and says whether it was open on a regular file. */
static bool stat_and_close(int file, struct stat *status)
{
    if (file < 0)
        return false;
    bool ok = fstat(file, status) == 0 && S_ISREG(status->st_mode);
    close(file);
    return ok;
}

/* The first try skips the check for a store's file, because closing a descriptor that has O_PATH
 * drops no lock. */
bool fbi_files_stat_map(const struct file_source *files, const char *path, struct stat *status)
{
    return stat_and_close(open_beneath(files->folder_fd, path + 1, O_PATH | O_CLOEXEC), status) ||
           stat_and_close(open_quietly(files, path), status);
}

int fbi_files_open(const struct file_source *files, const char *name, struct fb_error *error)
{
    if (!is_excluded(files, AT_FDCWD, name))
        return keep_if_regular(files, open(name, OPEN_FLAGS), name, error);
    fbi_fail_store_file(error, name);
    return -1;
}

/* -------------------------------------------------------------------------------------------------
 * The source of published maps. */

static bool has_file(const struct source *source, const char *path)
{
    const struct file_source *files = CONTAINER_OF(source, struct file_source, source);
    struct stat status;
    return fstatat(files->folder_fd, path + 1, &status, 0) == 0 && S_ISREG(status.st_mode);
}

struct map *fbi_files_parse_map(const struct file_source *files, const struct map_request *request,
                                char name[PATH_MAX], const struct read_context *context,
                                map_parser *parse)
{
    int file = fbi_files_open_map(files, request->original, name, context->error);
    if (file < 0)
        return NULL;
    profile_enter(context->profile, FB_PHASE_PARSE);
    struct map *map =
        parse ? parse(files, request, file, context) : fbi_read_map(context, request->path, file);
    profile_enter(context->profile, FB_PHASE_OPEN);
    close(file);
    if (!map)
        name_real_file(files, context->error);
    return map;
}

struct map *fbi_files_read_map(const struct source *source, const struct map_request *request,
                               char name[PATH_MAX], const struct read_context *context)
{
    return fbi_files_parse_map(CONTAINER_OF(source, struct file_source, source), request, name,
                               context, NULL);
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
 * Choosing a map's source. */

const struct source *fbi_folder_source(const struct fb_folder *folder, const char *path)
{
    const struct host_source *best = NULL, *added;
    LL_FOREACH (folder->added, added)
        if (fbi_path_is_under(path, added->prefix) &&
            (!best || fbi_path_is_under(added->prefix, best->prefix)))
            best = added;
    return best ? &best->source : &folder->files.source;
}

bool fb_folder_has(const struct fb_folder *folder, const char *map_path)
{
    char path[FB_MAX_PATH];
    if (!fb_path_resolve("/", map_path, path))
        return false;
    const struct source *source = fbi_folder_source(folder, path);
    if (source->has(source, path))
        return true;
    const char *original = fb_path_split_private(path, NULL);
    source = original ? fbi_folder_source(folder, original) : NULL;
    return source && source->has(source, original);
}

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

/* The path of the map that `path` is a private copy of, or NULL if `path` is not a private copy. */
static const char *original_of(const struct fb_folder *folder, const char *path)
{
    const char *original = fb_path_split_private(path, NULL);
    const struct source *source = original ? fbi_folder_source(folder, path) : NULL;
    return source && !source->has(source, path) ? original : NULL;
}

/* Removes tile links that lead to a private copy, unless this map is a copy with the same owner.
 * Anyone may walk across a tile edge, so such a link would let strangers in. */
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
