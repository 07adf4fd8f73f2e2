/* clock.h - time, which the library takes as an argument. Any thread. */
#ifndef FIREBREAK_CLOCK_H
#define FIREBREAK_CLOCK_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In milliseconds. Every wait runs on monotonic time. Wall time only carries reset deadlines from
 * one run to the next, so it may jump. */
struct fb_time {
    int64_t monotonic, wall;
};

#define FB_NEVER INT64_MAX

struct fb_time fb_time_now(void);

#ifdef __cplusplus
}
#endif

#endif
