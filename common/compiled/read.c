/* Reading a compiled map. The checksums catch damage, but nothing here relies on them: whatever the
 * bytes are, they are refused or make a map that is safe to use. */
#include "common/compiled/compiled.h"

#include "common/compiled/layout.h"
#include "common/map/builder.h"
#include "common/object/archetype.h"

struct counted_kind {
    const struct fb_kind *kind;
    uint32_t users;
};

struct reading {
    const struct read_context *context;
    struct blocks *input;
    struct compiled_header header;
    struct counted_kind *kinds;
    size_t kind_count; /* Those that have been read. */
    unsigned x, y;     /* The square that the last object went on. */
    struct builder builder;
};

/* Takes a string and its NUL off the front of `rest`. Returns NULL if there is no NUL. */
static const char *take_string(struct span *rest)
{
    const char *text = rest->text, *end = memchr(text, '\0', rest->length);
    if (!end)
        return NULL;
    *rest = (struct span){end + 1, rest->length - (size_t)(end + 1 - text)};
    return text;
}

static bool is_within(int32_t number, int32_t least, int32_t most)
{
    return number >= least && number <= most;
}

static bool header_is_sound(const struct compiled_header *header)
{
    return is_within(header->width, 1, FB_MAX_MAP_SIDE) &&
           is_within(header->height, 1, FB_MAX_MAP_SIDE) &&
           header->width * header->height <= FB_MAX_MAP_AREA &&
           is_within(header->enter_x, -1, FB_MAX_MAP_SIDE) &&
           is_within(header->enter_y, -1, FB_MAX_MAP_SIDE) &&
           is_within(header->reset_timeout, 1, LONGEST_RESET) &&
           is_within(header->darkness, 0, FB_MAX_DARKNESS) && header->difficulty >= 0;
}

static bool make_map(struct reading *reading, const char *path)
{
    const struct compiled_header *header = &reading->header;
    struct span rest = {blocks_take(reading->input, header->string_bytes), header->string_bytes};
    const char *lines = rest.text ? take_string(&rest) : NULL;
    const char *name = lines ? take_string(&rest) : NULL;
    if (!name || (uint64_t)header->group_at + header->group_length >= (uint64_t)(name - lines))
        return false;

    struct fb_map like = {
        .path = path,
        .name = *name ? name : path,
        .width = header->width,
        .height = header->height,
        .enter_x = header->enter_x,
        .enter_y = header->enter_y,
        .reset_timeout = header->reset_timeout,
        .darkness = header->darkness,
        .fixed_reset = header->fixed_reset != 0,
    };
    char tiles[FB_EDGES][FB_MAX_PATH];
    for (int edge = 0; edge < FB_EDGES; edge++) {
        const char *target = take_string(&rest);
        if (!target || (*target && !fb_path_resolve(path, target, tiles[edge])))
            return false;
        like.tiles[edge] = *target ? tiles[edge] : NULL;
    }
    if (!fbi_builder_make_map(&reading->builder, &like, lines))
        return false;

    struct map *map = reading->builder.map;
    map->lifetime = header->is_unique ? FB_LIFETIME_UNIQUE : FB_LIFETIME_RESETS;
    map->difficulty = header->difficulty;
    map->reset_group = (struct span){map->header + header->group_at, header->group_length};
    return true;
}

static bool read_marks(struct reading *reading)
{
    struct map *map = reading->builder.map;
    size_t words = mark_words(&map->public), area = square_index(map, map->public.width, 0);
    for (size_t i = 0; i < COUNT_OF(compiled_marks); i++) {
        uint64_t *marks = map->marks[compiled_marks[i]];
        if (!blocks_copy(reading->input, marks, words * sizeof *marks) ||
            marks[words - 1] >> (area - 1) % 64 > 1)
            return false;
    }
    return true;
}

/* No text is being parsed, so the memo's memory is free, and it is faulted in already. */
static struct counted_kind *kept_table(const struct reading *reading)
{
    return (void *)reading->context->reader->memo.first_chunk;
}

static bool make_table(struct reading *reading)
{
    /* A file cannot define more kinds than this, since each needs an `arch` line and an `end`. */
    uint64_t count = (uint64_t)reading->header.plain_kinds + reading->header.other_kinds;
    if (count > FB_MAX_FILE_SIZE / strlen("arch a\nend\n"))
        return false;
    size_t size = (size_t)count * sizeof *reading->kinds;
    reading->kinds = size <= sizeof reading->context->reader->memo.first_chunk ? kept_table(reading)
                                                                               : malloc(size);
    return reading->kinds != NULL;
}

