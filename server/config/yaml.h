/* yaml.h - a YAML document as a flat run of dotted keys, each with its line. */
#ifndef SERVER_CONFIG_YAML_H
#define SERVER_CONFIG_YAML_H

#include <firebreak/error.h>

#include <stddef.h>

enum yaml_shape { SHAPE_VALUE, SHAPE_SECTION, SHAPE_LIST };

struct yaml_entry {
    const char *key; /* Such as "swap.timeout". */
    enum yaml_shape shape;
    const char *value; /* Empty unless it is a value. */
    unsigned line;
};

/* A section comes before its keys. Returning false, with the error set, stops the walk. */
typedef bool yaml_visitor(void *context, const struct yaml_entry *entry);

/* Visits each key of the mapping in `text`, with `prefix` put before it. A NUL must follow the
 * text. Errors read `name:line: cause`.
 *
 * The text is UTF-8, or UTF-16 with a byte order mark. UTF-8 may also have three things that
 * editors produce and YAML forbids: tabs for indentation, no-break spaces for spaces, and Latin-1
 * bytes. */
bool config_walk_yaml(const char *name, const char *text, size_t size, const char *prefix,
                      yaml_visitor *visit, void *context, struct fb_error *error);

#endif
