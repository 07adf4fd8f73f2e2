/* Making and writing JSON with Jansson. */
#include "server/base/json.h"

#include <firebreak/heap.h>

#include "server/base/text.h"

#include <string.h>

json_t *json_text(const char *text, enum json_controls controls)
{
    struct fb_buffer utf8 = {0};
    if (controls == MASK_CONTROLS)
        text_append_safe(&utf8, text, " ");
    else
        fbi_utf8_append(&utf8, text, strlen(text));
    json_t *string = utf8.failed ? NULL : json_string(fb_buffer_text(&utf8));
    fb_buffer_free(&utf8);
    return string;
}

json_t *json_bytes(size_t bytes)
{
    return bytes == FB_UNKNOWN_BYTES ? json_null() : json_integer((json_int_t)bytes);
}

static int append_to_buffer(const char *bytes, size_t count, void *buffer)
{
    fb_buffer_append(buffer, bytes, count);
    return 0;
}

void json_write(json_t *json, struct fb_buffer *out)
{
    if (json_dump_callback(json, append_to_buffer, out, JSON_COMPACT | JSON_ENCODE_ANY) != 0)
        out->failed = true;
    fb_buffer_puts(out, "\n");
    json_decref(json);
}
