/* text.h - UTF-8, suggestions for typos, and numbers to and from text. Any thread. */
#ifndef SERVER_BASE_TEXT_H
#define SERVER_BASE_TEXT_H

#include <firebreak/buffer.h>

#include <stdint.h>

/* Appends `text` as valid UTF-8 that cannot control a terminal. Bytes that are not UTF-8 are taken
 * as Latin-1, a tab becomes a space, a newline becomes `newline`, and any other control character
 * becomes a question mark. */
void text_append_safe(struct fb_buffer *out, const char *text, const char *newline);

/* Appends `size` bytes as UTF-8, converting those that are Latin-1 and changing nothing else. */
void text_append_utf8(struct fb_buffer *out, const char *text, size_t size);

/* The size in bytes of the longest prefix of `text` that is at most `most` bytes and does not split
 * a character. A byte that is not UTF-8 counts as one character. */
size_t text_prefix_size(const char *text, size_t most);

/* Finds the candidate that is nearest to a mistyped word. Start from {.wanted = ...}. */
struct suggestion {
    const char *wanted;
    const char *best; /* Borrowed from the caller. NULL until there has been a candidate. */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Whether the best candidate is near enough to be the word that was meant. */
bool suggestion_is_close(const struct suggestion *suggestion);

/* Returned by value so that it can be an argument: printf("%s", text_bytes(size).text). */
struct short_text {
    char text[32];
};

struct short_text text_bytes(size_t bytes);             /* "1.5 MiB" */
struct short_text text_duration(int64_t milliseconds);  /* "2m05s", or "-" for INT64_MAX */
struct short_text text_nanoseconds(double nanoseconds); /* "183 us" */

/* Reads a whole decimal number from `least` to `most`, with nothing after it. */
bool text_to_long(const char *text, long least, long most, long *number);

/* Cuts the first word off `*line` in place, and leaves `*line` at the next. Both may be empty. */
char *text_take_word(char **line);

#endif
