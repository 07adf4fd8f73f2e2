/* text.h - text that is safe to show, and words and numbers out of text. Any thread. */
#ifndef SERVER_BASE_TEXT_H
#define SERVER_BASE_TEXT_H

#include <firebreak/buffer.h>

#include "common/base/text.h"
#include "common/base/utf8.h"

/* Appends `text` as valid UTF-8 that cannot control a terminal. Bytes that are not UTF-8 are taken
 * as Latin-1, a tab becomes a space, a newline becomes `newline`, and any other control character
 * becomes a question mark. */
void text_append_safe(struct fb_buffer *out, const char *text, const char *newline);

/* The size in bytes of the longest prefix of `text` that is at most `most` bytes and does not split
 * a character. A byte that is not UTF-8 counts as one character. */
size_t text_prefix_size(const char *text, size_t most);

struct short_text text_nanoseconds(double nanoseconds); /* "183 us" */

/* Reads a whole decimal number from `least` to `most`, with nothing after it. */
bool text_to_long(const char *text, long least, long most, long *number);

/* Cuts the first word off `*line` in place and returns it, leaving `*line` at the next word. The
 * word and the rest of the line may each be empty. */
char *text_take_word(char **line);

/* Cuts the blanks off the end of `line` in place, and returns its first byte that is no blank. */
char *text_trim(char *line);

#endif
