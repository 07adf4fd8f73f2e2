/* value.h - reading every kind of config value from text. */
#ifndef SERVER_CONFIG_VALUE_H
#define SERVER_CONFIG_VALUE_H

#include "common/base/config_value.h"

/* Stores what `text` means in `value`. A relative path is taken from the folder of `file`, unless
 * that is NULL. On failure the error gives the cause and what would be valid. */
bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error);

#endif
