/* config_value.h - the kinds of value that a config key can take, and reading those that the
 * library and the server share. On failure the error gives the cause and what would be valid.
 * Any thread. */
#ifndef COMMON_BASE_CONFIG_VALUE_H
#define COMMON_BASE_CONFIG_VALUE_H

#include <firebreak/backend.h>

enum config_type {
    CONFIG_PATH,     /* char[PATH_MAX] */
    CONFIG_MAP,      /* char[FB_MAX_PATH] */
    CONFIG_SQUARE,   /* int, or -1 for `off` */
    CONFIG_DURATION, /* int64_t milliseconds, or FB_NEVER for `off` */
    CONFIG_BYTES,    /* size_t, or 0 for `off` */
    CONFIG_COUNT,    /* size_t, or 0 for `off` */
    CONFIG_BLOCKS,   /* unsigned */
    CONFIG_SWITCH,   /* bool */
    CONFIG_GATES,    /* bool, which is true for `signal` */
    CONFIG_CACHE,    /* struct cache_setting */
    CONFIG_ADDRESS,  /* listen_address */
    CONFIG_AUTO,     /* enum config_auto */
    CONFIG_ORIGINS,  /* char[ORIGINS_SIZE]. It alone may be given as a YAML list. */
    CONFIG_BACKEND,  /* const struct fb_backend * */
};

struct config_rule {
    enum config_type type;
    bool may_be_off;
    int64_t least, most; /* For the types that are numbers. */
};

bool fbi_config_is_off(const char *text);

/* For a square, a duration, bytes, a count or blocks. `value` has the type given above. */
bool fbi_config_parse_number(const struct config_rule *rule, const char *text, void *value,
                             struct fb_error *error);

/* This is fb_registry_at(). It is an argument because common/base/ lies below the backends. */
typedef const struct fb_backend *backend_lister(const struct fb_registry *registry, size_t index);

bool fbi_config_parse_backend(const char *text, backend_lister *backend_at,
                              const struct fb_registry *registry, const struct fb_backend **value,
                              struct fb_error *error);

#endif
