/* json.h - JSON strings from text that may not be UTF-8, such as a map's. Any thread. */
#ifndef SERVER_BASE_JSON_H
#define SERVER_BASE_JSON_H

#include <firebreak/buffer.h>

#include <jansson.h>

enum json_controls {
    KEEP_CONTROLS,
    MASK_CONTROLS, /* As text_append_safe() does, for a string that may be printed on a terminal. */
};

/* Returns a new reference, or NULL if memory ran out. Bytes that are not UTF-8 count as Latin-1. */
json_t *json_text(const char *text, enum json_controls controls);

/* A count of bytes, or null for FB_UNKNOWN_BYTES. Returns as json_text() does. */
json_t *json_bytes(size_t bytes);

/* Appends `json` as one line, and releases it. A NULL `json` means that memory ran out, and sets
 * `out->failed`. */
void json_write(json_t *json, struct fb_buffer *out);

#endif
