#include "common/base/config_table.h"

#include "common/base/text.h"
#include "common/base/yaml_mistake.h"

#include <stdio.h>
#include <string.h>

const struct config_key *fbi_config_find_key(const struct config_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++)
        if (strcmp(table->keys[i].name, name) == 0)
            return &table->keys[i];
    return NULL;
}

const struct config_key *fbi_config_find_section(const struct config_table *table, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = 0; i < table->count; i++)
        if (strncmp(table->keys[i].name, name, length) == 0 && table->keys[i].name[length] == '.')
            return &table->keys[i];
    return NULL;
}

bool fbi_config_fail_at(struct config_origin origin, const char *key, const char *cause,
                        struct fb_error *error)
{
    if (origin.line > 0)
        return fb_fail(error, FB_INVALID, "%s:%u: %s: %s", origin.where, origin.line, key, cause);
    if (origin.where)
        return fb_fail(error, FB_INVALID, "%s: %s: %s", origin.where, key, cause);
    return fb_fail(error, FB_INVALID, "%s: %s", key, cause);
}

static const char *leaf_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

/* Two edits can also turn `max` into `min`, so with two the word must begin the same. */
static bool is_typo(const struct suggestion *suggestion)
{
    return suggestion->distance <= 1 ||
           (suggestion->distance == 2 &&
            strncasecmp(leaf_of(suggestion->wanted), leaf_of(suggestion->best), 2) == 0);
}

/* Lists the keys and sections that lie directly in the section of `name`. */
static void list_siblings(const struct config_table *table, const char *name, struct fb_buffer *out)
{
    size_t start = (size_t)(leaf_of(name) - name);
    const char *last = "";
    for (size_t i = 0; i < table->count; i++) {
        const char *key = table->keys[i].name;
        if (strncmp(key, name, start) != 0)
            continue;
        size_t length = strcspn(key + start, ".");
        if (strncmp(key + start, last, length + 1) != 0)
            fb_buffer_printf(out, "%s%.*s", *last ? ", " : "; the keys here are ", (int)length,
                             key + start);
        last = key + start;
    }
}

/* Suggests the key or section that is a typo away, or else one of the same name elsewhere. */
static void refuse_unknown(const struct config_table *table, const char *name,
                           struct fb_error *cause)
{
    char sections[CONFIG_MAX_KEYS][32];
    const char *leaf = leaf_of(name), *misplaced = NULL, *longer = NULL;
    struct suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < table->count; i++) {
        const char *key = table->keys[i].name, *word = strrchr(key, '_');
        int start = (int)(leaf_of(key) - key);
        snprintf(sections[i], sizeof sections[i], "%.*s", start - (start > 0), key);
        fbi_suggestion_consider(&nearest, key);
        if (start > 0)
            fbi_suggestion_consider(&nearest, sections[i]);
        if (strcmp(leaf_of(key), leaf) == 0)
            misplaced = key;
        else if (start > 0 && strcmp(leaf_of(sections[i]), leaf) == 0)
            misplaced = sections[i];
        else if (word && strcmp(word + 1, leaf) == 0 && strncmp(key, name, (size_t)start) == 0)
            longer =
                key; /* As `limits.timeout` means `limits.login_timeout`, not `swap.timeout`. */
    }

    const char *meant = longer              ? longer
                        : misplaced         ? misplaced
                        : is_typo(&nearest) ? nearest.best
                                            : NULL;
    struct fb_buffer hint = {0};
    if (meant)
        fb_buffer_printf(&hint, "; did you mean `%s`?", meant);
    else
        list_siblings(table, name, &hint);
    fb_fail(cause, FB_INVALID, "unknown key%s", fb_buffer_text(&hint));
    fb_buffer_free(&hint);
}

