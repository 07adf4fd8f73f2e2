/* A map that parses is the same from its compiled form. And whatever is then done to that form,
 * behind good checksums, it is refused or makes a map that is safe to use.
 *
 * The input's first line is the damage, and the rest is the map's text. So the seeds stay good when
 * the format changes. A rest that does not parse is taken for a compiled map itself. */
#include "test/fuzz/fuzz.h"

#include "common/compiled/compiled.h"
#include "common/map/map.h"
#include "test/unit/support_same.h"

#include <string.h>

/* Larger maps are legal, but walking their empty squares would be all that the fuzzer did. */
enum { LARGEST_WORTH_WALKING = 10000 };

static struct map *read_back(const struct read_context *context, struct span content)
{
    struct fb_buffer blocks = {0};
    fbi_blocks_write(&blocks, content, 0);
    struct blocks input =
        blocks_from(fuzz_file(fb_buffer_text(&blocks), blocks.length), 0, context);
    file_order order = {0};
    struct read_context ordered = *context;
    ordered.order = &order;
    struct map *map = fbi_read_compiled(&ordered, "/a/map", &input);
    for (size_t i = 0; map && i < order.count; i++)
        REQUIRE(order.items[i]->map == &map->public);
    array_free(&order);
    fbi_reader_finish_text(context->reader);
    fb_buffer_free(&blocks);
    return map;
}

static bool is_small(const struct map *map)
{
    return map && map->public.width * map->public.height <= LARGEST_WORTH_WALKING;
}

static bool compile_and_compare(const struct read_context *context, struct span text,
                                struct fb_buffer *content)
{
    struct map *parsed = fbi_read_map(context, "/a/map", fuzz_file(text.text, text.length));
    if (is_small(parsed)) {
        struct draft draft = {0};
        struct map *drafted =
            fbi_read_and_draft(context, "/a/map", fuzz_file(text.text, text.length), &draft);
        REQUIRE(drafted && fbi_draft_finish(&draft));
        uint64_t hash = drafted->source_hash;
        fb_buffer_append(content, draft.content.data, draft.content.length);
        fbi_draft_free(&draft);
        fbi_map_free(drafted);
        struct map *copy = read_back(context, (struct span){content->data, content->length});
        REQUIRE(copy);
        copy->source_hash = hash;
        REQUIRE(!map_difference(&parsed->public, &copy->public));
        fbi_map_free(copy);
    }
    fbi_map_free(parsed);
    return content->length > 0;
}

/* Each three bytes are a place and what to put there. Two that are left over say where to cut. */
static void damage(struct fb_buffer *content, const uint8_t *plan, size_t size)
{
    for (; size >= 3; plan += 3, size -= 3)
        content->data[(plan[0] + 256U * plan[1]) % content->length] = (char)plan[2];
    if (size == 2)
        fb_buffer_truncate(content, (plan[0] + 256U * plan[1]) % content->length);
}

static void use(struct map *map)
{
    struct fb_buffer written = {0};
    REQUIRE(fbi_map_build_tails(map));
    fb_map_write(&map->public, &written);
    fb_buffer_append(&written, map->reset_group.text, map->reset_group.length);
    fb_buffer_free(&written);

    size_t count = 0;
    for (int x = 0; x < map->public.width; x++)
        for (int y = 0; y < map->public.height; y++)
            for (struct fb_object *each = fb_map_top(&map->public, x, y); each;
                 each = each->below) {
                REQUIRE(each->x == x && each->y == y && *fb_object_name(each));
                count += fbi_object_count(each);
            }
    REQUIRE(count == map->public.objects);
    for (enum mark mark = 0; mark < MARKS; mark++)
        for (struct mark_cursor at = {0}; fbi_map_next_marked(map, mark, &at);)
            REQUIRE(fb_map_contains(&map->public, at.x, at.y));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *newline = size > 0 ? memchr(data, '\n', size) : NULL;
    if (!newline)
        return 0;
    size_t plan_size = (size_t)(newline - data);
    struct span rest = {(const char *)newline + 1, size - plan_size - 1};

    struct read_context context = fuzz_context();
    struct fb_buffer content = {0};
    if (compile_and_compare(&context, rest, &content)) {
        damage(&content, data, plan_size);
        rest = (struct span){content.data, content.length};
    }
    struct map *map = read_back(&context, rest);
    if (is_small(map))
        use(map);
    fbi_map_free(map);
    fb_buffer_free(&content);
    fuzz_require_clean(&context, true);
    return 0;
}
