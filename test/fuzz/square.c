/* The text of a stored square or an inventory is either refused or is stored again unchanged. */
#include "test/fuzz/fuzz.h"

#include <string.h>

static bool rewrite(const char *text, size_t size, struct fb_buffer *out)
{
    struct read_context context = fuzz_context();
    struct fb_object *top = NULL;
    bool ok = fbi_read_objects(&context, (struct span){text, size}, &top);
    fbi_write_objects(out, top);
    fbi_objects_free(context.origin.table, top);
    fuzz_require_clean(&context, ok);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fb_buffer first = {0}, second = {0};
    if (rewrite((const char *)data, size, &first)) {
        REQUIRE(rewrite(fb_buffer_text(&first), first.length, &second));
        REQUIRE(strcmp(fb_buffer_text(&first), fb_buffer_text(&second)) == 0);
    }
    fb_buffer_free(&first);
    fb_buffer_free(&second);
    return 0;
}
