#include "common/base/config_table.h"

#include "common/base/text.h"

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

/* Suggests a key of the same name in another section, or else the nearest key or section. */
static void refuse_unknown(const struct config_table *table, const char *name, char *cause,
                           size_t size)
{
    char sections[CONFIG_MAX_KEYS][32];
    const char *dot = strrchr(name, '.'), *leaf = dot ? dot + 1 : name;
    struct suggestion whole = {.wanted = name};
    const char *misplaced = NULL;
    for (size_t i = 0; i < table->count; i++) {
        dot = strrchr(table->keys[i].name, '.');
        fbi_suggestion_consider(&whole, table->keys[i].name);
        if (strcmp(dot ? dot + 1 : table->keys[i].name, leaf) == 0)
            misplaced = table->keys[i].name;
        snprintf(sections[i], sizeof sections[i], "%.*s",
                 dot ? (int)(dot - table->keys[i].name) : 0, table->keys[i].name);
        if (dot)
            fbi_suggestion_consider(&whole, sections[i]);
    }
    snprintf(cause, size, "unknown key; did you mean `%s`?", misplaced ? misplaced : whole.best);
}

bool fbi_config_fill(void *context, const struct yaml_entry *entry)
{
    const struct config_reader *reader = context;
    const struct config_table *table = reader->table;
    struct config_origin origin = {reader->where, reader->is_file ? entry->line : 0};
    const struct config_key *key = fbi_config_find_key(table, entry->key);
    const struct config_key *member = fbi_config_find_section(table, entry->key);
    struct fb_error cause = {0};
    if (member &&
        (entry->shape == SHAPE_SECTION || (entry->shape == SHAPE_VALUE && !*entry->value)))
        return true;

    if (member) {
        fb_fail(&cause, FB_INVALID, "this is a section; did you mean `%s`?", member->name);
    } else if (!key) {
        refuse_unknown(table, entry->key, cause.message, sizeof cause.message);
    } else if (entry->shape != SHAPE_VALUE) {
        fb_fail(&cause, FB_INVALID, "expected a single value, not a %s",
                entry->shape == SHAPE_LIST ? "list" : "section");
    } else if (reader->is_file && reader->origins[key - table->keys].line > 0) {
        fb_fail(&cause, FB_INVALID, "already set on line %u",
                reader->origins[key - table->keys].line);
    } else if (!*entry->value) {
        fb_fail(&cause, FB_INVALID, "the value is missing");
    } else if (reader->parse(reader, &key->rule, entry->value, (char *)reader->values + key->offset,
                             &cause)) {
        reader->origins[key - table->keys] = origin;
        return true;
    }
    return fbi_config_fail_at(origin, entry->key, cause.message, reader->error);
}
