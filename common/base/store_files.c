/* Recognising the store's files by device and inode. store_files.h says why that is needed. */
#include "common/base/store_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct store_part_name fbi_store_part_name(const char *database, enum store_part part)
{
    static const char *const suffixes[STORE_PARTS] = {"", "-wal", "-shm"};
    struct store_part_name name;
    snprintf(name.text, sizeof name.text, "%s%s", database, suffixes[part]);
    return name;
}

void fbi_store_locate(const char *state, char database[PATH_MAX])
{
    char target[PATH_MAX];
    struct stat status;
    snprintf(database, PATH_MAX, "%s/%s", state, STORE_FILE_NAME);
    if (lstat(database, &status) == 0 && S_ISLNK(status.st_mode) && realpath(database, target))
        memcpy(database, target, strlen(target) + 1);
}

struct store_files fbi_store_files_at(int folder, const char *database)
{
    struct store_files files;
    for (enum store_part part = 0; part < STORE_PARTS; part++)
        if (fstatat(folder, fbi_store_part_name(database, part).text, &files.parts[part], 0) != 0)
            files.parts[part] = (struct stat){0};
    return files;
}

struct store_files fbi_store_files_in(const char *state)
{
    char database[PATH_MAX];
    fbi_store_locate(state, database);
    return fbi_store_files_at(AT_FDCWD, database);
}

bool fbi_store_files_include(const struct store_files *files, const struct stat *file)
{
    for (enum store_part part = 0; part < STORE_PARTS; part++)
        if (is_same_file(&files->parts[part], file))
            return true;
    return false;
}

bool fbi_check_outside_store(const char *state, const char *path, struct fb_error *error)
{
    struct stat status;
    struct store_files files = fbi_store_files_in(state);
    return stat(path, &status) != 0 || !fbi_store_files_include(&files, &status) ||
           fbi_fail_store_file(error, path);
}

bool fbi_fail_store_file(struct fb_error *error, const char *path)
{
    return fb_fail(error, FB_INVALID, "%s: it is one of the store's files, so it is left alone",
                   path);
}
