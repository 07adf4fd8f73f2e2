/* Compiling a map, in two steps. A player may be waiting during the first, so it only copies what
 * the second needs: the header, the kinds, and a row for each object. */
#include "common/compiled/compiled.h"

#include "common/compiled/layout.h"

/* -------------------------------------------------------------------------------------------------
 * Drafting. */

static void put_string(struct fb_buffer *out, const char *text)
{
    fb_buffer_append(out, text, strlen(text) + 1);
}

static void write_header(struct draft *draft, const struct map *map,
                         const struct header_spelling *spelling, uint32_t plain_kinds)
{
    struct fb_buffer strings = {0};
    put_string(&strings, map->header);
    put_string(&strings, spelling->has_name ? map->public.name : "");
    for (int edge = 0; edge < FB_EDGES; edge++)
        put_string(&strings, spelling->tiles[edge]);

    struct compiled_header header = {
        .width = map->public.width,
        .height = map->public.height,
        .enter_x = map->public.enter_x,
        .enter_y = map->public.enter_y,
        .reset_timeout = map->public.reset_timeout,
        .darkness = map->public.darkness,
        .difficulty = map->difficulty,
        .fixed_reset = map->public.fixed_reset,
        .is_unique = map->lifetime == FB_LIFETIME_UNIQUE,
        .group_at = (uint32_t)(map->reset_group.text - map->header),
        .group_length = (uint32_t)map->reset_group.length,
        .string_bytes = (uint32_t)strings.length,
        .warning_bytes = (uint32_t)draft->warnings.length,
        .plain_kinds = plain_kinds,
        .other_kinds = (uint32_t)draft->listing.kinds.count - plain_kinds,
    };
    fb_buffer_append(&draft->content, &header, sizeof header);
    fb_buffer_append(&draft->content, strings.data, strings.length);
    draft->content.failed |= strings.failed;
    fb_buffer_free(&strings);

    for (size_t i = 0; i < COUNT_OF(compiled_marks); i++)
        fb_buffer_append(&draft->content, map->marks[compiled_marks[i]],
                         mark_words(&map->public) * sizeof(uint64_t));
}

static void write_kind(struct fb_buffer *out, const struct fb_kind *kind)
{
    struct kind_image image = kind_image_of(kind);

    /* The traits end in padding, which is zeroed so that the same text always compiles to the same
     * bytes. */
    struct compiled_kind compiled;
    memset(&compiled, 0, sizeof compiled);
    memcpy(&compiled.traits, &image.traits, offsetof(struct fb_traits, move_on) + 1);
    compiled.archetype = (uint16_t)kind->archetype->index;
    compiled.artifact = image.artifact;
    compiled.count = image.count;
    compiled.size = (uint32_t)image.body.length;
    fb_buffer_append(out, &compiled, sizeof compiled);
    fb_buffer_append(out, image.body.text, image.body.length);
}

/* Returns how many kinds are plain. Those get the lowest numbers. */
static uint32_t number_kinds(struct draft *draft)
{
    const struct listed_kind *kinds = draft->listing.kinds.items;
    uint32_t next = 0;
    for (size_t i = 0; i < draft->listing.kinds.count; i++)
        if (kind_is_plain(kinds[i].kind))
            draft->numbers[i] = next++;
    uint32_t plain_kinds = next;
    for (size_t i = 0; i < draft->listing.kinds.count; i++)
        if (!kind_is_plain(kinds[i].kind))
            draft->numbers[i] = next++;
    return plain_kinds;
}

static void write_kinds(struct draft *draft, uint32_t plain_kinds)
{
    const struct listed_kind *kinds = draft->listing.kinds.items;
    struct fb_buffer *out = &draft->content;
    for (size_t i = 0; i < draft->listing.kinds.count; i++)
        if (draft->numbers[i] < plain_kinds)
            fb_buffer_append(out, &(uint16_t){(uint16_t)kinds[i].kind->archetype->index},
                             sizeof(uint16_t));
    for (size_t i = 0; i < draft->listing.kinds.count; i++)
        if (draft->numbers[i] >= plain_kinds)
            write_kind(out, kinds[i].kind);
    fb_buffer_append(out, "\0\0\0", -out->length % sizeof(struct record));
}

static bool draft_map(struct draft *draft, const struct map *map,
                      const struct read_context *reading)
{
    struct listing *listing = &draft->listing;
    if (draft->warnings.failed || draft->warnings.length > UINT32_MAX ||
        !array_make_room(&listing->rows, map->public.objects) ||
        !fbi_listing_add(listing, reading->order->items, reading->order->count) ||
        !(draft->numbers = calloc(listing->kinds.count + 1, sizeof *draft->numbers)))
        return false;
    draft->width = map->public.width;
    draft->height = map->public.height;
    uint32_t plain_kinds = number_kinds(draft);
    write_header(draft, map, reading->spelling, plain_kinds);
    write_kinds(draft, plain_kinds);
    return true;
}

struct warning_keeper {
    struct fb_buffer *kept;
    const struct fb_warning_sink *sink; /* Or NULL. It is given each warning too. */
};

static void keep_warning(void *context, const struct fb_warning *warning)
{
    const struct warning_keeper *keeper = context;
    fb_buffer_append(keeper->kept, &(uint32_t){warning->line}, sizeof(uint32_t));
    put_string(keeper->kept, warning->code);
    put_string(keeper->kept, warning->message);
    if (keeper->sink && keeper->sink->warn)
        keeper->sink->warn(keeper->sink->context, warning);
}

