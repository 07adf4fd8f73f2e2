/* Making text safe to show, and reading words and numbers out of it. */
#include "server/base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

size_t text_prefix_size(const char *text, size_t most)
{
    size_t size = strlen(text), kept = 0;
    if (size <= most)
        return size;
    for (;;) {
        int32_t character;
        size_t length = fbi_utf8_read(text + kept, size - kept, &character);
        if (kept + length > most)
            return kept;
        kept += length;
    }
}

/* The C0 and C1 controls, Unicode's line breaks, and the marks that change the reading order. */
static bool is_control(int32_t c)
{
    return c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
           (c >= 0x2066 && c <= 0x2069);
}

void text_append_safe(struct fb_buffer *out, const char *text, const char *newline)
{
    for (const char *end = text + strlen(text); text < end;) {
        size_t length = 0;
        while (text[length] >= ' ' && text[length] <= '~')
            length++;
        fb_buffer_append(out, text, length);
        text += length;
        if (text == end)
            break;

        int32_t character;
        text += fbi_utf8_read(text, (size_t)(end - text), &character);
        if (is_control(character))
            fb_buffer_puts(out, character == '\n' ? newline : character == '\t' ? " " : "?");
        else
            fbi_utf8_append_character(out, character);
    }
}

struct short_text text_nanoseconds(double nanoseconds)
{
    if (nanoseconds < 1e6)
        return fbi_short_text("%.0f us", nanoseconds / 1e3);
    return fbi_short_text("%.2f ms", nanoseconds / 1e6);
}

bool text_to_long(const char *text, long least, long most, long *number)
{
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    return end > text && !*end && errno == 0 && *number >= least && *number <= most;
}

char *text_trim(char *line)
{
    for (size_t length = strlen(line); length > 0 && strchr(" \t", line[length - 1]);)
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

char *text_take_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = end + strspn(end, " \t");
    *end = '\0';
    return word;
}
