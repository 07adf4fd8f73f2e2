/* verdict.h - which backend a report's figures favour, if any. */
#ifndef SERVER_LAB_VERDICT_H
#define SERVER_LAB_VERDICT_H

#include <jansson.h>

/* A backend is favoured if it wins a measure of time or of memory, and no other backend wins one.
 * Returns an object for the caller to free:
 *
 *   favoured       That backend, or null.
 *   headline       One sentence.
 *   reasons        Sentences: who wins what, where the favoured backend is beaten, and which
 *                  measures have too few samples.
 *   more_samples   About how many times as many samples would settle those, or 0 if there are none.
 *   findings       One for each measure that the report has; see finding.h. */
json_t *verdict_reach(const json_t *report);

#endif
