/* report_html.h - the report as one self-contained HTML file. Its sources are in report_html/. */
#ifndef SERVER_LAB_REPORT_HTML_H
#define SERVER_LAB_REPORT_HTML_H

#include <firebreak/error.h>

#include <jansson.h>

/* Fails with FB_INVALID if `path` cannot be written. Call it before the benchmarks take their
 * time. */
bool report_html_check_destination(const char *path, struct fb_error *error);

/* Replaces the file atomically. On failure it is as it was, and nothing else is left behind. */
bool report_html_write(const json_t *report, const char *path, struct fb_error *error);

#endif
