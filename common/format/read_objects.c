/* Objects, from a map file or from the store.
 *
 * read_line() is the definition of the format: it takes any line, and gives every error and
 * warning. read_lines_fast() is a shortcut that takes the lines which are spelt the usual way
 * and have been seen before, about 97 in 100, and stops at any other. */
#include "common/format/reader.h"

#include "common/object/archetype.h"
#include "common/object/artifact.h"

#include <endian.h>

/* An object between its `arch` and its `end`. It is allocated at the `end`. */
struct open_object {
    struct memo_node *node;
    struct fb_object *inventory;
    int x, y, elevation;
    unsigned line;
    uint8_t flags;
};

struct parse {
    const struct read_context *context;
    struct lines *lines;
    struct memo *memo;
    struct builder builder;
    struct fb_object *list; /* The top-level objects, if the builder has no map. */
    unsigned depth;
    struct open_object open[MAX_NESTING];
};

static inline uint64_t load_word(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return le64toh(word);
}

/* A string constant of up to seven characters, as load_word() would see it. */
#define PREFIX(text) (load_word(text "\0\0\0\0\0\0\0") & PREFIX_MASK(text))
#define PREFIX_MASK(text) ((UINT64_C(1) << 8 * (sizeof(text) - 1)) - 1)
#define STARTS_WITH(word, text) (((word)&PREFIX_MASK(text)) == PREFIX(text))

/* Reads one to eight digits at once. Returns a value above 99,999,999 if the text is anything
 * else. */
static inline uint32_t parse_digits(const char *text, size_t count)
{
    if (UNLIKELY(count - 1 >= 8))
        return UINT32_MAX;
    uint64_t digits = (load_word(text) ^ UINT64_C(0x3030303030303030)) << (64 - 8 * count);
    if (UNLIKELY(((digits + UINT64_C(0x7676767676767676)) | digits) & UINT64_C(0x8080808080808080)))
        return UINT32_MAX;
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
    return (uint32_t)(digits * (UINT64_C(10000) << 32 | 1) >> 32);
}

/* Like parse_digits(), for the one to four digits of an `x` or `y` line. `word` is the line's first
 * eight bytes. */
static inline bool parse_coordinate(uint64_t word, size_t line_length, unsigned *coordinate)
{
    if (UNLIKELY(line_length - 3 >= 4))
        return false;
    uint32_t digits = ((uint32_t)(word >> 16) ^ 0x30303030) << (48 - 8 * line_length);
    if (UNLIKELY(((digits + 0x76767676) | digits) & 0x80808080))
        return false;
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF;
    *coordinate = digits * (100 << 16 | 1) >> 16;
    return true;
}

/* `elevation` is a custom key, so it is text. It moves into the object only if it will be written
 * back the same: in range, with no plus sign and no leading zero. */
static inline bool parse_elevation(struct span text, int *elevation)
{
    size_t negative = text.text[0] == '-';
    uint32_t size = parse_digits(text.text + negative, text.length - negative);
    if (UNLIKELY(size > INT16_MAX || (text.text[negative] == '0' && text.length > 1)))
        return false;
    *elevation = negative ? -(int)size : (int)size;
    return true;
}

static inline struct fb_object *take_object(struct parse *parse, struct memo_node *node,
                                            int elevation)
{
    node->users++;
    return builder_take(&parse->builder, node->kind, elevation);
}

/* Takes lines of top-level objects for as long as they are common ones. */
static void read_lines_fast(struct parse *parse)
{
    struct lines *lines = parse->lines;
    struct fb_map *map = &parse->builder.map->public;
    const size_t count = lines->count;
    size_t next = lines->next, start = lines->start;

    /* The open object is held in registers. With none open the node is NULL, which is the root of
     * the memo, where only `arch` lines are known. */
    struct open_object *open = &parse->open[0];
    struct memo_node *node = parse->depth > 0 ? open->node : NULL;
    unsigned x = (unsigned)open->x, y = (unsigned)open->y;
    int elevation = open->elevation;

    for (; next < count; start = lines->ends[next++] + 1U) {
        struct span line = {lines->window + start, lines->ends[next] - start};
        uint64_t word = load_word(line.text);

        if (!node) {
            struct memo_node *found = memo_find(parse->memo, NULL, line);
            if (UNLIKELY(!found || found->needs_slow_path))
                break;
            node = found;
            x = y = 0;
            elevation = FB_NO_ELEVATION;
            open->line = lines->lines_before + (unsigned)next + 1;
        } else if (STARTS_WITH(word, "x ")) {
            if (UNLIKELY(!parse_coordinate(word, line.length, &x)))
                break;
        } else if (STARTS_WITH(word, "y ")) {
            if (UNLIKELY(!parse_coordinate(word, line.length, &y)))
                break;
        } else if (STARTS_WITH(word, "end\n")) {
            if (UNLIKELY(!node->kind || x >= (unsigned)map->width || y >= (unsigned)map->height))
                break;
            if (UNLIKELY(node->needs_care)) {
                if (node->is_special)
                    break;
                map_mark_for(map_of(map), node->kind, (int)x, (int)y);
            }
            if (UNLIKELY(!builder_ensure_spare(&parse->builder)))
                break;
            builder_place_simple(map, take_object(parse, node, elevation), x, y);
            node = NULL;
        } else if (word == load_word("elevatio") && STARTS_WITH(load_word(line.text + 8), "n ")) {
            if (!parse_elevation((struct span){line.text + 10, line.length - 10}, &elevation))
                break;
        } else {
            struct memo_node *found = memo_find(parse->memo, node, line);
            if (UNLIKELY(!found || found->needs_slow_path))
                break;
            node = found;
        }
    }

    lines->next = next;
    lines->start = start;
    parse->depth = node != NULL;
    *open = (struct open_object){node, NULL, (int)x, (int)y, elevation, open->line, 0};
}

