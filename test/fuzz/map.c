/* Any bytes are either refused or make a map that is written back the same every time, whether the
 * reader takes its shortcut or not. */
#include "test/fuzz/fuzz.h"

#include "common/map/map.h"

#include <string.h>

/* Larger maps are legal, but walking their empty squares would be all that the fuzzer did. */
enum { LARGEST_WORTH_WRITING = 10000 };

static void ignore_header(void *context UNUSED, const char *text UNUSED, unsigned line UNUSED)
{
}

static void ignore_object(void *context UNUSED, const struct fb_object *object UNUSED,
                          unsigned line UNUSED)
{
}

static bool rewrite(const struct read_context *context, const void *data, size_t size,
                    struct fb_buffer *out)
{
    struct map *map = fbi_read_map(context, "/a/map", fuzz_file(data, size));
    if (map && map->public.width * map->public.height <= LARGEST_WORTH_WRITING) {
        REQUIRE(fbi_map_build_tails(map));
        fb_map_write(&map->public, out);
    }
    fbi_map_free(map);
    fuzz_require_clean(context, map != NULL);
    return out->length > 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct read_context quick = fuzz_context(), careful = quick;
    careful.observer = &(struct fb_line_observer){ignore_header, ignore_object, NULL};
    struct fb_buffer first = {0}, other = {0}, second = {0};
    if (rewrite(&quick, data, size, &first)) {
        REQUIRE(rewrite(&careful, data, size, &other) && strcmp(first.data, other.data) == 0);
        REQUIRE(rewrite(&quick, first.data, first.length, &second) &&
                strcmp(first.data, second.data) == 0);
    }
    fb_buffer_free(&first);
    fb_buffer_free(&other);
    fb_buffer_free(&second);
    return 0;
}
