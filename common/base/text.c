/* Suggestions for typos, and sizes and durations as text. */
#include "common/base/text.h"

#include "common/base/util.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Only this many bytes of each word are compared. */
enum { LONGEST = 63 };

/* The edit distance between `a` and `b`, ignoring case. Swapping two adjacent characters counts as
 * one edit. */
static size_t distance_between(const char *a, const char *b)
{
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

/* A lower bound on that distance, which ignores the order of the letters. */
static size_t count_unmatched(const char *a, const char *b)
{
    uint8_t spare[UINT8_MAX + 1] = {0};
    size_t a_length = strnlen(a, LONGEST), b_length = strnlen(b, LONGEST), matched = 0;
    for (size_t i = 0; i < a_length; i++)
        spare[tolower((unsigned char)a[i])]++;
    for (size_t i = 0; i < b_length; i++) {
        uint8_t *left = &spare[tolower((unsigned char)b[i])];
        bool is_matched = *left > 0;
        matched += is_matched;
        *left -= is_matched;
    }
    return MAX(a_length, b_length) - matched;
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

void fbi_suggestion_consider_if_close(struct suggestion *suggestion, const char *candidate)
{
    const char *wanted = suggestion->wanted;
    struct suggestion at_best = {wanted, candidate, count_unmatched(wanted, candidate)};
    if (fbi_suggestion_is_close(&at_best) &&
        (!suggestion->best || at_best.distance < suggestion->distance))
        fbi_suggestion_consider(suggestion, candidate);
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
