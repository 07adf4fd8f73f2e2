/* Putting a backup in the place of a store. */
#include <firebreak/store.h>

#include "common/store/connection.h"
#include "common/store/draft.h"
#include "common/store/salvage.h"
#include "common/store/state.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static struct store *open_backup(const char *file, const struct fb_warning_sink *findings,
                                 struct fb_store_census *census, struct fb_error *error)
{
    struct store *backup = fbi_store_connect(file, false, error);
    if (backup && fbi_store_verify(backup, NULL, findings, census, error) &&
        (census->damaged == 0 || fb_fail(error, FB_DAMAGED, "%s: it is damaged", file)))
        return backup;
    fbi_store_close(backup);
    return NULL;
}

/* The server's user is the folder's owner, unless that is root and the old store is another's. */
static bool give_to_server(const struct draft *draft, int lock, struct fb_error *error)
{
    struct stat folder, entry, old;
    if (fstat(lock, &folder) != 0)
        return fb_fail_errno(error, draft->file);
    bool has_old = fstatat(lock, STORE_FILE_NAME, &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
                   stat(draft->file, &old) == 0;

    /* That user must not be able to have root replace any file by linking to it. */
    if (has_old && S_ISLNK(entry.st_mode) && entry.st_uid != geteuid() &&
        entry.st_uid != old.st_uid)
        return fb_fail(error, FB_IO, "%s: it has another owner than the link that leads to it",
                       draft->file);
    const struct stat *model = folder.st_uid == 0 && has_old ? &old : &folder;
    return geteuid() != 0 || fchown(draft->descriptor, model->st_uid, model->st_gid) == 0 ||
           fb_fail_errno(error, draft->file);
}

/* With its log merged the old store is one file, so a crash at any later step leaves it or the new
 * one whole. A store that is damaged or foreign is left as it is. */
static void merge_old_log(const char *database)
{
    struct fb_error ignored;
    if (fbi_store_files_at(AT_FDCWD, database).parts[STORE_LOG].st_size == 0)
        return;
    struct store *old = fbi_store_connect(database, false, &ignored);
    if (old && fbi_store_check(old, NULL, &ignored))
        fbi_store_merge_log(old);
    fbi_store_close(old);
}

/* Once the draft is in place, `kept` is the old database's only name. There may have been none. */
static bool displace(const struct draft *draft, const char *kept)
{
    return rename(kept, draft->file) == 0 || (errno == ENOENT && unlink(draft->file) == 0);
}

static bool swap_in(struct draft *draft, struct fb_store_restoration *result,
                    struct fb_error *error)
{
    merge_old_log(draft->file);
    if (!fbi_state_keep_aside(draft->file, "replaced", result->kept, error))
        return false;
    unlink(fbi_store_part_name(draft->file, STORE_INDEX).text);
    if (fbi_draft_publish(draft, error))
        return true;
    if (!draft->is_in_place || displace(draft, result->kept)) {
        fbi_state_take_back(draft->file, result->kept);
        return false;
    }
    struct fb_error cause = *error;
    return fb_fail(error, FB_IO, "%s; the backup's copy is left as %s%s%s", cause.message,
                   draft->file, *result->kept ? ", and the old store as " : "", result->kept);
}

static bool install(struct store *backup, const char *state, struct fb_store_restoration *result,
                    struct fb_error *error)
{
    int lock = fbi_state_lock(state, geteuid() == 0 ? OWNER_OF_PARENT : OWNER_THIS_USER, error);
    if (lock < 0)
        return false;
    char database[PATH_MAX];
    fbi_store_locate(state, database);
    struct draft draft;
    bool ok = fbi_draft_write(&draft, backup, database, error) &&
              give_to_server(&draft, lock, error) && swap_in(&draft, result, error);
    fbi_draft_close(&draft);
    close(lock);
    return ok;
}

bool fb_store_restore(const char *state, const char *file, const struct fb_warning_sink *findings,
                      struct fb_store_restoration *result, struct fb_error *error)
{
    _Static_assert(sizeof result->kept >= PATH_MAX, "it holds any path");
    *result = (struct fb_store_restoration){0};
    struct store *backup = fbi_check_outside_store(state, file, error)
                               ? open_backup(file, findings, &result->census, error)
                               : NULL;
    bool ok = backup && install(backup, state, result, error);
    fbi_store_close(backup);
    return ok;
}
