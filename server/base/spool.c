/* Callers append to a buffer under a lock, and the spool's thread takes the whole buffer and writes
 * it. */
#include "server/base/spool.h"

#include "server/base/system.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

enum {
    /* The writer lets text gather this long, so that a burst of it wakes the writer only once. */
    GATHER_NS = 2000000,
    /* How long closing waits for a reader that has stopped reading. */
    CLOSE_PATIENCE_S = 2,
};

struct spool {
    struct spool_options options;
    int file, failure;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t has_text, is_idle;
    struct fb_buffer text;
    size_t dropped;
    bool writing, closing;
};

static void *write_text(void *argument)
{
    struct spool *spool = argument;
    int failure = 0;
    for (bool closing = false; !closing;) {
        pthread_mutex_lock(&spool->lock);
        spool->writing = false;
        pthread_cond_signal(&spool->is_idle);
        while (spool->text.length == 0 && !spool->closing)
            pthread_cond_wait(&spool->has_text, &spool->lock);
        struct fb_buffer text = spool->text;
        size_t dropped = spool->dropped;
        int file = spool->file;
        closing = spool->closing;
        spool->writing = true;
        spool->text = (struct fb_buffer){0};
        spool->dropped = 0;
        pthread_mutex_unlock(&spool->lock);

        if (dropped > 0)
            spool->options.note_drops(&text, dropped);
        if (!failure && !system_write_all(file, text.data, text.length) &&
            !spool->options.note_drops) {
            failure = errno;
            pthread_mutex_lock(&spool->lock);
            spool->failure = failure;
            pthread_mutex_unlock(&spool->lock);
        }
        fb_buffer_free(&text);
        if (!closing)
            nanosleep(&(struct timespec){.tv_nsec = GATHER_NS}, NULL);
    }
    return NULL;
}

struct spool *spool_open(int file, struct spool_options options)
{
    struct spool *spool = calloc(1, sizeof *spool);
    if (!spool)
        return NULL;
    spool->options = options;
    spool->file = file;
    pthread_mutex_init(&spool->lock, NULL);
    pthread_cond_init(&spool->has_text, NULL);
    pthread_cond_init(&spool->is_idle, NULL);
    if (system_start_thread(&spool->thread, options.thread_name, write_text, spool))
        return spool;
    free(spool);
    return NULL;
}

void spool_write(struct spool *spool, const struct fb_buffer *text)
{
    pthread_mutex_lock(&spool->lock);
    size_t before = spool->text.length;
    bool has_room = !spool->failure && !text->failed && before < spool->options.most_backlog;
    if (has_room)
        fb_buffer_append(&spool->text, text->data, text->length);
    if (!has_room || spool->text.failed) {
        fb_buffer_truncate(&spool->text, before);
        if (spool->options.note_drops)
            spool->dropped++;
        else if (!spool->failure)
            spool->failure = ENOBUFS;
    }
    pthread_mutex_unlock(&spool->lock);
    if (before == 0)
        pthread_cond_signal(&spool->has_text);
}

void spool_move(struct spool *spool, int file)
{
    pthread_mutex_lock(&spool->lock);
    while (spool->text.length > 0 || spool->writing)
        pthread_cond_wait(&spool->is_idle, &spool->lock);
    spool->file = file;
    pthread_mutex_unlock(&spool->lock);
}

int spool_failure(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    int failure = spool->failure;
    pthread_mutex_unlock(&spool->lock);
    return failure;
}

int spool_close(struct spool *spool)
{
    pthread_mutex_lock(&spool->lock);
    spool->closing = true;
    pthread_cond_signal(&spool->has_text);
    pthread_mutex_unlock(&spool->lock);

    /* A stuck writer still uses the spool, so it is not freed. The process is about to exit. */
    struct timespec deadline = {.tv_sec = time(NULL) + CLOSE_PATIENCE_S + 1};
    if (pthread_timedjoin_np(spool->thread, NULL, &deadline) != 0)
        return ETIMEDOUT;
    int failure = spool->failure;
    pthread_cond_destroy(&spool->is_idle);
    pthread_cond_destroy(&spool->has_text);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
    return failure;
}
