/* nap.h - interrupt moderation for the loop.
 *
 * Going to sleep and being woken costs more than answering a command does. So when input comes so
 * thick that the loop would do that for every line, it naps first and then takes the lines
 * together. That delays an answer by a few milliseconds, and only when some hundreds of players are
 * walking. */
#ifndef SERVER_NET_NAP_H
#define SERVER_NET_NAP_H

#include <stdbool.h>
#include <uv.h>

/* Start from all zeroes. */
struct nap {
    uint64_t reads; /* The caller counts each one here. */
    uint64_t counting_since;
    bool is_busy;
    uint64_t total_ns;
};

/* Call it just before the loop waits, with all output sent. It never makes a timer late. */
void nap_if_busy(struct nap *nap, uv_loop_t *loop);

#endif
