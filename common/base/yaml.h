/* yaml.h - a YAML document as a flat run of dotted keys, each with its line. Any thread.
 * It needs libyaml, which a host that reads no config file does not link. */
#ifndef COMMON_BASE_YAML_H
#define COMMON_BASE_YAML_H

#include <firebreak/error.h>

#include <stddef.h>

enum yaml_shape { SHAPE_VALUE, SHAPE_SECTION, SHAPE_LIST };

struct yaml_entry {
    const char *key; /* Such as "swap.timeout". */
    enum yaml_shape shape;
    const char *value; /* Empty unless it is a value. */
    const char *items; /* Of a list of values: "[a b ]". Otherwise NULL. */
    bool is_literal;   /* It is text even if it spells a null, as when it is in quotes. */
    unsigned line;
    unsigned runs_on_to; /* The last line of a value that has several and no quotes, or 0. */
};

/* Whether this is one of YAML's ways to give no value: nothing, `~` or `null`. */
bool fbi_yaml_is_null(const char *value);

struct yaml_visitor {
    /* A section comes before its keys. Returning false, with the error set, stops the walk. */
    bool (*visit)(void *context, const struct yaml_entry *entry);

    /* An entry that is not wanted is passed over with all that it holds, which may be any YAML.
     * Elsewhere an alias is an error; here it looks like an empty value. NULL wants everything. */
    bool (*wants)(void *context, const struct yaml_entry *entry);
    void *context;
};

/* Visits each key of the mapping in `text`, with `prefix` put before it. A NUL must follow the
 * text. Errors read `name:line: cause`.
 *
 * The text is UTF-8, or UTF-16 with a byte order mark. UTF-8 may also have three things that
 * editors produce and YAML forbids: tabs for indentation, no-break spaces for spaces, and Latin-1
 * bytes. */
bool fbi_yaml_walk(const char *name, const char *text, size_t size, const char *prefix,
                   const struct yaml_visitor *visitor, struct fb_error *error);

/* The usual causes of a syntax error in a config file. Any thread. libyaml says where it gave up
 * and in its own terms, which is often neither the line nor the cause. */
#define EXPECTED_KEY_AND_VALUE "expected `key: value`, with a space after the colon"

#endif