static bool read_plain_kinds(struct reading *reading)
{
    const struct archetype_slot *slots = fbi_archetype_slots(reading->context->archetypes);
    size_t known = fb_archetypes_count(reading->context->archetypes);
    size_t count = reading->header.plain_kinds;
    const char *indices = blocks_take(reading->input, count * sizeof(uint16_t));
    if (!indices)
        return false;
    for (size_t i = 0; i < count; i++) {
        uint16_t index;
        memcpy(&index, indices + i * sizeof index, sizeof index);
        if (index >= known)
            return false;
        reading->kinds[i] = (struct counted_kind){slots[index].kind, 0};
        archetype_prefetch_parts(&slots[index]);
    }
    reading->kind_count = count;
    return true;
}

static bool artifact_exists(const struct reading *reading, size_t index)
{
    const struct fb_archetypes *artifacts =
        fbi_archetype_artifacts(fb_archetype_at(reading->context->archetypes, 0));
    return artifacts && index < fb_archetypes_count(artifacts);
}

static bool read_other_kinds(struct reading *reading)
{
    const struct archetype_slot *slots = fbi_archetype_slots(reading->context->archetypes);
    size_t known = fb_archetypes_count(reading->context->archetypes);
    for (size_t i = 0; i < reading->header.other_kinds; i++) {
        struct compiled_kind compiled;
        if (!blocks_copy(reading->input, &compiled, sizeof compiled) || compiled.archetype >= known)
            return false;
        archetype_prefetch_parts(&slots[compiled.archetype]);
        struct kind_image image = {compiled.traits,
                                   compiled.count,
                                   compiled.artifact,
                                   {blocks_take(reading->input, compiled.size), compiled.size}};
        if (!image.body.text || !fbi_kind_image_is_sound(&image) ||
            (UNLIKELY(image.artifact) && !artifact_exists(reading, image.artifact)))
            return false;
        const struct fb_kind *kind =
            fbi_builder_copy_kind(&reading->builder, slots[compiled.archetype].archetype, &image);
        if (!kind)
            return false;
        reading->kinds[reading->kind_count++] = (struct counted_kind){kind, 0};
    }
    return blocks_take(reading->input, -blocks_offset(reading->input) % sizeof(struct record));
}

/* The fast path, which places one object for each record. Returns true if it stopped because the
 * builder's spares or the block ran out, and false if it met a record that it does not handle. */
static NEVER_INLINE bool read_run(struct reading *reading)
{
    struct builder_run run = builder_run_begin(&reading->builder, reading->x, reading->y);
    struct counted_kind *kinds = reading->kinds;
    const size_t kind_count = reading->kind_count, height = (size_t)run.map->height;
    const char *at = reading->input->at;
    size_t count = (size_t)(reading->input->end - at) / sizeof(struct record);
    const char *end = at + MIN(count, builder_run_room(&run)) * sizeof(struct record);

    for (struct record record; at < end; at += sizeof record) {
        memcpy(&record.code, at + offsetof(struct record, code), sizeof record.code);
        memcpy(&record.value, at + offsetof(struct record, value), sizeof record.value);
        size_t number = (size_t)record.code / 2 - FIRST_KIND;
        size_t step = record.code % 2;
        if (UNLIKELY(number >= kind_count || run.y + step >= height))
            break;
        kinds[number].users++;
        builder_run_place(&run, kinds[number].kind, record.value, step);
    }
    builder_run_end(&reading->builder, &run);
    reading->input->at = at;
    reading->y = (unsigned)run.y;
    return at == end && count > 0;
}

/* Each object is linked before what it holds is read, so a failure leaves none loose. */
static bool read_long(struct reading *reading, struct fb_object *holder, unsigned depth)
{
    struct builder *builder = &reading->builder;
    struct long_record record;
    if (depth == MAX_NESTING || !blocks_copy(reading->input, &record, sizeof record) ||
        record.kind >= reading->kind_count || !builder_ensure_spare(builder))
        return false;

    struct counted_kind *counted = &reading->kinds[record.kind];
    counted->users++;
    struct fb_object *object = builder_take(builder, counted->kind, record.elevation);
    if (holder) {
        object->x = record.x;
        object->y = record.y;
        object_hold(holder, object);
    } else {
        builder_place_simple(&builder->map->public, object, reading->x, reading->y);
    }
    for (uint32_t i = 0; i < record.holds; i++)
        if (!read_long(reading, object, depth + 1))
            return false;
    return true;
}

/* Carries out one command. None moves backwards, so builder_run_place() finds the squares ahead
 * empty. */
