/* Treasure lists are read once, at start-up, so this is written for plainness. */
#include "common/format/format.h"

#include "common/format/reader.h"

/* With this limit, the weights of even the longest list add up to less than 2^32. */
enum { HIGHEST_CHANCE = UINT16_MAX };

/* How deep `yes` and `no` may nest. Crossfire's go 8 deep. */
enum { DEEPEST_BRANCH = 64 };

/* One list, while it is being read. */
struct draft {
    const struct read_context *context;
    struct lines *lines;
    char *name;
    bool draws_one;
    ARRAY(struct treasure_entry) entries;
    ARRAY(struct treasure_names) names;
};

static bool fail_here(const struct draft *draft, const struct field *field, const char *cause)
{
    return fbi_lines_fail(draft->lines, lines_number(draft->lines), "`%.*s%s%.*s` %s",
                          SPAN_ARGS(field->key), field->value.length > 0 ? " " : "",
                          SPAN_ARGS(field->value), cause);
}

static bool begins_list(const struct field *field)
{
    return fbi_span_is(field->key, "treasure") || fbi_span_is(field->key, "treasureone");
}

static bool read_name(const struct draft *draft, const struct field *field, char **name)
{
    if (field->value.length == 0)
        return fail_here(draft, field, "needs a name after it");
    free(*name);
    *name = strndup(field->value.text, field->value.length);
    return *name || fbi_lines_fail_memory(draft->lines);
}

static bool read_number(const struct draft *draft, const struct field *field, uint32_t most,
                        uint32_t *number)
{
    int64_t value;
    if (field->value.length > 18 || !fbi_parse_integer(field->value, &value) || value < 0 ||
        value > most)
        return fbi_lines_fail(draft->lines, lines_number(draft->lines),
                              "`%.*s` needs a whole number from 0 to %u, not `%.*s`",
                              SPAN_ARGS(field->key), most, SPAN_ARGS(field->value));
    *number = (uint32_t)value;
    return true;
}

static bool read_product(struct draft *draft, const struct field *field, size_t index)
{
    struct treasure_names *names = &draft->names.items[index];
    if (names->archetype || names->list)
        READ_WARN(draft->context, "bad-treasure",
                  "`%.*s %.*s` replaces `%.80s` in the same entry; is a `more` missing?",
                  SPAN_ARGS(field->key), SPAN_ARGS(field->value),
                  names->list ? names->list : names->archetype);
    free(names->archetype);
    free(names->list);
    names->archetype = names->list = NULL;
    names->line = lines_number(draft->lines);
    return read_name(draft, field,
                     fbi_span_is(field->key, "arch") ? &names->archetype : &names->list);
}

