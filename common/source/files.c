#include "common/source/files.h"

#include "common/base/file.h"
#include "common/format/read_header.h"
#include "common/format/reader.h"
#include "common/map/path.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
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
    /* TSan does not see this call; fbi_open_at() tells what would follow. */
    errno = ENOSYS;
    return -1;
#else
    struct open_how how = {.flags = flags, .resolve = RESOLVE_BENEATH};
    return (int)syscall(SYS_openat2, folder, relative, &how, sizeof how);
#endif
}

static bool leads_to_folder(const struct file_source *files, const char *path)
{
    struct stat held, named;
    return fstat(files->folder_fd, &held) == 0 && stat(path, &named) == 0 &&
           is_same_file(&held, &named);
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

/* The slow way to make sure that no symbolic link leads out of the folder. */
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

    /* By now `root` could be another folder's name. */
    const char *relative = target + strlen(root);
    relative += *relative == '/';
    return fbi_open_at(files->folder_fd, *relative ? relative : ".", OPEN_FLAGS);
}

/* A message that begins with the folder's name blames the wrong file if that leads elsewhere. */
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
