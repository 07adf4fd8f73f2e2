#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool fbi_read_all(int file, struct fb_buffer *out, size_t limit)
{
    char chunk[4096];
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(file, chunk, sizeof chunk))) > 0) {
        fb_buffer_append(out, chunk, (size_t)got);
        if (out->failed || out->length > limit) {
            errno = out->failed ? ENOMEM : EFBIG;
            return false;
        }
    }
    return got == 0;
}

bool fbi_read_file(const char *path, struct fb_buffer *out, size_t limit, struct fb_error *error)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (file >= 0 && fbi_read_all(file, out, limit)) || fb_fail_errno(error, path);
    if (file >= 0)
        close(file);
    return ok;
}

const char *fbi_folder_of(const char *path, char folder[PATH_MAX])
{
    snprintf(folder, PATH_MAX, "%s", path);
    const char *found = dirname(folder);
    return memmove(folder, found, strlen(found) + 1);
}

char *fbi_absolute_path(const char *path)
{
    char *here = path[0] == '/' ? strdup("") : getcwd(NULL, 0), *whole = NULL;
    if (here && asprintf(&whole, "%s%s%s", here, *here ? "/" : "", path) < 0)
        whole = NULL;
    free(here);
    for (size_t length = whole ? strlen(whole) : 0; length > 1 && whole[length - 1] == '/';)
        whole[--length] = '\0';
    return whole;
}
