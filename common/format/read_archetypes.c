/* A file of archetypes, or of artifacts, which are defined in the same way. It is read once, at
 * start-up, so this is written for plainness. */
#include "common/format/reader.h"

#include "common/object/archetype.h"
#include "common/object/artifact.h"

/* One definition. The window moves on, so names and values are copied into `text`, one after the
 * other, and the settings point nowhere until the definition is complete. */
struct draft {
    struct fb_buffer text, inventory;
    ARRAY(struct setting) settings;
    size_t name_length;
    unsigned line;
    bool is_tail;
};

static void add_setting(struct draft *draft, const struct setting *setting)
{
    fb_buffer_append(&draft->text, setting->name.text, setting->name.length);
    fb_buffer_append(&draft->text, setting->value.text, setting->value.length);
    array_push(&draft->settings, *setting);
}

static bool read_attribute(const struct read_context *context, enum fb_key key,
                           const struct field *field, struct draft *draft)
{
    struct reader *reader = context->reader;
    struct setting setting = {.key = key};
    if (fbi_key_type(key) == VALUE_TEXT) {
        if (field->value.length > 0)
            return fbi_lines_fail(&reader->lines, lines_number(&reader->lines),
                                  "the text of `%s` must begin on the next line", fb_key_name(key));
        fb_buffer_truncate(&reader->text, 0);
        if (!fbi_lines_read_text(&reader->lines, fb_key_name(key), field->indent, &reader->text))
            return false;
        setting.value = (struct span){reader->text.data, reader->text.length};
    } else if (key != FB_KEY_CUSTOM && field->value.length == 0) {
        READ_WARN(context, "no-value", "`%s` has no value", fb_key_name(key));
        return true;
    } else {
        /* Crossfire's own archetypes have fractions where whole numbers belong, and a dozen
         * warnings at every start would teach operators to ignore the log. */
        struct read_context reading = *context;
        if (key != FB_KEY_CUSTOM &&
            fbi_setting_parse(&(struct setting){.key = FB_KEY_SPEED, .value = field->value}))
            reading.warnings = NULL;
        fbi_read_setting(&reading, key, field, &setting);
    }
    add_setting(draft, &setting);
    return true;
}

/* An inventory is kept as text and read when an object is created, by which time the archetypes
 * that it names further down the file are known. */
static bool copy_inventory_line(struct reader *reader, enum fb_key key, const struct field *field,
                                struct fb_buffer *out)
{
    /* Faults are looked for now, while the line number is still known. */
    unsigned line = lines_number(&reader->lines);
    if (key == FB_KEY_ARCH && field->value.length == 0)
        return fbi_lines_fail(&reader->lines, line, "`arch` names no archetype");
    if (fbi_key_type(key) == VALUE_TEXT && field->value.length > 0)
        return fbi_lines_fail(&reader->lines, line, "the text of `%s` must begin on the next line",
                              fb_key_name(key));

    fb_buffer_printf(out, "%.*s %.*s\n", (int)field->key.length, field->key.text,
                     (int)field->value.length, field->value.text);
    if (fbi_key_type(key) != VALUE_TEXT)
        return true;
    if (!fbi_lines_read_text(&reader->lines, fb_key_name(key), field->indent, out))
        return false;
    fb_buffer_printf(out, "end%s\n", fb_key_name(key));
    return true;
}

/* The frames make an animation that has the archetype's name. read_animations.c reads them. */
static bool skip_animation(struct lines *lines, struct draft *draft)
{
    if (fb_buffer_reserve(&draft->text, draft->name_length))
        add_setting(draft, &(struct setting){.key = FB_KEY_ANIMATION,
                                             .name = {"", 0},
                                             .value = {draft->text.data, draft->name_length}});

    unsigned opened_at = lines_number(lines);
    struct field field;
    while (fbi_lines_next_field(lines, &field))
        if (field_is(&field, "mina"))
            return true;
    return !lines->failed && fbi_lines_fail(lines, opened_at, "`anim` is never closed by `mina`");
}