struct map *fbi_read_and_draft(const struct read_context *context, const char *path, int file,
                               struct draft *draft)
{
    struct warning_keeper keeper = {&draft->warnings, context->warnings};
    file_order order = {0};
    struct read_context reading = *context;
    reading.warnings = &(struct fb_warning_sink){keep_warning, &keeper};
    reading.spelling = &(struct header_spelling){0};
    reading.order = context->order ? context->order : &order;
    struct map *map = fbi_read_map(&reading, path, file);
    if (!map || !draft_map(draft, map, &reading))
        draft->content.failed = true;
    array_free(&order);
    return map;
}

void fbi_draft_free(struct draft *draft)
{
    fb_buffer_free(&draft->content);
    fb_buffer_free(&draft->warnings);
    fbi_listing_free(&draft->listing);
    free(draft->numbers);
    draft->numbers = NULL;
}

/* -------------------------------------------------------------------------------------------------
 * Finishing a draft. */

/* The row after an object and all that it holds. */
static const struct fb_row *skip(const struct fb_row *row)
{
    return row + 1 + row->contents;
}

/* The objects that lie on squares, in the records' order. */
struct sorted {
    uint32_t *rows; /* Indices into the listing. */
    size_t count;
    ARRAY(struct stretch) stretches;
};

/* A counting sort, which keeps each square's objects in the file's order. */
static bool sort_by_square(const struct draft *draft, struct sorted *sorted)
{
    const struct fb_row *rows = draft->listing.rows.items;
    size_t count = draft->listing.rows.count;
    size_t height = (size_t)draft->height, area = (size_t)draft->width * height;
    uint32_t *starts = calloc(area + 1, sizeof *starts);
    if (!starts || !(sorted->rows = calloc(count + 1, sizeof *sorted->rows))) {
        free(starts);
        return false;
    }
    for (size_t i = 0; i < count; i += 1 + rows[i].contents)
        starts[(size_t)rows[i].x * height + (size_t)rows[i].y + 1]++;
    for (size_t square = 0; square < area; square++)
        starts[square + 1] += starts[square];
    sorted->count = starts[area];

    struct stretch stretch = {0};
    for (uint32_t i = 0; i < count; i += 1 + rows[i].contents) {
        uint32_t place = starts[(size_t)rows[i].x * height + (size_t)rows[i].y]++;
        sorted->rows[place] = i;
        if (place != stretch.first + stretch.count) {
            if (stretch.count > 0)
                array_push(&sorted->stretches, stretch);
            stretch = (struct stretch){place, 0};
        }
        stretch.count++;
    }
    free(starts);
    return array_push(&sorted->stretches, stretch);
}

static inline void put_record(struct fb_buffer *out, unsigned code, int value)
{
    struct record record = {(uint16_t)code, (int16_t)value};
    fb_buffer_append(out, &record, sizeof record);
}

static void put_command(struct fb_buffer *out, enum command command, int operand)
{
    put_record(out, command * 2, operand);
}

static void write_long(struct draft *draft, const struct fb_row *row)
{
    struct long_record record = {
        .kind = draft->numbers[row->kind], .x = row->x, .y = row->y, .elevation = row->elevation};
    for (const struct fb_row *item = row + 1; item < skip(row); item = skip(item))
        record.holds++;
    fb_buffer_append(&draft->content, &record, sizeof record);
    for (const struct fb_row *item = row + 1; item < skip(row); item = skip(item))
        write_long(draft, item);
}

/* `step` is how many squares down the column the object is from the last. */
static void write_object(struct draft *draft, const struct fb_row *row, int step)
{
    uint32_t kind = draft->numbers[row->kind];
    bool is_long = row->contents > 0 || kind >= SHORT_KINDS;
    if (step > !is_long) {
        put_command(&draft->content, SKIP_ROWS, step);
        step = 0;
    }
    if (is_long) {
        put_command(&draft->content, LONG_OBJECT, 0);
        write_long(draft, row);
    } else {
        put_record(&draft->content, (kind + FIRST_KIND) * 2 + (unsigned)step, row->elevation);
    }
}

static void write_objects(struct draft *draft, const struct sorted *sorted)
{
    int x = 0, y = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        const struct fb_row *row = &draft->listing.rows.items[sorted->rows[i]];
        for (; x < row->x; x++, y = 0)
            put_command(&draft->content, NEXT_COLUMN, 0);
        write_object(draft, row, row->y - y);
        y = row->y;
    }
    put_command(&draft->content, END_OF_MAP, 0);
}

bool fbi_draft_finish(struct draft *draft)
{
    struct fb_buffer *out = &draft->content;
    struct sorted sorted = {0};
    bool ok = !out->failed && sort_by_square(draft, &sorted);
    if (ok) {
        write_objects(draft, &sorted);
        uint32_t count = (uint32_t)sorted.stretches.count;
        fb_buffer_append(out, &count, sizeof count);
        fb_buffer_append(out, sorted.stretches.items, count * sizeof(struct stretch));
        fb_buffer_append(out, draft->warnings.data, draft->warnings.length);
    }
    free(sorted.rows);
    array_free(&sorted.stretches);
    return ok && !out->failed;
}
