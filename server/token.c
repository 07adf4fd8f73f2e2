#include "server/token.h"

#include "common/base/file.h"
#include "common/base/store_files.h"
#include "server/base/system.h"

#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static bool make_token(const char *path, char token[TOKEN_SIZE], struct fb_error *error)
{
    unsigned char bytes[16];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return fb_fail_errno(error, "getrandom");
    sodium_bin2hex(token, TOKEN_SIZE, bytes, sizeof bytes);

    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return fb_fail_errno(error, path);
    bool ok = (fchmod(file, 0600) == 0 && dprintf(file, "%s\n", token) > 0 && fsync(file) == 0) ||
              fb_fail_errno(error, path);
    close(file);
    if (ok && fbi_sync_folder_of(path, error))
        return true;

    /* The next start would take a part of a token, or one that may not last, for a good one. */
    unlink(path);
    return false;
}

bool token_load(const char *state, char token[TOKEN_SIZE], struct fb_error *error)
{
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s/operator.token", state);
    if (!fbi_check_outside_store(state, path, error))
        return false;
    struct fb_buffer contents = {0};
    bool readable =
        fbi_read_file(path, &contents, TOKEN_SIZE - 1, error) || error->status == FB_NOT_FOUND;

    const char *text = fb_buffer_text(&contents);
    text += strspn(text, " \t\r\n");
    size_t length = strcspn(text, "\r\n");
    while (length > 0 && strchr(" \t", text[length - 1]))
        length--;
    snprintf(token, TOKEN_SIZE, "%.*s", (int)length, text);
    fb_buffer_free(&contents);
    return readable && (length > 0 || make_token(path, token, error));
}