static bool read_key(struct draft *draft, const struct field *field, size_t index)
{
    static const char changes[TREASURE_CHANGES][15] = {
        [NEW_NAME] = "change_name", [NEW_TITLE] = "change_title", [NEW_SLAYING] = "change_slaying"};
    /* Keys from later releases of Crossfire. They are skipped, because no rule here depends on
     * them. */
    static const char skipped[][22] = {"artifact", "list_magic_value", "list_magic_adjustment",
                                       "nrof_rolls"};

    struct treasure_entry *entry = &draft->entries.items[index];
    if (fbi_span_is(field->key, "arch") || fbi_span_is(field->key, "list"))
        return read_product(draft, field, index);
    if (fbi_span_is(field->key, "chance"))
        return read_number(draft, field, HIGHEST_CHANCE, &entry->chance);
    if (fbi_span_is(field->key, "nrof"))
        return read_number(draft, field, INT32_MAX, &entry->nrof);
    if (fbi_span_is(field->key, "magic")) {
        uint32_t magic = 0;
        bool ok = read_number(draft, field, UINT16_MAX, &magic);
        entry->magic = (uint16_t)magic;
        return ok;
    }
    for (int change = 0; change < TREASURE_CHANGES; change++) {
        if (fbi_span_is(field->key, changes[change])) {
            entry->has_changes = true;
            return read_name(draft, field, &draft->names.items[index].changes[change]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(skipped); i++)
        if (fbi_span_is(field->key, skipped[i]))
            return true;
    READ_WARN(draft->context, "bad-treasure",
              "unknown key `%.*s` in a treasure list; it is ignored", SPAN_ARGS(field->key));
    return true;
}

static bool add_entry(struct draft *draft)
{
    if (draft->entries.count == MAX_TREASURE_ENTRIES)
        return fbi_lines_fail(draft->lines, lines_number(draft->lines),
                              "the list `%.80s` has more than %d entries", draft->name,
                              MAX_TREASURE_ENTRIES);
    return (array_push(&draft->entries, (struct treasure_entry){.chance = 100}) &&
            array_push(&draft->names, (struct treasure_names){0})) ||
           fbi_lines_fail_memory(draft->lines);
}

static bool read_chain(struct draft *draft, unsigned depth);

static bool read_branch(struct draft *draft, const struct field *field, size_t index,
                        unsigned depth)
{
    struct treasure_entry *entry = &draft->entries.items[index];
    uint16_t *branch = field_is(field, "yes") ? &entry->yes : &entry->no;
    if (draft->draws_one)
        return fail_here(draft, field, "can stand only in a `treasure`, not in a `treasureone`");
    if (*branch)
        return fail_here(draft, field, "comes twice in one entry");
    if (depth == DEEPEST_BRANCH)
        return fail_here(draft, field, "is nested too deep; is an `end` missing?");
    *branch = (uint16_t)draft->entries.count;
    return read_chain(draft, depth + 1);
}

/* Reads entries that are separated by `more`, up to their `end`. */
static bool read_chain(struct draft *draft, unsigned depth)
{
    unsigned opened_at = lines_number(draft->lines);
    size_t index = draft->entries.count;
    struct field field;
    bool ok = add_entry(draft);
    while (ok && fbi_lines_next_field(draft->lines, &field) && !begins_list(&field)) {
        if (field_is(&field, "end"))
            return true;
        if (field_is(&field, "more")) {
            index = draft->entries.items[index].next = (uint16_t)draft->entries.count;
            ok = add_entry(draft);
        } else if (field_is(&field, "yes") || field_is(&field, "no")) {
            ok = read_branch(draft, &field, index, depth);
        } else {
            ok = read_key(draft, &field, index);
        }
    }
    return !draft->lines->failed &&
           fbi_lines_fail(draft->lines, opened_at, "%sthe list `%.80s` is never closed by `end`",
                          depth > 0 ? "this branch of " : "", draft->name);
}

/* Gives back an array's unused room, which for most lists is the larger part. */
static void *trim(void *items, size_t size)
{
    void *trimmed = size > 0 ? realloc(items, size) : NULL;
    return trimmed ? trimmed : items;
}

static bool read_list(const struct read_context *context, const struct field *opening,
                      struct treasures *treasures)
{
    struct draft draft = {.context = context,
                          .lines = &context->reader->lines,
                          .draws_one = fbi_span_is(opening->key, "treasureone")};
    bool ok = begins_list(opening)
                  ? read_name(&draft, opening, &draft.name) && read_chain(&draft, 0)
                  : fail_here(&draft, opening,
                              "is outside any list; expected `treasure NAME` or "
                              "`treasureone NAME`");
    struct treasure_list list = {
        .entries = trim(draft.entries.items, draft.entries.count * sizeof *list.entries),
        .names = trim(draft.names.items, draft.names.count * sizeof *list.names),
        .count = draft.names.count,
        .draws_one = draft.draws_one,
    };
    for (size_t i = 1; list.draws_one && i < list.count; i++)
        list.entries[i].chance += list.entries[i - 1].chance;
    if (ok)
        ok = fbi_treasures_add(treasures, draft.name, context->name, &list) ||
             fbi_lines_fail_memory(draft.lines);
    else
        fbi_treasure_list_free(&list);
    free(draft.name);
    return ok;
}

bool fbi_read_treasures(const struct read_context *context, int file, struct treasures *treasures)
{
    struct lines *lines = &context->reader->lines;
    fbi_lines_from_file(lines, context->name, file, context->error);
    struct field field;
    bool ok = true;
    while (ok && fbi_lines_next_field(lines, &field))
        ok = read_list(context, &field, treasures);
    fbi_reader_finish(context->reader);
    return !lines->failed;
}
