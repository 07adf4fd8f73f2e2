/* spool.h - writing a file on a thread of its own, so that a slow disk or a stalled pipe never
 * holds up the caller. Any thread may write. */
#ifndef SERVER_BASE_SPOOL_H
#define SERVER_BASE_SPOOL_H

#include <firebreak/buffer.h>

struct spool;

struct spool_options {
    const char *thread_name;
    size_t most_backlog; /* Text that comes while this many bytes wait is dropped. */

    /* Appends a notice of how many writes were dropped. If this is NULL, the first drop or failure
     * ends the file, so that it has no gap. */
    void (*note_drops)(struct fb_buffer *out, size_t count);
};

/* The caller keeps `file`, and closes it after the spool. Returns NULL if memory ran out. */
struct spool *spool_open(int file, struct spool_options options);

/* Takes all of `text` or none. One that has `failed` counts as dropped. */
void spool_write(struct spool *spool, const struct fb_buffer *text);

/* Waits until the earlier text has been written, and sends later text to `file`. */
void spool_move(struct spool *spool, int file);

/* The errno for which the file has ended early, or 0. A drop is ENOBUFS. */
int spool_failure(struct spool *spool);

/* Writes what remains, frees the spool, and returns as spool_failure() does. If the file takes
 * nothing for some seconds, it gives up with ETIMEDOUT. */
int spool_close(struct spool *spool);

#endif
