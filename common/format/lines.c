#include "common/format/lines.h"

#include <firebreak/map.h>

#include "common/base/util.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* This leaves room for the newline that a last line may lack. */
enum { WINDOW_LIMIT = WINDOW_SIZE - 1 };

bool fbi_lines_init(struct lines *lines)
{
    /* Writing it all now takes the page faults out of the first load. */
    memset(lines, 0, sizeof *lines);
    lines->scan = fbi_scanner_at(0)->scan;
    lines->hasher = XXH3_createState();
    return lines->hasher != NULL;
}

void fbi_lines_destroy(struct lines *lines)
{
    XXH3_freeState(lines->hasher);
}

void fbi_lines_from_text(struct lines *lines, const char *name, struct span text,
                         struct fb_error *error)
{
    lines->start = lines->next = lines->count = 0;
    lines->total = lines->filled = lines->scanned = 0;
    lines->lines_before = 0;
    lines->failed = lines->exhausted = false;
    lines->name = name;
    lines->error = error;
    lines->file = -1;
    lines->text = text;
    lines->profile = NULL;
}

void fbi_lines_from_file(struct lines *lines, const char *name, int file, struct fb_error *error)
{
    fbi_lines_from_text(lines, name, (struct span){"", 0}, error);
    lines->file = file;
    XXH3_64bits_reset(lines->hasher);
}

uint64_t fbi_lines_hash(const struct lines *lines)
{
    return XXH3_64bits_digest(lines->hasher);
}

bool fbi_lines_fail(struct lines *lines, unsigned line, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    lines->failed = true;
    return fb_fail(lines->error, FB_MALFORMED, "%s:%u: %s", lines->name, MAX(line, 1U), cause);
}

bool fbi_lines_fail_memory(struct lines *lines)
{
    lines->failed = true;
    return fb_fail(lines->error, FB_NO_MEMORY, "%s: out of memory", lines->name);
}

static bool read_input(struct lines *lines, char *into, size_t room, size_t *got)
{
    if (lines->file < 0) {
        *got = MIN(room, lines->text.length);
        memcpy(into, lines->text.text, *got);
        lines->text = (struct span){lines->text.text + *got, lines->text.length - *got};
        return true;
    }

    profile_enter(lines->profile, FB_PHASE_READ);
    ssize_t result = TEMP_FAILURE_RETRY(read(lines->file, into, room));
    if (result < 0) {
        lines->failed = true;
        return fb_fail_errno(lines->error, lines->name);
    }
    profile_enter(lines->profile, FB_PHASE_PARSE);
    *got = (size_t)result;
    XXH3_64bits_update(lines->hasher, into, *got);
    if (lines->total + *got > FB_MAX_FILE_SIZE)
        return fbi_lines_fail(lines, lines_number(lines), "the file is larger than %zu MiB",
                              FB_MAX_FILE_SIZE / MIB);
    return true;
}

/* Whether this is a byte of UTF-16's byte order mark. Valid UTF-8 never has such a byte. */
static bool is_utf16_mark(char byte)
{
    return (unsigned char)byte >= 0xFE;
}

/* UTF-16 begins with its mark, in either order, or with an ASCII character and a zero byte. */
static bool is_utf16(const char text[2])
{
    return (is_utf16_mark(text[0]) && is_utf16_mark(text[1]) && text[0] != text[1]) ||
           (text[0] == '\0') != (text[1] == '\0');
}

static bool check_encoding(struct lines *lines)
{
    const char *text = lines->window;
    if (lines->filled >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0)
        lines->start = 3;
    if (lines->filled >= 2 && is_utf16(text))
        return fbi_lines_fail(lines, 1, "the file is UTF-16; save it as UTF-8");
    if (!memchr(text, '\n', lines->filled) && lines->filled > 0 &&
        memchr(text, '\r', lines->filled - 1))
        return fbi_lines_fail(lines, 1, "its lines end in CR alone; save it with LF or CRLF");
    return true;
}

bool fbi_lines_raw_begins_with(const struct lines *lines, const char *ascii)
{
    for (size_t i = 0; i < lines->filled && *ascii; i++) {
        char byte = lines->window[i];
        if (byte != '\0' && !is_utf16_mark(byte) && byte != *ascii++)
            return false;
    }
    return *ascii == '\0';
}

/* Moves the unfinished line to the front of the window, and reads more behind it. */
static bool fill_window(struct lines *lines)
{
    size_t kept = lines->filled - lines->start;
    memmove(lines->window, lines->window + lines->start, kept);
    lines->start = 0;
    lines->scanned = lines->filled = kept;

    size_t got = 0;
    if (!read_input(lines, lines->window + kept, WINDOW_LIMIT - kept, &got))
        return false;
    bool first = lines->total == 0;
    lines->total += got;
    lines->filled += got;
    lines->exhausted = got == 0;
    if (lines->exhausted && kept > 0)
        lines->window[lines->filled++] = '\n';
    return !first || check_encoding(lines);
}

