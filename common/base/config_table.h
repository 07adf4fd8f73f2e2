/* config_table.h - filling a struct from YAML by a table of keys, and blaming the right line for a
 * mistake. The server's config and a host's `allocator:` section are both read with it. Any thread.
 */
#ifndef COMMON_BASE_CONFIG_TABLE_H
#define COMMON_BASE_CONFIG_TABLE_H

#include "common/base/config_value.h"
#include "common/base/yaml.h"

#define DAY INT64_C(86400000)
#define CONFIG_FIELD(type, member) offsetof(type, member), sizeof(__typeof__(((type *)0)->member))

enum { CONFIG_MAX_KEYS = 32 };

struct config_key {
    const char *name; /* Such as "swap.timeout". */
    size_t offset, size;
    struct config_rule rule;
    enum { CONFIG_LIVE, CONFIG_NEEDS_RESTART } change;
};

struct config_table {
    const struct config_key *keys;
    size_t count; /* At most CONFIG_MAX_KEYS. */
};

/* Where one key got its value. */
struct config_origin {
    const char *where; /* A file or an option, or NULL for the default. */
    unsigned line;
};

/* One file or option, being read into one struct. It borrows everything. */
struct config_reader {
    const struct config_table *table;
    void *values;
    struct config_origin *origins; /* One for each key. */
    const char *where;
    bool is_file;

    /* Stores what `text`, which is not empty, means in `value`, or else gives the cause. */
    bool (*parse)(const struct config_reader *reader, const struct config_rule *rule,
                  const char *text, void *value, struct fb_error *cause);
    struct fb_error *error;
};

/* Returns NULL if there is no such key. */
const struct config_key *fbi_config_find_key(const struct config_table *table, const char *name);

/* The first key in the section `name`, or NULL if there is no such section. */
const struct config_key *fbi_config_find_section(const struct config_table *table,
                                                 const char *name);

/* Fails with FB_INVALID and `where:line: key: cause`, leaving out what the origin lacks. */
bool fbi_config_fail_at(struct config_origin origin, const char *key, const char *cause,
                        struct fb_error *error);

/* Stores one entry, or refuses it and suggests the nearest key. It is a yaml_visitor's `visit`, and
 * `context` is a config_reader. */
bool fbi_config_fill(void *context, const struct yaml_entry *entry);

#endif
