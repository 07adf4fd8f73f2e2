/* Copying a store while a server may be writing to it. */
#include <firebreak/store.h>

#include "common/store/connection.h"
#include "common/store/draft.h"
#include "common/store/salvage.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A store in use keeps a log, and a backup does not. */
static bool may_replace(const char *file, struct fb_error *error)
{
    int existing = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (existing < 0)
        return !fb_fail_errno(error, file) && error->status == FB_NOT_FOUND;

    char header[HEADER_SIZE];
    struct stat status;
    bool is_regular = fstat(existing, &status) == 0 && S_ISREG(status.st_mode);
    bool ok = is_regular &&
              (status.st_size == 0 || (read(existing, header, sizeof header) == sizeof header &&
                                       header[LOG_VERSION_AT] == NO_LOG &&
                                       memcmp(header + APPLICATION_AT, "FrBk", 4) == 0));
    close(existing);
    return ok ||
           fb_fail(error, FB_IO, "%s: it exists and is not a backup, so it is left alone", file);
}

static bool back_up(struct store *store, const char *file, struct fb_error *error)
{
    struct draft draft;
    bool ok = fbi_draft_write(&draft, store, file, error) && fbi_draft_publish(&draft, error);
    fbi_draft_close(&draft);
    return ok;
}

bool fb_store_backup(const char *state, const char *file, struct fb_error *error)
{
    /* A good backup must not be replaced by a copy of a damaged store. */
    struct store *store = fbi_store_open_reader(state, error);
    bool ok = store && fbi_check_outside_store(state, file, error) && may_replace(file, error) &&
              fbi_store_check(store, NULL, error) && back_up(store, file, error);
    fbi_store_close(store);
    return ok;
}
