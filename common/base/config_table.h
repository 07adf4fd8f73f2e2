/* config_table.h - filling a struct from YAML by a table of keys. The server's config and a host's
 * `allocator:` section are both read this way.
 *
 * Any thread. Every argument is borrowed for the call. A failure is FB_INVALID, and its message
 * gives the cause and what would be valid. */
#ifndef COMMON_BASE_CONFIG_TABLE_H
#define COMMON_BASE_CONFIG_TABLE_H

#include <firebreak/backend.h>

#include "common/base/util.h"
#include "common/base/yaml.h"

#include <limits.h>
#include <string.h>

/* -------------------------------------------------------------------------------------------------
 * Values. */

/* The kinds of value, each with the C type that stores it. */
enum config_type {
    CONFIG_PATH,     /* char[PATH_MAX] */
    CONFIG_MAP,      /* char[FB_MAX_PATH] */
    CONFIG_SQUARE,   /* int, or -1 for `off` */
    CONFIG_DURATION, /* int64_t milliseconds, or FB_NEVER for `off` */
    CONFIG_BYTES,    /* size_t, or 0 for `off` */
    CONFIG_MEMORY,   /* size_t: like CONFIG_BYTES, or AUTO_MEMORY for `auto` */
    CONFIG_COUNT,    /* size_t, or 0 for `off` */
    CONFIG_BLOCKS,   /* unsigned */
    CONFIG_SWITCH,   /* bool */
    CONFIG_GATES,    /* bool, which is true for `signal` */
    CONFIG_CACHE,    /* struct cache_setting */
    CONFIG_ADDRESS,  /* listen_address */
    CONFIG_AUTO,     /* enum config_auto */
    CONFIG_LEVEL,    /* enum log_level */
    CONFIG_ORIGINS,  /* char[ORIGINS_SIZE]. It alone may be given as a YAML list. */
    CONFIG_BACKEND,  /* const struct fb_backend * */
};

struct config_rule {
    enum config_type type;
    bool may_be_off;
    int64_t least, most; /* For the types that are numbers. */
};

/* Whether `text` is `off`, `no` or `false`, in any case. */
bool fbi_config_is_off(const char *text);

/* Parses a square, a duration, bytes, a count or blocks. `value` points to the C type that enum
 * config_type gives for the rule. */
bool fbi_config_parse_number(const struct config_rule *rule, const char *text, void *value,
                             struct fb_error *error);

/* A relative path is taken from the folder of `file`, unless that is NULL. All of `path` is
 * written, so that two can be compared as bytes. */
bool fbi_config_resolve_path(const char *text, const char *file, char path[PATH_MAX],
                             struct fb_error *error);

/* Whether a backend's name is that of a library's file: it has a `/`, or ends as `libx.so.2` does.
 * It is inline so that a host which reads no config need not link with libyaml. */
static inline bool fbi_config_names_library(const char *text)
{
    const char *suffix = strstr(text, ".so");
    return strchr(text, '/') || (suffix && (!suffix[3] || suffix[3] == '.'));
}

/* Sets `name` to what fb_registry_find() should be given for `text`. A library's path is resolved.
 * A bare file name that is not beside `file` is left for the dynamic linker to search for. */
bool fbi_config_resolve_backend(const char *text, const char *file, char name[PATH_MAX],
                                struct fb_error *error);

/* -------------------------------------------------------------------------------------------------
 * Tables of keys. */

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

    /* Parses `text`, which is not empty, into `value`, or fails with the reason in `cause`. */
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

/* -------------------------------------------------------------------------------------------------
 * The `allocator:` section, which the server's table and fb_allocator_settings_read() share. */

/* The rows of a table for the struct `type`, given the names of its three members. */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot be put in parentheses. */
#define ALLOCATOR_KEYS(type, backend, release_after, heap) \
    {"allocator.backend", CONFIG_FIELD(type, backend), \
     {CONFIG_BACKEND, false, 0, 0}, CONFIG_LIVE}, \
    {"allocator.release_after", CONFIG_FIELD(type, release_after), \
     {CONFIG_DURATION, true, 0, 365 * DAY}, CONFIG_LIVE}, \
    {"allocator.reserve", CONFIG_FIELD(type, heap.reserve), \
     {CONFIG_BYTES, true, 0, INT64_C(1) << 32}, CONFIG_LIVE}, \
    {"allocator.block_size", CONFIG_FIELD(type, heap.block_size), \
     {CONFIG_BYTES, false, 8 * KIB, 64 * KIB}, CONFIG_LIVE}, \
    {"allocator.batch", CONFIG_FIELD(type, heap.batch), \
     {CONFIG_BLOCKS, false, 1, 4096}, CONFIG_LIVE}, \
    {"allocator.high", CONFIG_FIELD(type, heap.high), \
     {CONFIG_BLOCKS, false, 1, 65536}, CONFIG_LIVE}
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

/* Fails with the `cause` that fb_heap_options_check() gave, at the key that is to blame. */
bool fbi_config_blame_heap(const struct config_table *table, const struct config_origin *origins,
                           const struct fb_heap_options *heap, const char *cause,
                           struct fb_error *error);

#endif
