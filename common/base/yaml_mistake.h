/* yaml_mistake.h - the usual causes of a syntax error in a config file. Any thread.
 * libyaml says where it gave up and in its own terms, which is often neither the line nor the
 * cause. */
#ifndef COMMON_BASE_YAML_MISTAKE_H
#define COMMON_BASE_YAML_MISTAKE_H

#include <firebreak/error.h>

#define EXPECTED_KEY_AND_VALUE "expected `key: value`, with a space after the colon"

/* `text` is indented with spaces, and libyaml gave up on its line `line`. Returns true, with
 * `name:line: cause` in the error, if the cause is a value that lacks its quotes, a missing colon
 * or uneven indentation. */
bool fbi_yaml_explain(const char *name, const char *text, unsigned line, struct fb_error *error);

#endif
