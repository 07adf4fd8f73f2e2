/* value.h - the kinds of value that a config key can take, and reading them from text. */
#ifndef SERVER_CONFIG_VALUE_H
#define SERVER_CONFIG_VALUE_H

#include <firebreak/error.h>

#include <stddef.h>
#include <stdint.h>

enum config_type {
    CONFIG_PATH,     /* char[PATH_MAX] */
    CONFIG_MAP,      /* char[FB_MAX_PATH] */
    CONFIG_SQUARE,   /* int, or -1 for `off` */
    CONFIG_DURATION, /* int64_t milliseconds, or FB_NEVER for `off` */
    CONFIG_BYTES,    /* size_t, or 0 for `off` */
    CONFIG_COUNT,    /* size_t, or 0 for `off` */
    CONFIG_BLOCKS,   /* unsigned */
    CONFIG_SWITCH,   /* bool */
    CONFIG_ADDRESS,  /* listen_address */
    CONFIG_BACKEND,  /* const struct fb_backend * */
};

struct config_rule {
    enum config_type type;
    bool may_be_off;
    int64_t least, most; /* For the types that are numbers. */
};

/* Stores what `text` means in `value`. A relative path is taken from the folder of `file`, unless
 * that is NULL. On failure the error gives the cause and what would be valid. */
bool config_parse_value(const struct config_rule *rule, const char *text, const char *file,
                        void *value, struct fb_error *error);

#endif