static bool can_take_fast_path(const struct parse *parse)
{
    if (!parse->builder.map || parse->depth > 1 || parse->context->observer)
        return false;
    const struct open_object *open = &parse->open[0];
    return parse->depth == 0 || (!open->inventory && !open->node->is_special);
}

static bool open_object(struct parse *parse, struct span line, const struct field *field)
{
    unsigned number = lines_number(parse->lines);
    if (field->value.length == 0)
        return fbi_lines_fail(parse->lines, number, "`arch` names no archetype");
    if (parse->depth == MAX_NESTING)
        return fbi_lines_fail(parse->lines, number,
                              "objects are nested more than %d deep; is an `end` missing?",
                              MAX_NESTING);

    struct memo_node *node = memo_find(parse->memo, NULL, line);
    if (!node) {
        node = fbi_memo_add(parse->memo, NULL, line,
                            &(struct setting){.key = FB_KEY_ARCH, .value = field->value});
        if (!node)
            return fbi_lines_fail_memory(parse->lines);
        const struct fb_archetypes *archetypes = parse->context->archetypes;
        const struct archetype_slot *known = fbi_archetype_find(archetypes, field->value);

        /* A placeholder has the blank archetype, and its first setting is the unknown name. */
        node->archetype = known ? known->archetype : fb_archetype_at(archetypes, 0);
        node->kind = known ? known->kind : NULL;
        node->depth = !known;
        __builtin_prefetch(node->archetype);
        __builtin_prefetch(node->kind);
        if (known)
            archetype_prefetch_parts(known);
        node->is_special = known && known->is_special;
        node->needs_care = known && (known->is_special || known->needs_mark);
        node->needs_slow_path = !known || known->is_special;
    }
    if (node->depth > 0)
        READ_WARN(parse->context, "unknown-archetype",
                  "unknown archetype `%.*s`; the object is kept, but does nothing",
                  SPAN_ARGS(field->value));

    bool has_offset = node->is_special && parse->builder.map && parse->depth == 0;
    parse->open[parse->depth++] = (struct open_object){
        .node = node,
        .x = has_offset ? node->archetype->x : 0,
        .y = has_offset ? node->archetype->y : 0,
        .elevation = FB_NO_ELEVATION,
        .line = number,
    };
    return true;
}

static bool build_kind(struct parse *parse, struct memo_node *end)
{
    struct reader *reader = parse->context->reader;
    if (!array_make_room(&reader->settings, end->depth))
        return false;
    struct setting *settings = reader->settings.items;
    const struct memo_node *node = end;
    for (size_t i = end->depth; i-- > 0; node = node->key.parent)
        settings[i] = node->setting;

    end->kind = fbi_builder_make_kind(&parse->builder, end->archetype, settings, end->depth);
    if (!end->kind)
        return false;
    const struct kind *kind = kind_of(end->kind);
    end->lacks_artifact = artifact_line(kind) < kind->count && !kind->artifact &&
                          !(kind->public.traits.flags & FB_TRAIT_PLACEHOLDER);
    if (fb_kind_acts(end->kind) || end->lacks_artifact)
        end->is_special = true;
    end->needs_care = end->is_special || kind_needs_mark(end->kind);
    return true;
}

