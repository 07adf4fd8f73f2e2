/* Reading a YAML document as a flat run of dotted keys.
 *
 * The text is first cleaned of what editors produce and YAML forbids. libyaml then parses it twice:
 * once to check the syntax, and once to visit the entries. */
#include "common/base/yaml.h"

#include "common/base/array.h"
#include "common/base/utf8.h"
#include "common/base/util.h"

#include <stdio.h>
#include <string.h>
#include <yaml.h>

/* -------------------------------------------------------------------------------------------------
 * Explaining a syntax error. libyaml reports where it gave up, which is often not the faulty line,
 * and in terms that do not tell the cause. So these functions look at the text for the usual
 * mistakes. Each explain_ function returns true if it found one and has filled in the error. */

/* A line that is neither blank nor a comment. */
struct line {
    const char *text; /* After the indentation, and without any comment. */
    size_t length;
    unsigned number, indent;
};

typedef ARRAY(struct line) line_array;

static void split_lines(const char *text, line_array *lines)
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

/* Looks for a value that begins with one of YAML's indicator characters, as `*:4000` does. */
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

/* Whether the key `first` is wrongly indented, rather than the later key `second` that libyaml
 * refused. A section's first key sets its indentation, so libyaml never blames that key. The
 * indentation that the rest of the file uses more often is taken to be right. */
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

static bool explain_line(const char *name, const line_array *lines, const struct line *line,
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

/* Explains why libyaml gave up on line `line` of `text`, which is indented with spaces. It
 * recognises a value that lacks its quotes, a missing colon and uneven indentation. */
static bool explain_syntax_error(const char *name, const char *text, unsigned line,
                                 struct fb_error *error)
{
    line_array lines = {0};
    split_lines(text, &lines);
    bool explained = false;
    for (size_t i = 0; i < lines.count && !lines.failed; i++)
        if (lines.items[i].number == line)
            explained = explain_line(name, &lines, &lines.items[i], error);
    array_free(&lines);
    return explained;
}

/* -------------------------------------------------------------------------------------------------
 * Cleaning the text. */

/* How many spaces a tab stands for: the smallest indentation that the file makes with spaces. */
static int tab_width(const char *text, size_t size)
{
    size_t width = 8;
    for (const char *at = text; (at = memchr(at, '\n', size - (size_t)(at - text)));) {
        size_t spaces = strspn(++at, " ");
        if (spaces > 0 && spaces < width && !strchr("#\t\r\n", at[spaces]))
            width = spaces;
    }
    return (int)width;
}

/* Text that was copied from a web page may have no-break spaces where it seems to have spaces. */
static void replace_no_break_spaces(struct fb_buffer *text)
{
    size_t kept = 0;
    for (size_t i = 0; i < text->length; i++) {
        if (memcmp(text->data + i, "\xC2\xA0", 2) == 0)
            text->data[++i] = ' ';
        text->data[kept++] = text->data[i];
    }
    if (!text->failed)
        fb_buffer_truncate(text, kept);
}

static void normalise(const char *text, size_t size, struct fb_buffer *out)
{
    const char *end = text + size;
    int tab = tab_width(text, size);
    if (size >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
        text += 3;
    while (text < end) {
        int column = 0;
        for (; text < end && (*text == ' ' || *text == '\t'); text++)
            column = *text == ' ' ? column + 1 : (column / tab + 1) * tab;
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline + 1 : end) - text);
        fb_buffer_printf(out, "%*s", column, "");
        fbi_utf8_append(out, text, length);
        text += length;
    }
    replace_no_break_spaces(out);
}

/* libyaml settles the encoding before its first event, even if it then meets a bad character. */
static yaml_encoding_t encoding_of(const char *text, size_t size)
{
    yaml_parser_t parser;
    yaml_event_t event;
    if (!yaml_parser_initialize(&parser))
        return YAML_ANY_ENCODING;
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    if (yaml_parser_parse(&parser, &event))
        yaml_event_delete(&event);
    yaml_encoding_t encoding = parser.encoding;
    yaml_parser_delete(&parser);
    return encoding;
}

/* -------------------------------------------------------------------------------------------------
 * Walking through libyaml's events. */

struct walk {
    const char *name;
    const char *text; /* What the parser reads. */
    size_t size;
    yaml_parser_t parser;
    yaml_event_t event;
    const struct yaml_visitor *visitor;
    struct fb_error *error;
};

