#include "server/base/text.h"

#include "common/base/util.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Reads one character, and returns how many of the `size` bytes it took. A byte that does not begin
 * valid UTF-8 is read as Latin-1. */
static size_t read_character(const char *text, size_t size, int32_t *character)
{
    utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)size, character);
    if (length > 0)
        return (size_t)length;
    *character = (unsigned char)text[0];
    return 1;
}

static void append_character(struct fb_buffer *out, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    fb_buffer_append(out, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

void text_append_utf8(struct fb_buffer *out, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        int32_t character;
        text += read_character(text, (size_t)(end - text), &character);
        append_character(out, character);
    }
}

size_t text_prefix_size(const char *text, size_t most)
{
    size_t size = strlen(text), kept = 0;
    if (size <= most)
        return size;
    for (;;) {
        int32_t character;
        size_t length = read_character(text + kept, size - kept, &character);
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
        text += read_character(text, (size_t)(end - text), &character);
        if (is_control(character))
            fb_buffer_puts(out, character == '\n' ? newline : character == '\t' ? " " : "?");
        else
            append_character(out, character);
    }
}

/* The edit distance between the first 63 characters of each, ignoring case. Swapping two neighbours
 * counts as one edit. */
static size_t distance_between(const char *a, const char *b)
{
    enum { LONGEST = 63 };
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            int best = MIN(cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = distance_between(suggestion->wanted, candidate);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool suggestion_is_close(const struct suggestion *suggestion)
{
    return suggestion->best && suggestion->distance <= 1 + strlen(suggestion->wanted) / 4;
}

static struct short_text FB_PRINTF(1, 2) format(const char *pattern, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(result.text, sizeof result.text, pattern, arguments);
    va_end(arguments);
    return result;
}

struct short_text text_bytes(size_t bytes)
{
    if (bytes < KIB)
        return format("%zu B", bytes);
    if (bytes < MIB)
        return format("%.0f KiB", (double)bytes / (double)KIB);
    return format("%.1f MiB", (double)bytes / (double)MIB);
}

struct short_text text_duration(int64_t milliseconds)
{
    if (milliseconds == INT64_MAX)
        return format("-");
    long long seconds = (milliseconds + 500) / 1000;
    if (milliseconds > 0 && milliseconds < 1000)
        return format("%lldms", (long long)milliseconds);
    if (seconds < 60)
        return format("%llds", seconds);
    if (seconds < 3600)
        return format("%lldm%02llds", seconds / 60, seconds % 60);
    return format("%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}

struct short_text text_nanoseconds(double nanoseconds)
{
    if (nanoseconds < 1e6)
        return format("%.0f us", nanoseconds / 1e3);
    return format("%.2f ms", nanoseconds / 1e6);
}

bool text_to_long(const char *text, long least, long most, long *number)
{
    char *end;
    errno = 0;
    *number = strtol(text, &end, 10);
    return end > text && !*end && errno == 0 && *number >= least && *number <= most;
}

char *text_take_word(char **line)
{
    char *word = *line + strspn(*line, " \t");
    char *end = word + strcspn(word, " \t");
    *line = end + strspn(end, " \t");
    *end = '\0';
    return word;
}
