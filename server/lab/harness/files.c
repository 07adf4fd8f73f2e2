/* The text files that users give the lab, and those that it writes for them. */
#include "server/lab/harness/harness.h"

#include "common/base/file.h"
#include "common/base/util.h"
#include "server/base/system.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

bool input_read(const char *path, struct fb_buffer *text, struct fb_error *error)
{
    /* This gives even an empty file its `data`. */
    fb_buffer_puts(text, " ");
    fb_buffer_truncate(text, 0);
    if (!fbi_read_file(path, text, 2048 * MIB, error)) {
        error->status = FB_INVALID;
        return false;
    }
    if (!text->data)
        return fb_fail_memory(error);

    /* A power cut can leave NULs at the end of a file that was being written. */
    while (text->length > 0 && !text->data[text->length - 1])
        fb_buffer_truncate(text, text->length - 1);
    if (strlen(text->data) != text->length) {
        size_t line = 1;
        for (const char *at = text->data; (at = strchr(at, '\n')); at++)
            line++;
        return fb_fail(error, FB_INVALID,
                       "%s:%zu: it has NUL bytes, as UTF-16 and compressed files do; save it as "
                       "UTF-8 text",
                       path, line);
    }
    if (strncmp(text->data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        fb_buffer_consume(text, strlen(BYTE_ORDER_MARK));
    return true;
}

char *input_next_line(char **text)
{
    char *line = *text, *end = line + strcspn(line, "\r\n");
    if (!*line)
        return NULL;
    *text = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    *end = '\0';
    return line;
}

/* Opens the temporary file that will be renamed to `path`. It is in the same folder, since a rename
 * cannot cross file systems. Returns -1 on failure. */
static int open_draft(const char *path, char draft[PATH_MAX], struct fb_error *error)
{
    /* Renaming over a device such as /dev/null would replace it. */
    struct stat status;
    if (!*path || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        fb_fail(error, FB_INVALID, "%s: it is not a regular file", path);
        return -1;
    }
    if (strcmp(path, "-") == 0) {
        fb_fail(error, FB_INVALID, "`-` is not taken for standard output; name a file");
        return -1;
    }
    if (snprintf(draft, PATH_MAX, "%s.%d.draft", path, (int)getpid()) >= PATH_MAX) {
        fb_fail(error, FB_INVALID, "the name of the file is too long");
        return -1;
    }
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        fb_fail_errno(error, path);
    return file;
}

bool output_check(const char *path, struct fb_error *error)
{
    char draft[PATH_MAX];
    int file = open_draft(path, draft, error);
    if (file < 0) {
        error->status = FB_INVALID;
        return false;
    }
    close(file);
    unlink(draft);
    return true;
}

bool output_write(const char *path, const struct fb_buffer *text, struct fb_error *error)
{
    char draft[PATH_MAX], target[PATH_MAX];
    if (text->failed)
        return fb_fail_memory(error);

    /* A link stays, and the file that it leads to is replaced. */
    if (realpath(path, target))
        path = target;
    int file = open_draft(path, draft, error);
    if (file < 0)
        return false;
    bool ok = (system_write_all(file, text->data, text->length) && fsync(file) == 0 &&
               rename(draft, path) == 0) ||
              fb_fail_errno(error, path);
    close(file);
    if (!ok)
        unlink(draft);
    return ok;
}
