#include "server/cli/line_finder.h"

#include <firebreak/map.h>

#include "common/base/file.h"

#include <string.h>

#define BLANKS " \t\r"

static void read_lines(struct line_finder *finder, const char *file)
{
    line_finder_free(finder);
    fb_buffer_puts(&finder->file, file);
    struct fb_error ignored;
    if (!fbi_read_file(file, &finder->text, FB_MAX_FILE_SIZE, &ignored))
        return;
    for (char *rest = finder->text.data; rest;)
        array_push(&finder->lines, strsep(&rest, "\n"));
}

/* What follows `word` and any blanks around it, or NULL if `text` does not begin so. */
static const char *after(const char *text, const char *word)
{
    text += strspn(text, BLANKS);
    if (strncasecmp(text, word, strlen(word)) != 0)
        return NULL;
    text += strlen(word);
    return text + strspn(text, BLANKS);
}

struct fb_file_line line_finder_find(struct line_finder *finder, struct fb_file_line start,
                                     const char *key, const char *value)
{
    if (strcmp(fb_buffer_text(&finder->file), start.file) != 0)
        read_lines(finder, start.file);
    for (unsigned i = start.line; i < finder->lines.count; i++) {
        const char *rest = after(finder->lines.items[i], key);
        if (rest && (rest = after(rest, value)) && !*rest)
            return (struct fb_file_line){start.file, i + 1};
    }
    return start;
}

/* Whether the lines from the one at `index` begin with the same words as those of `message`. */
static bool has_text_at(const struct line_finder *finder, size_t index, const char *message)
{
    for (; *message && index < finder->lines.count; index++) {
        const char *line = finder->lines.items[index];
        message += strspn(message, BLANKS);
        if (strncmp(line + strspn(line, BLANKS), message, strcspn(message, BLANKS "\n")) != 0)
            return false;
        message = strchrnul(message, '\n');
        message += *message == '\n';
    }
    return !*message;
}

/* Something in the object's inventory may have a `msg` that comes first. */
struct fb_file_line line_finder_find_message(struct line_finder *finder, struct fb_file_line start,
                                             const char *message)
{
    for (struct fb_file_line from = start, found;; from = found) {
        found = line_finder_find(finder, from, "msg", "");
        if (found.line == from.line)
            return start;
        if (has_text_at(finder, found.line, message))
            return found;
    }
}

void line_finder_free(struct line_finder *finder)
{
    fb_buffer_free(&finder->file);
    fb_buffer_free(&finder->text);
    array_free(&finder->lines);
}