static void place(struct parse *parse, struct fb_object *object, const struct open_object *open)
{
    const struct fb_map *map = &parse->builder.map->public;
    int x = MAX(0, MIN(open->x, map->width - 1)), y = MAX(0, MIN(open->y, map->height - 1));
    if (x != open->x || y != open->y)
        fb_warn(parse->context->warnings, "outside-map", parse->context->name, open->line,
                "`%s` at %d,%d is outside the %d by %d map; it goes to %d,%d",
                fb_object_archetype_name(object), open->x, open->y, map->width, map->height, x, y);
    builder_place(&parse->builder, object, x, y);
}

static void warn_of_artifact(const struct read_context *context, const struct fb_object *object,
                             unsigned line)
{
    const struct fb_archetypes *artifacts = fbi_archetype_artifacts(object->kind->archetype);
    const char *name = fb_object_text(object, FB_KEY_ARTIFACT);
    const char *cause = !artifacts ? "the archetypes come with no file of artifacts"
                        : fb_archetype_find(artifacts, name)
                            ? "no artifact of that name has its type and allows it"
                            : "no artifact has that name";
    fb_warn(context->warnings, "unknown-artifact", context->name, line,
            "`artifact %.80s` does nothing to `%.80s`: %s", name, fb_object_archetype_name(object),
            cause);
}

static bool close_object(struct parse *parse)
{
    struct open_object *open = &parse->open[parse->depth - 1];
    if (!builder_ensure_spare(&parse->builder) ||
        (!open->node->kind && !build_kind(parse, open->node)))
        return fbi_lines_fail_memory(parse->lines);

    struct fb_object *object = take_object(parse, open->node, open->elevation);
    object->flags = open->flags;
    if (open->node->lacks_artifact)
        warn_of_artifact(parse->context, object, open->line);
    fbi_object_adopt(object, open->inventory);
    parse->depth--;
    if (parse->builder.map && parse->depth == 0) {
        place(parse, object, open);
    } else {
        /* A position means nothing off a square, but it is kept so that it is written back. */
        object->x = (int16_t)open->x;
        object->y = (int16_t)open->y;
        object_push(parse->depth > 0 ? &open[-1].inventory : &parse->list, object);
    }

    const struct fb_line_observer *observer = parse->context->observer;
    if (observer)
        observer->object(observer->context, object, open->line);
    return true;
}

static bool add_setting(struct parse *parse, struct span line, const struct setting *setting,
                        bool needs_slow_path)
{
    struct open_object *open = &parse->open[parse->depth - 1];
    struct memo_node *node = memo_find(parse->memo, open->node, line);
    if (!node)
        node = fbi_memo_add(parse->memo, open->node, line, setting);
    if (!node)
        return fbi_lines_fail_memory(parse->lines);
    node->needs_slow_path = needs_slow_path;
    open->node = node;
    return true;
}

/* To the memo a text block is one long line: its key, a newline, and the text. */
static bool add_text_block(struct parse *parse, enum fb_key key, size_t indent)
{
    struct fb_buffer *text = &parse->context->reader->text;
    fb_buffer_truncate(text, 0);
    fb_buffer_puts(text, fb_key_name(key));
    fb_buffer_puts(text, "\n");
    size_t start = text->length;
    if (!fbi_lines_read_text(parse->lines, fb_key_name(key), indent, text))
        return false;

    size_t length = text->length;
    fb_buffer_append(text, (char[MEMO_PREFIX]){'\n'}, MEMO_PREFIX);
    if (text->failed)
        return fbi_lines_fail_memory(parse->lines);
    struct setting setting = {.key = key, .value = {text->data + start, length - start}};
    return add_setting(parse, (struct span){text->data, length}, &setting, true);
}

static bool is_elevation(struct span key)
{
    return key.length == strlen("elevation") && memcmp(key.text, "elevation", key.length) == 0;
}

static bool read_attribute(struct parse *parse, struct span line, const struct field *field,
                           enum fb_key key)
{
    struct open_object *open = &parse->open[parse->depth - 1];
    if (fbi_key_type(key) == VALUE_TEXT) {
        if (field->value.length == 0)
            return add_text_block(parse, key, field->indent);
        return fbi_lines_fail(parse->lines, lines_number(parse->lines),
                              "the text of `%s` must begin on the next line", fb_key_name(key));
    }
    if (key != FB_KEY_CUSTOM && field->value.length == 0) {
        READ_WARN(parse->context, "no-value", "`%s` has no value", fb_key_name(key));
        return true;
    }

    struct setting setting;
    bool needs_slow_path = !fbi_read_setting(parse->context, key, field, &setting);
    if (key == FB_KEY_X || key == FB_KEY_Y) {
        *(key == FB_KEY_X ? &open->x : &open->y) = (int)setting.number.integer;
        return true;
    }
    if (is_elevation(field->key)) {
        if (parse_elevation(field->value, &open->elevation))
            return true;
        open->elevation = FB_NO_ELEVATION;
        needs_slow_path = true;
    }
    return add_setting(parse, line, &setting, needs_slow_path);
}

