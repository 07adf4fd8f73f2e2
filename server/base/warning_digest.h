/* warning_digest.h - logs the first warning of each kind, and counts the rest. One thread.
 * Crossfire's own arch tree gives 83 of one kind, which would bury all else at every start. */
#ifndef SERVER_BASE_WARNING_DIGEST_H
#define SERVER_BASE_WARNING_DIGEST_H

#include "server/base/log.h"

#include <stddef.h>

/* Start from all zeroes, with `log` set. */
struct warning_digest {
    struct log *log;
    const char *codes[16];
    size_t left_out;
};

/* A warning sink's function. Its context is the digest. */
void warning_digest_add(void *context, const struct fb_warning *warning);

/* Logs how many were left out, if any were. */
void warning_digest_finish(const struct warning_digest *digest);

#endif
