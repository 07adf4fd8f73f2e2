/* verdict.h - which backend a report's figures favour, if any. */
#ifndef SERVER_LAB_VERDICT_H
#define SERVER_LAB_VERDICT_H

#include <jansson.h>

/* A backend wins a measure by being proven faster than every other, and is favoured if it wins one
 * and no other backend does. The headline names any measure on which it is beaten.
 *
 * Returns an object for the caller to free: the `favoured` backend or null, a `headline`, and
 * `findings`, each with its `measure`, its `winner` or null, the backends proven `slower` than the
 * fastest, and a `text`. */
json_t *verdict_reach(const json_t *report);

#endif