static bool obey(struct reading *reading, struct record record)
{
    const struct fb_map *map = &reading->builder.map->public;
    switch (record.code / 2) {
    case NEXT_COLUMN:
        reading->y = 0;
        return ++reading->x < (unsigned)map->width;
    case SKIP_ROWS:
        reading->y += (uint16_t)record.value;
        return reading->y < (unsigned)map->height;
    case LONG_OBJECT:
        return read_long(reading, NULL, 0);
    default:
        return false;
    }
}

static bool read_objects(struct reading *reading)
{
    struct blocks *input = reading->input;
    for (;;) {
        if ((input->at == input->end && !fbi_blocks_next(input)) ||
            !builder_ensure_spare(&reading->builder))
            return false;
        if (read_run(reading))
            continue;
        struct record record;
        if (!blocks_copy(input, &record, sizeof record))
            return false;
        if (record.code / 2 == END_OF_MAP)
            return true;
        if (!obey(reading, record))
            return false;
    }
}

/* Puts the objects, which were taken in the records' order, into the file's. Each is crossed off as
 * it is moved, so the result has every object once. */
static bool reorder(file_order *order, const char *stretches, size_t count)
{
    file_order moved = {0};
    bool ok = array_make_room(&moved, order->count);
    for (size_t i = 0; ok && i < count; i++) {
        struct stretch stretch;
        memcpy(&stretch, stretches + i * sizeof stretch, sizeof stretch);
        for (size_t at = stretch.first; ok && stretch.count-- > 0; at++) {
            if ((ok = at < order->count && order->items[at])) {
                moved.items[moved.count++] = order->items[at];
                order->items[at] = NULL;
            }
        }
    }
    ok = ok && moved.count == order->count;
    array_free(order);
    *order = moved;
    return ok;
}

static bool read_order(struct reading *reading)
{
    uint32_t count;
    if (!blocks_copy(reading->input, &count, sizeof count))
        return false;
    const char *stretches = blocks_take(reading->input, count * sizeof(struct stretch));
    file_order *order = reading->context->order;
    return stretches && (!order || count <= 1 || reorder(order, stretches, count));
}

/* Gives the stored warnings to `sink`. If that is NULL, it only checks that they are well
 * formed. */
static bool give_warnings(struct span rest, const struct fb_warning_sink *sink, const char *name)
{
    for (uint32_t line; rest.length > sizeof line;) {
        memcpy(&line, rest.text, sizeof line);
        rest = (struct span){rest.text + sizeof line, rest.length - sizeof line};
        const char *code = take_string(&rest), *message = take_string(&rest);
        if (!message || !*message || !*code || line == 0)
            return false;
        if (sink && sink->warn)
            sink->warn(sink->context, &(struct fb_warning){code, name, line, message});
    }
    return rest.length == 0;
}

/* The warnings are read last, and all are checked before any is given. A later failure would send
 * the load to the map's text, which would give the same warnings again. */
static bool read_warnings(struct reading *reading)
{
    size_t size = reading->header.warning_bytes;
    struct span warnings = {blocks_take(reading->input, size), size};
    return warnings.text && give_warnings(warnings, NULL, NULL) &&
           give_warnings(warnings, reading->context->warnings, reading->context->name);
}

static void count_users(struct reading *reading)
{
    for (size_t i = reading->header.plain_kinds; i < reading->kind_count; i++) {
        const struct counted_kind *counted = &reading->kinds[i];

        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): `kind_count` counts filled entries. */
        builder_set_users(counted->kind, MAX(counted->users, 1U));
        if (UNLIKELY(counted->users == 0))
            reading->builder.map->kind_bytes -=
                fbi_kind_release(reading->builder.origin.table, counted->kind);
    }
}

struct map *fbi_read_compiled(const struct read_context *context, const char *path,
                              struct blocks *input)
{
    struct reading reading;
    reading.context = context;
    reading.input = input;
    reading.kinds = NULL;
    reading.kind_count = reading.x = reading.y = 0;
    if (!blocks_copy(input, &reading.header, sizeof reading.header) ||
        !header_is_sound(&reading.header))
        return NULL;

    fbi_builder_begin(&reading.builder, &context->origin, context->profile);
    builder_note_order(&reading.builder, context->order);
    bool ok = make_map(&reading, path) && read_marks(&reading) && make_table(&reading) &&
              read_plain_kinds(&reading) && read_other_kinds(&reading) && read_objects(&reading);
    count_users(&reading);
    fbi_builder_end(&reading.builder);
    if (reading.kinds != kept_table(&reading))
        free(reading.kinds);
    if (ok && read_order(&reading) && read_warnings(&reading))
        return reading.builder.map;
    fbi_map_free(reading.builder.map);
    return NULL;
}
