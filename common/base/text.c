/* Suggestions for typos, and sizes and durations as text. */
#include "common/base/text.h"

#include "common/base/util.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The edit distance between the first 63 characters of `a` and of `b`, ignoring case. Swapping two
 * adjacent characters counts as one edit. */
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

void fbi_suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = distance_between(suggestion->wanted, candidate);
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool fbi_suggestion_is_close(const struct suggestion *suggestion)
{
    return suggestion->best && suggestion->distance <= 1 + strlen(suggestion->wanted) / 4;
}

struct short_text fbi_short_text(const char *pattern, ...)
{
    struct short_text result;
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(result.text, sizeof result.text, pattern, arguments);
    va_end(arguments);
    return result;
}

struct short_text fbi_text_bytes(size_t bytes)
{
    if (bytes == SIZE_MAX)
        return fbi_short_text("unknown");
    if (bytes < KIB)
        return fbi_short_text("%zu B", bytes);
    if (bytes < MIB)
        return fbi_short_text("%.0f KiB", (double)bytes / (double)KIB);
    return fbi_short_text("%.1f MiB", (double)bytes / (double)MIB);
}

struct short_text fbi_text_duration(int64_t milliseconds)
{
    if (milliseconds == INT64_MAX)
        return fbi_short_text("-");
    long long seconds = (milliseconds + 500) / 1000;
    if (milliseconds > 0 && milliseconds < 1000)
        return fbi_short_text("%lldms", (long long)milliseconds);
    if (seconds < 60)
        return fbi_short_text("%llds", seconds);
    if (seconds < 3600)
        return fbi_short_text("%lldm%02llds", seconds / 60, seconds % 60);
    return fbi_short_text("%lldh%02lldm", seconds / 3600, seconds / 60 % 60);
}
