#include "server/net/nap.h"

#include "common/base/util.h"

enum {
    NAP_MS = 5,
    NAP_NS = NAP_MS * 1000000,
    /* A client that waits for each answer sends one line a nap, so a few such cannot keep it up. */
    READS_WORTH_A_NAP = 6,
};

void nap_if_busy(struct nap *nap, uv_loop_t *loop)
{
    uint64_t now = uv_hrtime(), elapsed = now - nap->counting_since;
    if (elapsed >= NAP_NS) {
        nap->is_busy = nap->reads * NAP_NS >= READS_WORTH_A_NAP * elapsed;
        nap->reads = 0;
        nap->counting_since = now;
    }
    if (!nap->is_busy)
        return;

    uv_update_time(loop);
    int until_timer = uv_backend_timeout(loop);
    if (until_timer <= 0)
        return;
    nanosleep(&(struct timespec){.tv_nsec = MIN(until_timer, NAP_MS) * 1000000L}, NULL);
    nap->total_ns += uv_hrtime() - now;
    uv_update_time(loop);
}