static bool read_body(const struct read_context *context, struct draft *draft)
{
    struct reader *reader = context->reader;
    struct field field;
    unsigned nested = 0;
    bool ok = true;
    while (ok && fbi_lines_next_field(&reader->lines, &field)) {
        enum fb_key key = fbi_key_find(&reader->keys, field.key);
        bool is_end = field_is(&field, "end");
        if (is_end && nested == 0)
            return true;
        if (fbi_span_is(field.key, "object"))
            break;

        nested += key == FB_KEY_ARCH;
        if (nested > 0)
            ok = copy_inventory_line(reader, key, &field, &draft->inventory);
        else if (field_is(&field, "anim"))
            ok = skip_animation(&reader->lines, draft);
        else
            ok = read_attribute(context, key, &field, draft);
        nested -= is_end;
    }
    return !reader->lines.failed &&
           fbi_lines_fail(&reader->lines, draft->line, "`Object %.*s` is never closed by `end`",
                          SPAN_ARGS(((struct span){draft->text.data, draft->name_length})));
}

static bool define(struct fb_archetypes *archetypes, const char *file, const struct draft *draft)
{
    if (draft->text.failed || draft->settings.failed || draft->inventory.failed)
        return false;
    struct setting *settings = draft->settings.items;
    size_t count = draft->settings.count;
    const char *at = draft->text.data + draft->name_length;
    for (size_t i = 0; i < count; i++) {
        settings[i].name.text = at;
        at += settings[i].name.length;
        settings[i].value.text = at;
        at += settings[i].value.length;
    }
    return fbi_archetypes_add(archetypes,
                              &(struct definition){
                                  .name = {draft->text.data, draft->name_length},
                                  .settings = settings,
                                  .count = count,
                                  .inventory = {draft->inventory.data, draft->inventory.length},
                                  .is_tail = draft->is_tail,
                                  .origin = {file, draft->line},
                              });
}

/* Reads from the `Object` line, which names it, to the `end`. */
static bool read_draft(const struct read_context *context, struct span name, struct draft *draft)
{
    fb_buffer_truncate(&draft->text, 0);
    array_truncate(&draft->settings, 0);
    fb_buffer_truncate(&draft->inventory, 0);
    fb_buffer_append(&draft->text, name.text, name.length);
    draft->name_length = draft->text.length;
    draft->line = lines_number(&context->reader->lines);
    return read_body(context, draft);
}

static void free_draft(struct draft *draft)
{
    fb_buffer_free(&draft->text);
    array_free(&draft->settings);
    fb_buffer_free(&draft->inventory);
}

static bool read_definition(const struct read_context *context, struct fb_archetypes *archetypes,
                            struct span name, struct draft *draft)
{
    struct lines *lines = &context->reader->lines;
    if (fb_archetypes_count(archetypes) > MAX_ARCHETYPES)
        return fbi_lines_fail(lines, lines_number(lines), "there are more than %d archetypes",
                              MAX_ARCHETYPES);
    const struct archetype_slot *earlier = fbi_archetype_find(archetypes, name);
    if (earlier) {
        struct fb_file_line origin = fb_archetype_origin(archetypes, earlier->archetype);
        READ_WARN(context, "duplicate-archetype",
                  "`%.*s` is defined again; this one counts, and not the one at %s:%u",
                  SPAN_ARGS(name), origin.file, origin.line);
    }

    return read_draft(context, name, draft) &&
           (define(archetypes, context->name, draft) || fbi_lines_fail_memory(lines));
}

static bool read_definitions(const struct read_context *context, struct fb_archetypes *archetypes,
                             struct draft *draft, bool may_be_empty)
{
    struct lines *lines = &context->reader->lines;
    size_t before = fb_archetypes_count(archetypes);
    struct field field;
    while (fbi_lines_next_field(lines, &field)) {
        if (field_is(&field, "more") && fb_archetypes_count(archetypes) > before) {
            draft->is_tail = true;
            continue;
        }
        if (!fbi_span_is(field.key, "object") || field.value.length == 0)
            return fbi_lines_fail(lines, lines_number(lines),
                                  "`%.*s` is outside any archetype; expected `Object NAME`",
                                  SPAN_ARGS(field.key));
        if (!read_definition(context, archetypes, field.value, draft))
            return false;
        draft->is_tail = false;
    }
    if (lines->failed)
        return false;
    if (draft->is_tail)
        return fbi_lines_fail(lines, lines_number(lines), "the file ends after `More`");
    return may_be_empty || fb_archetypes_count(archetypes) > before ||
           fbi_lines_fail(lines, lines_number(lines), "the file defines no archetypes");
}

