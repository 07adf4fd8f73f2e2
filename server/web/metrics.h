/* metrics.h - a snapshot in Prometheus's text format. Any thread. */
#ifndef SERVER_WEB_METRICS_H
#define SERVER_WEB_METRICS_H

#include "server/web/snapshot.h"

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Appends to `out`, which has `failed` if memory ran out. */
void metrics_write(const struct snapshot *snapshot, struct fb_time now, struct fb_buffer *out);

#endif
