/* worker.h - how many workers a world has, and what each needs in order to load maps. */
#ifndef COMMON_LOAD_WORKER_H
#define COMMON_LOAD_WORKER_H

#include "common/format/format.h"
#include "common/store/store.h"

/* With two, a slow load holds up nobody else's. More would only compete with the loop. */
enum { WORKER_COUNT = 2 };

/* Only one worker ever uses these, so they need no lock. */
struct worker_tools {
    struct reader *reader;
    struct store *store;
};

/* `tools` starts as all zeroes, and must be closed even after a failure. */
bool fbi_worker_tools_open(struct worker_tools *tools, const struct store *writer,
                           struct fb_error *error);
void fbi_worker_tools_close(struct worker_tools *tools);

#endif
