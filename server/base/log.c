/* The server's log: making its lines, which a spool writes. */
#include "server/base/log.h"

#include "common/base/util.h"
#include "server/base/spool.h"
#include "server/base/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct log {
    struct spool *spool;
    _Atomic enum log_level level;
};

const char *log_level_name(enum log_level level)
{
    static const char *const names[] = {"debug", "info", "warning", "error"};
    return names[level];
}

static void append_line(struct fb_buffer *out, enum log_level level, const char *message)
{
    struct timespec now;
    struct tm date;
    char date_text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date_text, sizeof date_text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &date));

    fb_buffer_printf(out, "%s.%03ldZ %s ", date_text, now.tv_nsec / 1000000, log_level_name(level));
    text_append_safe(out, message, " ");
    fb_buffer_puts(out, "\n");
}

static void note_drops(struct fb_buffer *out, size_t count)
{
    char message[80];
    snprintf(message, sizeof message, "%zu lines were dropped, as the log is too slow", count);
    append_line(out, LOG_WARNING, message);
}

struct log *log_open(int file)
{
    struct log *log = malloc(sizeof *log);
    if (log && (log->spool = spool_open(file, (struct spool_options){"fb-log", MIB, note_drops}))) {
        atomic_init(&log->level, LOG_INFO);
        return log;
    }
    free(log);
    return NULL;
}

void log_set_level(struct log *log, enum log_level level)
{
    log->level = level;
}

void log_move(struct log *log, int file)
{
    spool_move(log->spool, file);
}

void log_close(struct log *log)
{
    if (log)
        spool_close(log->spool);
    free(log);
}

void log_write(struct log *log, enum log_level level, const char *format, ...)
{
    if (level < log->level)
        return;
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    struct fb_buffer line = {0};
    append_line(&line, level, message);
    spool_write(log->spool, &line);
    fb_buffer_free(&line);
}

static bool is_first_of_kind(struct warning_digest *digest, const char *code)
{
    for (size_t i = 0; i < COUNT_OF(digest->codes); i++) {
        if (!digest->codes[i]) {
            digest->codes[i] = code;
            break;
        }
        if (strcmp(digest->codes[i], code) == 0)
            return false;
    }
    return true;
}

void warning_digest_add(void *context, const struct fb_warning *warning)
{
    struct warning_digest *digest = context;
    if (!is_first_of_kind(digest, warning->code))
        digest->left_out++;
    else if (warning->line > 0)
        log_write(digest->log, LOG_WARNING, "%s:%u: %s", warning->file, warning->line,
                  warning->message);
    else
        log_write(digest->log, LOG_WARNING, "%s: %s", warning->file, warning->message);
}

void warning_digest_finish(const struct warning_digest *digest)
{
    if (digest->left_out > 0)
        log_write(digest->log, LOG_WARNING, "%zu more like that; `firebreak check` lists them all",
                  digest->left_out);
}
