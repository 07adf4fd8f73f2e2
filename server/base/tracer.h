/* tracer.h - writing down what a world does, in two kinds of file.
 *
 *   The trace      The holds, releases and prefetches that it is asked for. --record writes it, and
 *                  `bench replay` reads it; docs/lab.md has the format.
 *   The timeline   Its work, thread by thread, in Chrome's trace format. --trace writes it.
 *
 * No caller waits for the disk. Loop thread only. Every function but tracer_open() accepts NULL,
 * and then does nothing. */
#ifndef SERVER_BASE_TRACER_H
#define SERVER_BASE_TRACER_H

#include <firebreak/profile.h>
#include <firebreak/world.h>

struct tracer;

/* The files to write, which are replaced. Each may be NULL. */
struct tracer_files {
    const char *trace, *timeline;
    bool keeps_old_trace; /* As FILE.N, so that a restart loses no recording. */
};

/* Begins to observe the world, and sets `*tracer`, which is NULL if there are no files. The paths
 * must outlive it. Fails with FB_INVALID if a file cannot be written, or is one of the store's in
 * `state`. */
bool tracer_open(struct tracer **tracer, struct fb_world *world, struct tracer_files files,
                 const char *state, struct fb_error *error);

/* Puts a stretch of the loop's work in the timeline. It ends now. `map` may be NULL. */
void tracer_add_work(struct tracer *tracer, const char *name, const char *map, int64_t nanoseconds);

/* Adds the world's own work on the loop, as its hook `spent` reports that. */
void tracer_add_spent(struct tracer *tracer, enum fb_work work, const struct fb_site *site,
                      int64_t nanoseconds);

/* Fails, once for each file, when that can no longer be written. The file then ends there. */
bool tracer_check(struct tracer *tracer, struct fb_error *error);

/* Call it after the world has closed. It fails as tracer_check() does, and frees the tracer. */
bool tracer_close(struct tracer *tracer, struct fb_error *error);

#endif
