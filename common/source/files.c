#include "common/source/files.h"

#include "common/format/read_header.h"
#include "common/format/reader.h"
#include "common/map/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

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

static int open_beneath(int folder UNUSED, const char *relative UNUSED, uint64_t flags UNUSED)
{
#ifdef __SANITIZE_THREAD__
    /* TSan sees neither this call nor libuv's way of closing, so it would take the file for the
     * socket that last had its number, and report a race. */
    errno = ENOSYS;
    return -1;
#else
    struct open_how how = {.flags = flags, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, folder, relative, &how, sizeof how);
#endif
}

/* The slow way to make sure that no symbolic link leads out of the folder. */
static bool is_within(const struct file_source *files, const char *name)
{
    char root[PATH_MAX], target[PATH_MAX];
    if (!realpath(files->folder, root) || !realpath(name, target))
        return false;
    errno = EXDEV;
    return fbi_path_is_under(target, root);
}

void fbi_files_name_map(const struct file_source *files, const char *path, char name[PATH_MAX])
{
    stpcpy(stpcpy(name, files->folder), path);
}

int fbi_files_open_map(const struct file_source *files, const char *path, char name[PATH_MAX],
                       struct fb_error *error)
{
    fbi_files_name_map(files, path, name);
    const char *relative = path[1] ? path + 1 : ".";
    if (is_excluded(files, files->folder_fd, relative)) {
        fbi_fail_store_file(error, name);
        return -1;
    }
    int file = open_beneath(files->folder_fd, relative, OPEN_FLAGS);

    /* An old kernel lacks openat2(), which also refuses an absolute link that stays within the
     * folder. */
    if (file < 0 && errno != ENOENT && is_within(files, name))
        file = open(name, OPEN_FLAGS);
    if (file < 0 && errno == EXDEV) {
        fb_fail(error, FB_INVALID, "%s: a symbolic link leads out of the world folder", name);
        return -1;
    }
    return regular(files, file, name, error);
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
    fbi_map_free(builder.map);
    return NULL;
}

void fbi_files_init(struct file_source *files)
{
    *files = (struct file_source){.source = {has_file, fbi_files_read_map}, .folder_fd = -1};
}