bool fbi_lines_refill(struct lines *lines)
{
    lines->lines_before += (unsigned)lines->count;
    lines->next = lines->count = 0;
    while (lines->count == 0) {
        if (lines->scanned == lines->filled && (lines->exhausted || !fill_window(lines)))
            return false;
        size_t to = MIN(lines->scanned + SCAN_STEP, lines->filled);
        lines->count = lines->scan(lines->window, lines->scanned, to, lines->ends);
        lines->scanned = to;
        if ((lines->count > 0 ? lines->ends[0] : to) - lines->start > MAX_LINE) {
            lines->count = 0;
            return fbi_lines_fail(lines, lines_number(lines) + 1,
                                  "the line is longer than %d bytes", MAX_LINE);
        }
    }
    return true;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

bool fbi_lines_split(struct lines *lines, struct span line, struct field *field)
{
    const char *at = line.text, *end = at + line.length;
    while (end > at && is_blank(end[-1]))
        end--;
    while (at < end && is_blank(*at))
        at++;
    field->indent = (size_t)(at - line.text);
    field->key.text = at;
    while (at < end && !is_blank(*at))
        at++;
    field->key.length = (size_t)(at - field->key.text);
    while (at < end && is_blank(*at))
        at++;
    field->value = (struct span){at, (size_t)(end - at)};

    return !memchr(line.text, '\0', line.length) ||
           fbi_lines_fail(lines, lines_number(lines), "a NUL byte, so this is not a text file");
}

bool fbi_lines_next_field(struct lines *lines, struct field *field)
{
    struct span line;
    while (lines_next(lines, &line) && fbi_lines_split(lines, line, field))
        if (!field_is_blank(field))
            return true;
    return false;
}

static bool closes(const struct field *field, const char *opener)
{
    return field->value.length == 0 && field->key.length > 3 &&
           fbi_span_is((struct span){field->key.text, 3}, "end") &&
           fbi_span_is((struct span){field->key.text + 3, field->key.length - 3}, opener);
}

/* A text block whose closing line was forgotten would run on to the next block's, and swallow the
 * objects in between. The sign of that is an `end`, then an `arch`, then the opening line again.
 * Any one of those alone may be meant as text. */
enum overrun { IN_TEXT, PAST_END, IN_NEXT_OBJECT, AT_NEXT_TEXT };

static enum overrun follow_overrun(enum overrun so_far, const struct field *field,
                                   const char *opener)
{
    if (so_far == IN_TEXT && field_is(field, "end"))
        return PAST_END;
    if (so_far == PAST_END &&
        (fbi_span_is(field->key, "arch") || fbi_span_is(field->key, "object")))
        return IN_NEXT_OBJECT;
    return so_far == IN_NEXT_OBJECT && field_is(field, opener) ? AT_NEXT_TEXT : so_far;
}

bool fbi_lines_read_text(struct lines *lines, const char *opener, size_t indent,
                         struct fb_buffer *text)
{
    unsigned opened_at = lines_number(lines);
    size_t length_before = text->length;
    struct span line;
    struct field field;
    enum overrun overrun = IN_TEXT;
    while (lines_next(lines, &line) && fbi_lines_split(lines, line, &field)) {
        if (closes(&field, opener))
            return !text->failed || fbi_lines_fail_memory(lines);

        /* Only a file is refused for a text block that overruns. Stored objects belong to players,
         * and must load as they are. */
        overrun = follow_overrun(overrun, &field, opener);
        if (overrun == AT_NEXT_TEXT && lines->file >= 0)
            return fbi_lines_fail(lines, opened_at,
                                  "`%s` is not closed by `end%s` before the next, on line %u",
                                  opener, opener, lines_number(lines));

        while (line.length > 0 && line.text[line.length - 1] == '\r')
            line.length--;
        size_t skip = MIN(indent, field.key.length > 0 ? field.indent : line.length);
        fb_buffer_append(text, line.text + skip, line.length - skip);
        fb_buffer_append(text, "\n", 1);
        if (text->length - length_before > MAX_TEXT_SIZE)
            return fbi_lines_fail(lines, opened_at,
                                  "`%s` is longer than %zu MiB; is `end%s` missing?", opener,
                                  MAX_TEXT_SIZE / MIB, opener);
    }
    return !lines->failed &&
           fbi_lines_fail(lines, opened_at, "`%s` is never closed by `end%s`", opener, opener);
}
