#include "common/base/yaml_mistake.h"

#include "common/base/array.h"

#include <string.h>

/* A line that is neither blank nor a comment. */
struct line {
    const char *text; /* After the indentation, and without any comment. */
    size_t length;
    unsigned number, indent;
};

typedef ARRAY(struct line) line_array;

static void split(const char *text, line_array *lines)
{
    for (unsigned number = 1; *text; number++) {
        size_t indent = strspn(text, " "), length = strcspn(text += indent, "\r\n");
        struct line line = {text, length, number, (unsigned)indent};
        const char *comment = memmem(text, length, " #", 2);
        line.length = comment ? (size_t)(comment - text) : length;
        while (line.length > 0 && strchr(" \t", text[line.length - 1]))
            line.length--;
        if (line.length > 0 && text[0] != '#' && strncmp(text, "---", 3) != 0)
            array_push(lines, line);
        text += length;
        text += text[0] == '\r' && text[1] == '\n' ? 2 : *text != '\0';
    }
}

static size_t key_length(const struct line *line)
{
    return strspn(line->text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.");
}

static bool has_key(const struct line *line)
{
    const char *end = line->text + key_length(line);
    return end > line->text && end[0] == ':' && strchr(" \t\r\n", end[1]);
}

static bool opens_section(const struct line *line)
{
    return line->text[line->length - 1] == ':';
}

static bool explain_address(const char *name, const struct line *line, struct fb_error *error)
{
    const char *end = line->text + line->length;
    for (const char *at = line->text; (at = memchr(at, '[', (size_t)(end - at))); at++) {
        size_t host = strspn(at + 1, "0123456789abcdefABCDEF:.");
        const char *close = at + 1 + host;
        if (*close == '%')
            close += strcspn(close, "] \r\n");
        if (at == line->text || at[-1] != ' ' || !memchr(at + 1, ':', host) || *close != ']')
            continue;
        size_t port = close[1] == ':' ? strspn(close + 2, "0123456789") : 0;
        return !fb_fail(error, FB_INVALID,
                        "%s:%u: an IPv6 address needs quotes, or YAML takes it for a list: "
                        "write '%.*s:%.*s'",
                        name, line->number, (int)(close + 1 - at), at, port ? (int)port : 4,
                        port ? close + 2 : "PORT");
    }
    return false;
}

/* Such as `*:4000` or `%DATA%`. */
static bool explain_indicator(const char *name, const struct line *line, struct fb_error *error)
{
    const char *value = line->text + key_length(line) + 1;
    value += strspn(value, " \t");
    return *value && strchr("*%@`", *value) &&
           !fb_fail(error, FB_INVALID, "%s:%u: a value that begins with `%c` needs quotes in YAML",
                    name, line->number, *value);
}

static size_t count_indented(const line_array *lines, unsigned indent)
{
    size_t count = 0;
    for (size_t i = 0; i < lines->count; i++)
        count += lines->items[i].indent == indent;
    return count;
}

/* The first key of a section sets its indentation, so when that key is the one out of line, it is
 * the second that libyaml refuses. The rest of the file shows which was meant. */
static bool is_odd_one_out(const line_array *lines, const struct line *first,
                           const struct line *second)
{
    if (first->indent == 0 || (first > lines->items && first[-1].indent >= first->indent))
        return false;
    for (const struct line *between = first + 1; between < second; between++)
        if (between->indent == first->indent)
            return false;
    size_t like_first = count_indented(lines, first->indent);
    size_t like_second = count_indented(lines, second->indent);
    return first == lines->items || like_first < like_second ||
           (like_first == like_second && first->indent % 2 > second->indent % 2);
}

/* The key that `line` fails to line up with, or NULL if it does line up. */
static const struct line *find_sibling(const line_array *lines, const struct line *line)
{
    const struct line *sibling = line - 1;
    if (sibling->indent <= line->indent)
        return sibling->indent < line->indent && !opens_section(sibling) ? sibling : NULL;
    for (const struct line *above = sibling; above > lines->items;) {
        if ((--above)->indent < line->indent)
            break;
        if (above->indent == line->indent)
            return NULL;
        if (above->indent <= sibling->indent)
            sibling = above;
    }
    return sibling;
}

static bool explain(const char *name, const line_array *lines, const struct line *line,
                    struct fb_error *error)
{
    if (explain_address(name, line, error) ||
        (has_key(line) && explain_indicator(name, line, error)))
        return true;
    if (line == lines->items || !has_key(line))
        return false;

    const struct line *above = line - 1;
    if (key_length(above) > 0 && !has_key(above) && above->indent <= line->indent)
        return !fb_fail(error, FB_INVALID, "%s:%u: " EXPECTED_KEY_AND_VALUE, name, above->number);

    const struct line *sibling = find_sibling(lines, line);
    if (!sibling || !has_key(sibling))
        return false;
    const struct line *wrong = is_odd_one_out(lines, sibling, line) ? sibling : line;
    const struct line *right = wrong == line ? sibling : line;
    return !fb_fail(error, FB_INVALID,
                    "%s:%u: did not find expected key: the indentation is %u here but %u on line "
                    "%u, and the keys of a section must line up",
                    name, wrong->number, wrong->indent, right->indent, right->number);
}

bool fbi_yaml_explain(const char *name, const char *text, unsigned line, struct fb_error *error)
{
    line_array lines = {0};
    split(text, &lines);
    bool explained = false;
    for (size_t i = 0; i < lines.count && !lines.failed; i++)
        if (lines.items[i].number == line)
            explained = explain(name, &lines, &lines.items[i], error);
    array_free(&lines);
    return explained;
}
