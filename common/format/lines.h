/* lines.h - a file or a string, line by line.
 *
 * Text passes through one small window, whatever the size of the file. The window stays in the
 * processor's cache and is faulted in once, where a buffer for the whole file would cost a page
 * fault for every hundred objects. */
#ifndef COMMON_FORMAT_LINES_H
#define COMMON_FORMAT_LINES_H

#include <firebreak/buffer.h>

#include "common/base/hash.h"
#include "common/format/scan.h"
#include "common/map/profile.h"
#include "common/object/key.h"

enum {
    WINDOW_SIZE = 65536,
    /* The longest published line has 1,259 bytes. */
    MAX_LINE = 60000,
    /* Line ends are found this many bytes at a time, so that they too stay in the cache. */
    SCAN_STEP = 4096,
};

/* The longest published text has 2,900 bytes. */
#define MAX_TEXT_SIZE ((size_t)1 << 20)

struct lines {
    /* Line `next` of the batch runs from `start` to its newline at `ends[next]`. At least
     * SCAN_SLACK bytes may be read past the start of any line. */
    size_t start, next, count;
    unsigned lines_before; /* How many lines came before this batch. */

    const char *name; /* Of the input, for messages. */
    struct fb_error *error;
    bool failed;

    int file;         /* Or -1, to read `text`. */
    struct span text; /* What is left of it. */
    size_t total;     /* Bytes taken from the input. */
    size_t filled;    /* Bytes in the window. */
    size_t scanned;   /* Bytes in the window whose line ends have been found. */
    bool exhausted;
    XXH3_state_t *hasher;
    scan_function *scan;
    struct fb_load_profile *profile; /* Or NULL. Starting a new input sets it to NULL. */

    uint16_t ends[SCAN_STEP + SCAN_SLACK];
    _Alignas(64) char window[WINDOW_SIZE + SCAN_SLACK];
};

/* One line, without its indentation, trailing blanks or CR. It borrows from the window. */
struct field {
    struct span key, value;
    size_t indent;
};

bool fbi_lines_init(struct lines *lines);
void fbi_lines_destroy(struct lines *lines);

/* Start on a new input. The caller keeps `file`, and closes it. Failures go to `error`. */
void fbi_lines_from_file(struct lines *lines, const char *name, int file, struct fb_error *error);
void fbi_lines_from_text(struct lines *lines, const char *name, struct span text,
                         struct fb_error *error);

/* Finds the next batch. Returns false at the end of the input, or on failure, which sets
 * `failed`. */
bool fbi_lines_refill(struct lines *lines);

/* The next line as it stands, without its newline. Valid until the next is asked for. */
static inline bool lines_next(struct lines *lines, struct span *line)
{
    if (lines->next == lines->count && !fbi_lines_refill(lines))
        return false;
    size_t end = lines->ends[lines->next++];
    *line = (struct span){lines->window + lines->start, end - lines->start};
    lines->start = end + 1;
    return true;
}

/* The number of the line that was returned last. */
static inline unsigned lines_number(const struct lines *lines)
{
    return lines->lines_before + (unsigned)lines->next;
}

/* Splits the line that was returned last. Fails on a NUL byte, which no string could hold. */
bool fbi_lines_split(struct lines *lines, struct span line, struct field *field);

static inline bool field_is_blank(const struct field *field)
{
    return field->key.length == 0 || field->key.text[0] == '#';
}

/* Whether the line is `word`, in any case, and nothing else. */
static inline bool field_is(const struct field *field, const char *word)
{
    return field->value.length == 0 && fbi_span_is(field->key, word);
}

/* The next line that is neither empty nor a comment. Returns false as fbi_lines_refill() does. */
bool fbi_lines_next_field(struct lines *lines, struct field *field);

/* Appends the text block that the last line opened, up to `end` + `opener`. Each line loses as much
 * indentation as that line had. */
bool fbi_lines_read_text(struct lines *lines, const char *opener, size_t indent,
                         struct fb_buffer *text);

/* For an input whose first line was refused, perhaps for its encoding or its line ends: whether it
 * would begin with `ascii` if it were saved properly. */
bool fbi_lines_raw_begins_with(const struct lines *lines, const char *ascii);

/* Fails with FB_MALFORMED and `name:line: cause`. */
bool fbi_lines_fail(struct lines *lines, unsigned line, const char *format, ...) FB_PRINTF(3, 4);
bool fbi_lines_fail_memory(struct lines *lines);

/* The hash of the whole file, once all of it has been read. */
uint64_t fbi_lines_hash(const struct lines *lines);

#endif
