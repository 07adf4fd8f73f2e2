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

/* Walks the mapping in `text`, which is followed by a NUL and whose keys are put under `prefix`. It
 * takes what editors make of a file, and YAML does not: tabs for indentation, no-break spaces, and
 * Latin-1. Its errors read `name:line: cause`.
 */
bool config_walk_yaml(const char *name, const char *text, size_t size, const char *prefix,
                      yaml_visitor *visit, void *context, struct fb_error *error);

#endif
