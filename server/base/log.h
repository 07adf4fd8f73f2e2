/* log.h - one line an event, with a timestamp and a level.
 *
 * A thread of its own does the writing, so a slow disk or a stalled pipe never holds up the caller.
 * If it falls a megabyte behind, lines are dropped and counted. Any thread may log. */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

#include <firebreak/error.h>

#include <stddef.h>

enum log_level { LOG_INFO, LOG_WARNING, LOG_ERROR };

struct log;

/* The caller keeps `file`, and closes it after the log. Returns NULL if memory ran out. */
struct log *log_open(int file);

/* Sends later lines to another file, once the earlier ones have been written. It waits for that. */
void log_move(struct log *log, int file);

/* Writes the remaining lines, and frees the log. Accepts NULL. */
void log_close(struct log *log);

/* Logs exactly one line. Control characters in the arguments are replaced. */
void log_write(struct log *log, enum log_level level, const char *format, ...) FB_PRINTF(3, 4);

/* -------------------------------------------------------------------------------------------------
 * Logs the first warning of each kind, and counts the rest. One thread.
 * Crossfire's own arch tree gives 83 of one kind, which would bury all else at every start. */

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
