/* store_files.h - telling the store's files from all others, under any name or link. Any thread.
 *
 * SQLite guards its files with POSIX locks, and a process loses those when it closes any descriptor
 * of the file. The next program to use the store would then believe that it is the only user, and
 * delete the write-ahead log. So code that opens a file by a name from outside first checks here
 * that the file is not the store's. */
#ifndef COMMON_BASE_STORE_FILES_H
#define COMMON_BASE_STORE_FILES_H

#include <firebreak/error.h>

#include <limits.h>
#include <sys/stat.h>

#define STORE_FILE_NAME "firebreak.db"

/* firebreak.db, and its -wal and -shm. */
enum store_part { STORE_DATABASE, STORE_LOG, STORE_INDEX, STORE_PARTS };

/* A part that is missing is all zeroes. */
struct store_files {
    struct stat parts[STORE_PARTS];
};

struct store_part_name {
    char text[PATH_MAX + 8];
};

struct store_part_name fbi_store_part_name(const char *database, enum store_part part);

/* Sets `database` to the path of the database in the folder `state`. A symbolic link is replaced by
 * its target, because SQLite keeps the -wal and -shm beside the target. */
void fbi_store_locate(const char *state, char database[PATH_MAX]);

/* These read the status of each of a store's files. `database` is relative to the descriptor
 * `folder`, which may be AT_FDCWD, and `state` is a state folder. */
struct store_files fbi_store_files_at(int folder, const char *database);
struct store_files fbi_store_files_in(const char *state);

bool fbi_store_files_include(const struct store_files *files, const struct stat *file);

/* Fails with FB_INVALID if `path` leads to one of the files of the store in `state`. */
bool fbi_check_outside_store(const char *state, const char *path, struct fb_error *error);

/* Fails with the message that `path` is one of the store's files. */
bool fbi_fail_store_file(struct fb_error *error, const char *path);

static inline bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_ino != 0 && a->st_ino == b->st_ino && a->st_dev == b->st_dev;
}

/* Follows links. It is false if `path` is NULL, or names nothing. */
static inline bool leads_to_file(const char *path, const struct stat *file)
{
    struct stat named;
    return path && stat(path, &named) == 0 && is_same_file(&named, file);
}

#endif