/* For a bad character libyaml gives a byte offset, and no line. */
static unsigned line_of_problem(const struct walk *walk)
{
    const yaml_parser_t *parser = &walk->parser;
    if (parser->error != YAML_READER_ERROR)
        return (unsigned)parser->problem_mark.line + 1;

    const char *newline = parser->encoding == YAML_UTF16BE_ENCODING ? "\0\n" : "\n\0";
    size_t width = parser->encoding == YAML_UTF8_ENCODING ? 1 : 2;
    unsigned line = 1;
    for (size_t i = 0; i + width <= parser->problem_offset; i += width)
        line += memcmp(walk->text + i, newline, width) == 0;
    return line;
}

static unsigned line_of_event(const struct walk *walk)
{
    return (unsigned)walk->event.start_mark.line + 1;
}

static bool fail_at(const struct walk *walk, unsigned line, const char *cause)
{
    return fb_fail(walk->error, FB_INVALID, "%s:%u: %s", walk->name, line, cause);
}

/* The explanations look only at ASCII characters, so UTF-16 is narrowed to bytes for them, with `?`
 * for any character that does not fit. */
static bool explain_problem(const struct walk *walk, unsigned line)
{
    if (walk->parser.encoding == YAML_UTF8_ENCODING)
        return explain_syntax_error(walk->name, walk->text, line, walk->error);
    struct fb_buffer ascii = {0};
    size_t low = walk->parser.encoding == YAML_UTF16BE_ENCODING;
    for (size_t i = 2; i + 1 < walk->size; i += 2)
        fb_buffer_append(&ascii, walk->text[i + !low] ? "?" : &walk->text[i + low], 1);
    bool explained = explain_syntax_error(walk->name, fb_buffer_text(&ascii), line, walk->error);
    fb_buffer_free(&ascii);
    return explained;
}

/* Whether the error lies in brackets or quotes that were opened on an earlier line. libyaml's own
 * message is then the best, because it names both lines. */
static bool is_within_lines(const yaml_parser_t *parser)
{
    return parser->context && parser->context_mark.line != parser->problem_mark.line &&
           !strstr(parser->context, "block mapping");
}

static bool next_event(struct walk *walk)
{
    yaml_event_delete(&walk->event);
    if (yaml_parser_parse(&walk->parser, &walk->event))
        return true;

    const yaml_parser_t *parser = &walk->parser;
    unsigned line = line_of_problem(walk);
    if ((parser->error == YAML_SCANNER_ERROR || parser->error == YAML_PARSER_ERROR) &&
        !is_within_lines(parser) && explain_problem(walk, line))
        return false;
    if (parser->context && strstr(parser->context, "simple key"))
        return fail_at(walk, (unsigned)parser->context_mark.line + 1, EXPECTED_KEY_AND_VALUE);
    if (!parser->context)
        return fail_at(walk, line, parser->problem ? parser->problem : "out of memory");
    return fb_fail(walk->error, FB_INVALID, "%s:%u: %s, %s that begins on line %zu", walk->name,
                   line, parser->problem, parser->context, parser->context_mark.line + 1);
}

static bool is_not_alias(const struct walk *walk)
{
    return walk->event.type != YAML_ALIAS_EVENT ||
           fail_at(walk, line_of_event(walk), "aliases are not supported; write the value out");
}

/* Moves to the last event of the node that the current event begins. */
static bool skip_node(struct walk *walk)
{
    size_t depth = 0;
    do {
        yaml_event_type_t type = walk->event.type;
        depth += type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT;
        depth -= type == YAML_MAPPING_END_EVENT || type == YAML_SEQUENCE_END_EVENT;
    } while (depth > 0 && next_event(walk));
    return depth == 0;
}

/* Handles a key that is a list, a mapping or an alias. At the top level of a host's file it belongs
 * to the host, and is skipped. Anywhere else it is an error. */
static bool skip_complex_key(struct walk *walk, const char *prefix)
{
    if (walk->visitor->wants && !*prefix)
        return skip_node(walk) && next_event(walk) && skip_node(walk);
    return is_not_alias(walk) && fail_at(walk, line_of_event(walk), "expected a key");
}

static bool walk_mapping(struct walk *walk, const char *prefix);

static bool visit_list(struct walk *walk, struct yaml_entry *entry)
{
    struct fb_buffer items = {0};
    bool ok, is_flat = true;
    fb_buffer_puts(&items, "[");
    while ((ok = next_event(walk)) && walk->event.type != YAML_SEQUENCE_END_EVENT) {
        if (walk->event.type == YAML_SCALAR_EVENT)
            fb_buffer_printf(&items, "%s ", (const char *)walk->event.data.scalar.value);
        else
            is_flat = false;
        if (!(ok = skip_node(walk)))
            break;
    }
    fb_buffer_puts(&items, "]");
    entry->items = is_flat ? items.data : NULL;
    ok = ok && (items.failed ? fb_fail_memory(walk->error)
                             : walk->visitor->visit(walk->visitor->context, entry));
    fb_buffer_free(&items);
    return ok;
}

