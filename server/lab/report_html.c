#include "server/lab/report_html.h"

#include "common/base/util.h"
#include "server/base/embed.h"
#include "server/base/system.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

EMBED(report_html, "server/lab/report_html/report.html");
EMBED(report_style, "server/lab/report_html/report.css");
EMBED(report_charts, "server/lab/report_html/charts.js");
EMBED(report_script, "server/lab/report_html/report.js");

/* A `<` can only be within a string, where its escape means the same and cannot end the script
 * element that holds the data. */
static int append_escaped(const char *text, size_t size, void *buffer)
{
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fb_buffer_puts(buffer, "\\u003c");
        else
            fb_buffer_append(buffer, &text[i], 1);
    }
    return 0;
}

/* Appends the template up to `slot`, and moves `*rest` past that. */
static void advance_to(const char *slot, const char **rest, struct fb_buffer *page)
{
    const char *found = strstr(*rest, slot);
    fb_buffer_append(page, *rest, (size_t)(found - *rest));
    *rest = found + strlen(slot);
}

/* The page has one script, made of the two modules, so the second must not import the first. */
static const char *after_import(const char *script)
{
    static const char end[] = "from \"./charts.js\";";
    return strstr(script, end) + strlen(end);
}

static bool render(const json_t *report, struct fb_buffer *page)
{
    const char *rest = report_html;
    advance_to("{{style}}", &rest, page);
    fb_buffer_puts(page, report_style);
    advance_to("{{data}}", &rest, page);
    int status = json_dump_callback(report, append_escaped, page, JSON_REAL_PRECISION(9));
    advance_to("{{script}}", &rest, page);
    fb_buffer_puts(page, report_charts);
    fb_buffer_puts(page, after_import(report_script));
    fb_buffer_puts(page, rest);
    return status == 0 && !page->failed;
}

/* The draft is beside the page, since a rename cannot cross file systems. Returns -1 on failure. */
static int open_draft(const char *path, char draft[PATH_MAX], struct fb_error *error)
{
    /* Renaming over a device such as /dev/null would replace it. */
    struct stat status;
    if (!*path || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        fb_fail(error, FB_INVALID, "%s: it is not a regular file", path);
        return -1;
    }
    if (snprintf(draft, PATH_MAX, "%s.%d.draft", path, (int)getpid()) >= PATH_MAX) {
        fb_fail(error, FB_INVALID, "the name of the page is too long");
        return -1;
    }
    int file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        fb_fail_errno(error, path);
    return file;
}

bool report_html_check_destination(const char *path, struct fb_error *error)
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

bool report_html_write(const json_t *report, const char *path, struct fb_error *error)
{
    char draft[PATH_MAX];
    int file = open_draft(path, draft, error);
    if (file < 0)
        return false;
    struct fb_buffer page = {0};
    bool ok = (render(report, &page) || fb_fail_memory(error)) &&
              ((system_write_all(file, page.data, page.length) && fsync(file) == 0 &&
                rename(draft, path) == 0) ||
               fb_fail_errno(error, path));
    close(file);
    if (!ok)
        unlink(draft);
    fb_buffer_free(&page);
    return ok;
}