bool fbi_read_archetypes(const struct read_context *context, int file,
                         struct fb_archetypes *archetypes, bool may_be_empty)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_file(lines, context->name, file, context->error);

    struct draft draft = {0};
    bool ok = read_definitions(context, archetypes, &draft, may_be_empty);
    free_draft(&draft);
    fbi_reader_finish(context->reader);
    return ok;
}

/* One artifact, while it is being read. */
struct artifact_draft {
    struct draft draft;
    struct fb_buffer allowed, title;
    unsigned line; /* Of the first line before its `Object`, or 0. */
};

static bool read_artifact(const struct read_context *context, struct fb_archetypes *artifacts,
                          struct span name, struct artifact_draft *entry)
{
    struct lines *lines = &context->reader->lines;
    if (fb_archetypes_count(artifacts) > MAX_ARCHETYPES)
        return fbi_lines_fail(lines, lines_number(lines), "there are more than %d artifacts",
                              MAX_ARCHETYPES);
    fb_buffer_truncate(&entry->title, 0);
    fb_buffer_puts(&entry->title, "of ");
    fb_buffer_append(&entry->title, name.text, name.length);
    if (entry->allowed.length == 0)
        fb_buffer_puts(&entry->allowed, "all");
    if (entry->title.failed || entry->allowed.failed)
        return fbi_lines_fail_memory(lines);
    if (!read_draft(context, name, &entry->draft))
        return false;

    add_setting(&entry->draft,
                &(struct setting){.key = FB_KEY_TITLE,
                                  .name = {"", 0},
                                  .value = {entry->title.data, entry->title.length}});
    add_setting(&entry->draft,
                &(struct setting){.key = FB_KEY_CUSTOM,
                                  .name = {ARTIFACT_ALLOWED, strlen(ARTIFACT_ALLOWED)},
                                  .value = {entry->allowed.data, entry->allowed.length}});
    fb_buffer_truncate(&entry->allowed, 0);
    entry->line = 0;
    return define(artifacts, context->name, &entry->draft) || fbi_lines_fail_memory(lines);
}

static bool read_artifacts(const struct read_context *context, struct fb_archetypes *artifacts,
                           struct artifact_draft *entry)
{
    struct lines *lines = &context->reader->lines;
    struct field field;
    while (fbi_lines_next_field(lines, &field)) {
        bool is_object = fbi_span_is(field.key, "object");
        bool is_allowed = fbi_span_is(field.key, "allowed");
        if (!is_object && !is_allowed && !fbi_span_is(field.key, "chance") &&
            !fbi_span_is(field.key, "difficulty"))
            return fbi_lines_fail(lines, lines_number(lines),
                                  "`%.*s` is outside any artifact; expected `Allowed`, `chance`, "
                                  "`difficulty` or `Object NAME`",
                                  SPAN_ARGS(field.key));
        if (field.value.length == 0)
            return fbi_lines_fail(lines, lines_number(lines), "`%.*s` has no value",
                                  SPAN_ARGS(field.key));
        if (entry->line == 0)
            entry->line = lines_number(lines);
        if (is_allowed) {
            fb_buffer_append(&entry->allowed, field.value.text, field.value.length);
            fb_buffer_puts(&entry->allowed, ",");
        }
        if (is_object && !read_artifact(context, artifacts, field.value, entry))
            return false;
    }
    return !lines->failed &&
           (entry->line == 0 ||
            fbi_lines_fail(lines, entry->line, "the file ends before this artifact's `Object`"));
}

bool fbi_read_artifacts(const struct read_context *context, int file,
                        struct fb_archetypes *archetypes)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_file(lines, context->name, file, context->error);

    struct fb_archetypes *artifacts = fbi_archetypes_make_artifacts(archetypes);
    struct artifact_draft entry = {0};
    bool ok = artifacts ? read_artifacts(context, artifacts, &entry) : fbi_lines_fail_memory(lines);
    free_draft(&entry.draft);
    fb_buffer_free(&entry.allowed);
    fb_buffer_free(&entry.title);
    fbi_reader_finish(context->reader);
    return ok;
}
