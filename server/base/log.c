/* The server's log. Callers append lines to a buffer under a lock, and the log's thread takes the
 * whole buffer and writes it. */
#include "server/base/log.h"

#include "common/base/util.h"
#include "server/base/system.h"
#include "server/base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_BACKLOG = 1024 * 1024,
    /* The writer lets lines gather this long, so that a burst of them wakes it only once. */
    GATHER_NS = 2000000,
    /* How long closing waits for a reader that has stopped reading. */
    CLOSE_PATIENCE_S = 2,
};

struct log {
    int file;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_lines, is_idle;
    struct fb_buffer lines;
    size_t dropped;
    bool writing, closing;
};

static void append_line(struct fb_buffer *out, enum log_level level, const char *message)
{
    static const char *const levels[] = {"info", "warning", "error"};
    struct timespec now;
    struct tm date;
    char date_text[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(date_text, sizeof date_text, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &date));

    size_t before = out->length;
    fb_buffer_printf(out, "%s.%03ldZ %s ", date_text, now.tv_nsec / 1000000, levels[level]);
    text_append_safe(out, message, " ");
    fb_buffer_puts(out, "\n");
    if (out->failed)
        fb_buffer_truncate(out, before);
}

static void *write_lines(void *argument)
{
    struct log *log = argument;
    for (bool closing = false; !closing;) {
        pthread_mutex_lock(&log->lock);
        log->writing = false;
        pthread_cond_signal(&log->is_idle);
        while (log->lines.length == 0 && !log->closing)
            pthread_cond_wait(&log->has_lines, &log->lock);
        struct fb_buffer lines = log->lines;
        size_t dropped = log->dropped;
        int file = log->file;
        closing = log->closing;
        log->writing = true;
        log->lines = (struct fb_buffer){0};
        log->dropped = 0;
        pthread_mutex_unlock(&log->lock);

        if (dropped > 0) {
            char message[80];
            snprintf(message, sizeof message, "%zu lines were dropped, as the log is too slow",
                     dropped);
            append_line(&lines, LOG_WARNING, message);
        }
        system_write_all(file, lines.data, lines.length);
        fb_buffer_free(&lines);
        if (!closing)
            nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
    }
    return NULL;
}

struct log *log_open(int file)
{
    struct log *log = calloc(1, sizeof *log);
    if (!log)
        return NULL;
    log->file = file;
    pthread_mutex_init(&log->lock, NULL);
    pthread_cond_init(&log->has_lines, NULL);
    pthread_cond_init(&log->is_idle, NULL);
    if (system_start_thread(&log->thread, "fb-log", write_lines, log))
        return log;
    free(log);
    return NULL;
}

void log_move(struct log *log, int file)
{
    pthread_mutex_lock(&log->lock);
    while (log->lines.length > 0 || log->writing)
        pthread_cond_wait(&log->is_idle, &log->lock);
    log->file = file;
    pthread_mutex_unlock(&log->lock);
}

void log_close(struct log *log)
{
    if (!log)
        return;
    pthread_mutex_lock(&log->lock);
    log->closing = true;
    pthread_cond_signal(&log->has_lines);
    pthread_mutex_unlock(&log->lock);

    /* A stuck writer still uses the log, so it is not freed. The process is about to exit. */
    struct timespec deadline = {.tv_sec = time(NULL) + CLOSE_PATIENCE_S + 1};
    if (pthread_timedjoin_np(log->thread, NULL, &deadline) != 0)
        return;
    pthread_cond_destroy(&log->is_idle);
    pthread_cond_destroy(&log->has_lines);
    pthread_mutex_destroy(&log->lock);
    free(log);
}

void log_write(struct log *log, enum log_level level, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&log->lock);
    bool was_empty = log->lines.length == 0;
    if (log->lines.length < MAX_BACKLOG)
        append_line(&log->lines, level, message);
    else
        log->dropped++;
    pthread_mutex_unlock(&log->lock);
    if (was_empty)
        pthread_cond_signal(&log->has_lines);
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
