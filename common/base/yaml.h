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
    const char *items; /* For a list of plain values, a text such as "[a b ]". Otherwise NULL. */
    bool is_literal;   /* It is text even if it spells a null, as when it is in quotes. */
    unsigned line;

    /* For an unquoted value that spans several lines, its last line. Otherwise 0. */
    unsigned runs_on_to;
};

/* Whether this is one of YAML's ways to give no value: nothing, `~` or `null`. */
bool fbi_yaml_is_null(const char *value);

struct yaml_visitor {
    /* A section comes before its keys. Returning false, with the error set, stops the walk. */
    bool (*visit)(void *context, const struct yaml_entry *entry);

    /* Returns whether to visit an entry. An unwanted entry is skipped with all that it holds, which
     * may be any YAML. An alias is shown to `wants` as an empty value, and is an error if it is
     * wanted. If `wants` is NULL, every entry is visited. */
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

/* The message for a line that lacks the colon or the space after its key. */
#define EXPECTED_KEY_AND_VALUE "expected `key: value`, with a space after the colon"

#endif
