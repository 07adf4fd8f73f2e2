#include <firebreak/clock.h>

#include "common/base/util.h"

struct fb_time fb_time_now(void)
{
    return (struct fb_time){clock_ns(CLOCK_MONOTONIC) / 1000000,
                            clock_ns(CLOCK_REALTIME) / 1000000};
}