/* A null might mean the default, `off`, or for `~` the home folder, so none is guessed. */
static void refuse_null(const struct config_rule *rule, const char *value, struct fb_error *cause)
{
    const char *hint =
        rule->may_be_off || rule->type == CONFIG_ADDRESS || rule->type == CONFIG_SWITCH
            ? ", or write `off` to turn it off"
        : rule->type != CONFIG_PATH || !*value ? ""
        : *value == '~'                        ? ", or write `~/` for the home folder"
                        : ", or put `./` before it for a folder of that name";
    if (*value)
        fb_fail(
            cause, FB_INVALID,
            "the value is missing, as `%s` means none in YAML; leave the key out for its default%s",
            value, hint);
    else
        fb_fail(cause, FB_INVALID, "the value is missing; leave the key out for its default%s",
                hint);
}

/* YAML takes a section's only line for its value if that line lacks its `: `. The key that was
 * meant is then the value's first word, and any other is a poor suggestion. */
static void refuse_value_of_section(const struct config_table *table,
                                    const struct yaml_entry *entry, const struct config_key *first,
                                    struct fb_error *cause)
{
    char name[128];
    snprintf(name, sizeof name, "%s.%.*s", entry->key, (int)strcspn(entry->value, ":= "),
             entry->value);
    if (fbi_config_find_key(table, name) || fbi_config_find_section(table, name))
        fb_fail(cause, FB_INVALID, "this is a section; for `%s`, " EXPECTED_KEY_AND_VALUE, name);
    else
        fb_fail(cause, FB_INVALID, "this is a section; did you mean `%s`?", first->name);
}

bool fbi_config_fill(void *context, const struct yaml_entry *entry)
{
    const struct config_reader *reader = context;
    const struct config_table *table = reader->table;
    struct config_origin origin = {reader->where, reader->is_file ? entry->line : 0};
    const struct config_key *key = fbi_config_find_key(table, entry->key);
    const struct config_key *member = fbi_config_find_section(table, entry->key);
    struct fb_error cause = {0};
    bool is_null = entry->shape == SHAPE_VALUE &&
                   (entry->is_literal ? !*entry->value : fbi_yaml_is_null(entry->value));
    if (member && (entry->shape == SHAPE_SECTION || is_null))
        return true;

    if (member) {
        refuse_value_of_section(table, entry, member, &cause);
    } else if (!key) {
        refuse_unknown(table, entry->key, &cause);
    } else if (entry->shape == SHAPE_LIST && key->rule.type == CONFIG_ADDRESS) {
        fb_fail(&cause, FB_INVALID,
                "expected a single value, not a list; an IPv6 address needs a "
                "port and quotes, as in '[::1]:4000'");
    } else if (entry->shape != SHAPE_VALUE && !entry->items && key->rule.type == CONFIG_ORIGINS) {
        fb_fail(&cause, FB_INVALID, "expected a list of values, as in [https://mud.example.org]");
    } else if (entry->shape != SHAPE_VALUE && key->rule.type != CONFIG_ORIGINS) {
        fb_fail(&cause, FB_INVALID, "expected a single value, not a %s",
                entry->shape == SHAPE_LIST ? "list" : "section");
    } else if (reader->is_file && reader->origins[key - table->keys].line > 0) {
        fb_fail(&cause, FB_INVALID, "already set on line %u",
                reader->origins[key - table->keys].line);
    } else if (is_null) {
        refuse_null(&key->rule, entry->value, &cause);
    } else if (entry->runs_on_to && reader->is_file) {
        origin.line = entry->runs_on_to;
        fb_fail(&cause, FB_INVALID,
                "this line's indentation makes it part of the value on line "
                "%u; " EXPECTED_KEY_AND_VALUE,
                entry->line);
    } else if (reader->parse(reader, &key->rule, entry->items ? entry->items : entry->value,
                             (char *)reader->values + key->offset, &cause)) {
        reader->origins[key - table->keys] = origin;
        return true;
    }
    return fbi_config_fail_at(origin, entry->key, cause.message, reader->error);
}
