/* log.h - the server's log: one line for each event, with its time and its level.
 *
 * The log has its own thread for writing, so a slow disk or a stalled pipe never holds up the
 * caller. If that thread falls a megabyte behind, lines are dropped and counted. Any thread may
 * log. */
#ifndef SERVER_BASE_LOG_H
#define SERVER_BASE_LOG_H

#include <firebreak/error.h>

#include <stddef.h>

/* LOG_DEBUG is for what happens all the time on a healthy server, such as loads and swaps. */
enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARNING, LOG_ERROR };

/* The level's name in the log and in the config. The string is static. */
const char *log_level_name(enum log_level level);

struct log;

/* The caller keeps `file`, and closes it after the log. Returns NULL if memory ran out. */
struct log *log_open(int file);

/* From now on, lines below `level` are left out. A new log's level is LOG_INFO. */
void log_set_level(struct log *log, enum log_level level);

/* Waits until the earlier lines have been written, and sends later lines to `file`. */
void log_move(struct log *log, int file);

/* Writes the remaining lines, and frees the log. Accepts NULL. */
void log_close(struct log *log);

/* Logs exactly one line, unless it is below the log's level. Control characters in the arguments
 * are replaced. */
void log_write(struct log *log, enum log_level level, const char *format, ...) FB_PRINTF(3, 4);

/* A digest logs the first warning of each kind, and only counts the rest. Crossfire's own arch tree
 * gives 83 warnings of one kind, which would bury everything else at every start.
 *
 * Start from all zeroes, with `log` set. Only one thread may use a digest. */
struct warning_digest {
    struct log *log;
    const char *codes[16];
    size_t left_out;
};

/* The function of a struct fb_warning_sink whose context is a digest. */
void warning_digest_add(void *context, const struct fb_warning *warning);

void warning_digest_finish(const struct warning_digest *digest);

#endif