static bool read_line(struct parse *parse, struct span line)
{
    struct field field;
    if (!fbi_lines_split(parse->lines, line, &field))
        return false;
    if (field_is_blank(&field)) {
        if (!parse->builder.map && parse->depth > 0 && field_is(&field, PLACED_MARK))
            parse->open[parse->depth - 1].flags |= FB_OBJECT_PLACED;
        return true;
    }

    unsigned number = lines_number(parse->lines);
    if (field_is(&field, "end"))
        return parse->depth > 0 ? close_object(parse)
                                : fbi_lines_fail(parse->lines, number, "`end` closes no object");

    enum fb_key key = fbi_key_find(&parse->context->reader->keys, field.key);
    if (key == FB_KEY_ARCH)
        return open_object(parse, line, &field);
    if (parse->depth == 0)
        return fbi_lines_fail(parse->lines, number, "`%.*s` is outside any object; expected `arch`",
                              SPAN_ARGS(field.key));
    return read_attribute(parse, line, &field, key);
}

static bool read_all_lines(struct parse *parse)
{
    struct lines *lines = parse->lines;
    while (lines->next < lines->count || fbi_lines_refill(lines)) {
        if (can_take_fast_path(parse))
            read_lines_fast(parse);
        struct span line;
        if (lines->next < lines->count && lines_next(lines, &line) && !read_line(parse, line))
            return false;
    }
    if (lines->failed || parse->depth == 0)
        return !lines->failed;

    const struct open_object *open = &parse->open[parse->depth - 1];
    const struct memo_node *first = open->node;
    while (first->key.parent)
        first = first->key.parent;
    return fbi_lines_fail(lines, open->line, "the file ends before `%.*s` is closed by `end`",
                          SPAN_ARGS(first->setting.value));
}

static void begin_parse(struct parse *parse, const struct read_context *context)
{
    parse->context = context;
    parse->lines = &context->reader->lines;
    parse->memo = &context->reader->memo;
    parse->list = NULL;
    parse->depth = 0;
    parse->open[0] = (struct open_object){0};
    fbi_builder_begin(&parse->builder, &context->origin, context->profile);
}

/* Frees what was read into objects that were never closed. The map or the list is the caller's. */
static void end_parse(struct parse *parse)
{
    for (struct memo_node *node = parse->memo->newest; node; node = node->older)
        if (node->kind && node->depth > 0)
            builder_set_users(node->kind, node->users);
    fbi_builder_end(&parse->builder);
    while (parse->depth > 0)
        fbi_objects_free(parse->builder.origin.table, parse->open[--parse->depth].inventory);
    fbi_reader_finish(parse->context->reader);
}

/* Reads the reader's current input. */
static struct map *read_map(const struct read_context *context, const char *path)
{
    struct reader *reader = context->reader;

    /* Loads are rare, so each one finds its tables gone from the processor's cache. */
    prefetch_all(reader->memo.first_buckets, sizeof reader->memo.first_buckets);
    fbi_key_index_prefetch(&reader->keys);
    fbi_archetypes_prefetch(context->archetypes);

    reader->lines.profile = context->profile;
    struct parse parse;
    begin_parse(&parse, context);
    builder_note_order(&parse.builder, context->order);
    bool ok = fbi_read_header(context, path, &parse.builder) && read_all_lines(&parse);
    end_parse(&parse);
    if (ok)
        return parse.builder.map;
    fbi_map_free(parse.builder.map);
    return NULL;
}

struct map *fbi_read_map(const struct read_context *context, const char *path, int file)
{
    fbi_lines_from_file(&context->reader->lines, context->name, file, context->error);
    struct map *map = read_map(context, path);
    if (map)
        map->source_hash = fbi_lines_hash(&context->reader->lines);
    return map;
}

struct map *fbi_read_map_text(const struct read_context *context, const char *path,
                              struct span text)
{
    fbi_lines_from_text(&context->reader->lines, context->name, text, context->error);
    return read_map(context, path);
}

bool fbi_read_objects(const struct read_context *context, struct span text, struct fb_object **top)
{
    fbi_lines_from_text(&context->reader->lines, context->name, text, context->error);
    struct parse parse;
    begin_parse(&parse, context);
    bool ok = read_all_lines(&parse);
    end_parse(&parse);
    if (ok)
        *top = parse.list;
    else
        fbi_objects_free(context->origin.table, parse.list);
    return ok;
}
