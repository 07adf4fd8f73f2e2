#include "server/lab/store_copy.h"

#include <firebreak/store.h>

#include "common/base/store_files.h"
#include "common/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

static bool copy_part(const char *from, const char *to, enum store_part part,
                      struct fb_error *error)
{
    struct store_part_name source = fbi_store_part_name(from, part);
    struct store_part_name copy = fbi_store_part_name(to, part);
    int in = open(source.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (in < 0)
        return (part == STORE_LOG && errno == ENOENT) || fb_fail_errno(error, source.text);
    int out = open(copy.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, 64 * MIB);
    bool ok = sent == 0 || fb_fail_errno(error, copy.text);
    if (out >= 0)
        close(out);
    close(in);
    return ok;
}

/* SQLite makes files beside a store even to read it. So unless a server has made those already, the
 * bytes are copied, under a lock that keeps one from starting. */
bool store_copy(const char *from, const char *to, struct fb_error *error)
{
    if (mkdir(to, 0700) != 0)
        return fb_fail_errno(error, to);
    if (fbi_store_files_in(from).parts[STORE_DATABASE].st_ino == 0)
        return fb_fail(error, FB_NOT_FOUND,
                       "there is no %s/" STORE_FILE_NAME
                       "; `firebreak import` makes one from a Crossfire server's state",
                       from);
    int lock = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock < 0)
        return fb_fail_errno(error, from);
    char source[PATH_MAX], copy[PATH_MAX];
    fbi_store_locate(from, source);
    fbi_store_locate(to, copy);
    bool ok = flock(lock, LOCK_SH | LOCK_NB) == 0
                  ? copy_part(source, copy, STORE_DATABASE, error) &&
                        copy_part(source, copy, STORE_LOG, error)
                  : fb_store_backup(from, copy, error);
    close(lock);
    return ok;
}
