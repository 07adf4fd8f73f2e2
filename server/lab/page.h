/* page.h - a survey as one HTML file that needs no other. Its sources are in page/. */
#ifndef SERVER_LAB_PAGE_H
#define SERVER_LAB_PAGE_H

#include <firebreak/error.h>

#include <jansson.h>

/* Fails, with FB_INVALID, if page_write() is bound to. That is best known before the measuring. */
bool page_check_destination(const char *path, struct fb_error *error);

/* Replaces the file at a stroke. On failure it is as it was, and nothing else is left behind. */
bool page_write(const json_t *survey, const char *path, struct fb_error *error);

#endif