static bool walk_entry(struct walk *walk, const char *prefix)
{
    char key[128];
    snprintf(key, sizeof key, "%s%s%s", prefix, *prefix ? "." : "",
             (const char *)walk->event.data.scalar.value);
    struct yaml_entry entry = {.key = key, .value = "", .line = line_of_event(walk)};
    if (!next_event(walk))
        return false;

    const yaml_event_t *event = &walk->event;
    if (event->type == YAML_SCALAR_EVENT) {
        entry.value = (const char *)event->data.scalar.value;
        entry.is_literal = !event->data.scalar.plain_implicit;
        if (!entry.is_literal && event->end_mark.line > event->start_mark.line)
            entry.runs_on_to = (unsigned)event->end_mark.line + 1;
    } else if (event->type != YAML_ALIAS_EVENT) {
        entry.shape = event->type == YAML_MAPPING_START_EVENT ? SHAPE_SECTION : SHAPE_LIST;
    }

    const struct yaml_visitor *visitor = walk->visitor;
    if (visitor->wants && !visitor->wants(visitor->context, &entry))
        return skip_node(walk);
    if (entry.shape == SHAPE_LIST)
        return visit_list(walk, &entry);
    return is_not_alias(walk) && visitor->visit(visitor->context, &entry) &&
           (entry.shape != SHAPE_SECTION || walk_mapping(walk, key));
}

/* The recursion is bounded, because the visitor refuses any section that it does not know. */
static bool walk_mapping(struct walk *walk, const char *prefix)
{
    while (next_event(walk)) {
        if (walk->event.type == YAML_MAPPING_END_EVENT)
            return true;
        if (!(walk->event.type == YAML_SCALAR_EVENT ? walk_entry(walk, prefix)
                                                    : skip_complex_key(walk, prefix)))
            return false;
    }
    return false;
}

bool fbi_yaml_is_null(const char *value)
{
    return !*value || strcmp(value, "~") == 0 || strcasecmp(value, "null") == 0;
}

static bool walk_stream(struct walk *walk, const char *prefix)
{
    while (next_event(walk) && is_not_alias(walk)) {
        yaml_event_type_t type = walk->event.type;
        if (type == YAML_STREAM_END_EVENT)
            return true;
        if (type == YAML_MAPPING_START_EVENT && !walk_mapping(walk, prefix))
            return false;
        if (type == YAML_SEQUENCE_START_EVENT ||
            (type == YAML_SCALAR_EVENT &&
             !fbi_yaml_is_null((const char *)walk->event.data.scalar.value)))
            return fail_at(walk, line_of_event(walk), EXPECTED_KEY_AND_VALUE);
    }
    return false;
}

static bool check_syntax(struct walk *walk, const char *prefix UNUSED)
{
    while (next_event(walk))
        if (walk->event.type == YAML_STREAM_END_EVENT)
            return true;
    return false;
}

static bool run_pass(struct walk *walk, bool (*pass)(struct walk *, const char *),
                     const char *prefix)
{
    if (!yaml_parser_initialize(&walk->parser))
        return fb_fail_memory(walk->error);
    yaml_parser_set_input_string(&walk->parser, (const unsigned char *)walk->text, walk->size);
    bool ok = pass(walk, prefix);
    yaml_event_delete(&walk->event);
    yaml_parser_delete(&walk->parser);
    return ok;
}

bool fbi_yaml_walk(const char *name, const char *text, size_t size, const char *prefix,
                   const struct yaml_visitor *visitor, struct fb_error *error)
{
    struct fb_buffer normal = {0};
    if (encoding_of(text, size) == YAML_UTF8_ENCODING) {
        normalise(text, size, &normal);
        text = fb_buffer_text(&normal);
        size = normal.length;
    }

    /* The syntax comes first, because the value before a syntax error may have swallowed the start
     * of the faulty line, and would be blamed in its place. */
    struct walk walk = {
        .name = name, .text = text, .size = size, .visitor = visitor, .error = error};
    bool ok = normal.failed
                  ? fb_fail_memory(error)
                  : run_pass(&walk, check_syntax, prefix) && run_pass(&walk, walk_stream, prefix);
    fb_buffer_free(&normal);
    return ok;
}
