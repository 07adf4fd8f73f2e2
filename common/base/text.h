/* text.h - suggestions for typos, and sizes and durations as text. Any thread. */
#ifndef COMMON_BASE_TEXT_H
#define COMMON_BASE_TEXT_H

#include <firebreak/error.h>

#include <stddef.h>
#include <stdint.h>

/* Finds the candidate that is nearest to a mistyped word. Start from {.wanted = ...}. */
struct suggestion {
    const char *wanted;
    const char *best; /* Borrowed from the caller. NULL until there has been a candidate. */
    size_t distance;
};

void fbi_suggestion_consider(struct suggestion *suggestion, const char *candidate);

/* Whether the best candidate is near enough to be the word that was meant. */
bool fbi_suggestion_is_close(const struct suggestion *suggestion);

/* Like fbi_suggestion_consider(), for a caller that wants only a close candidate. It passes over
 * most others without taking their distance, so thousands of them do not stall the loop. */
void fbi_suggestion_consider_if_close(struct suggestion *suggestion, const char *candidate);

/* Returned by value so that it can be an argument: printf("%s", fbi_text_bytes(size).text). */
struct short_text {
    char text[32];
};

struct short_text fbi_short_text(const char *pattern, ...) FB_PRINTF(1, 2);
struct short_text fbi_text_bytes(size_t bytes); /* "1.5 MiB", or "unknown" for SIZE_MAX */
struct short_text fbi_text_duration(int64_t milliseconds); /* "2m05s", or "-" for INT64_MAX */

#endif
